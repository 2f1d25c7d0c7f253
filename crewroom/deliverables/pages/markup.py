"""Parts as HTML. Every text passes through `escape`, and no address but a checked link's is ever written."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import groupby

from django.utils.text import slugify

from crewroom.deliverables.layout.plotting import as_grid, caption
from crewroom.deliverables.pages.charts import chart
from crewroom.deliverables.parts import Code, Grid, Heading, Note, Paragraph, Part, Plot, Span, Tile, Tiles, Value

_TONES = {"info": "Note", "good": "Good", "warning": "Warning", "bad": "Problem"}


class Markup:
    def __init__(self, pages: Mapping[str, str] | None = None) -> None:
        self._pages = pages or {}  # the address of each page of a site, by its title's slug

    def parts(self, parts: Iterable[Part]) -> str:
        pieces: list[str] = []
        for is_text, same in groupby(parts, key=lambda part: isinstance(part, Paragraph)):
            some = list(same)
            paragraphs = [part for part in some if isinstance(part, Paragraph)]
            pieces += self.paragraphs(paragraphs) if is_text else map(self.part, some)
        return "\n".join(pieces)

    def part(self, part: Part) -> str:
        match part:
            case Heading():
                return f'<h{part.level + 1} dir="auto">{escape(part.text)}</h{part.level + 1}>'
            case Paragraph():
                return f'<p dir="auto"{' class="quoted"' * part.quoted}>{self.spans(part.spans)}</p>'
            case Code():
                return f"<pre><code>{escape(part.text)}</code></pre>"
            case Note():
                tone = f'class="note {part.tone}" role="note" aria-label="{_TONES[part.tone]}"'
                return f'<p {tone} dir="auto">{self.spans(part.spans)}</p>'
            case Tiles():
                return f'<div class="tiles" style="--across:{part.across}">{"".join(map(self.tile, part.tiles))}</div>'
            case Grid():
                return f'<figure class="grid">{_caption(part.title)}{self._scrolling(part)}</figure>'
            case Plot():
                data = f"<details><summary>Data</summary>{self._scrolling(as_grid(part))}</details>"
                return f'<figure class="chart">{_caption(caption(part))}{chart(part)}{data}</figure>'

    def paragraphs(self, paragraphs: Iterable[Paragraph]) -> Iterator[str]:
        lists: list[str] = []  # the tags of those that are open
        for paragraph in paragraphs:
            tag = "ul" if paragraph.number is None else "ol"
            changes_kind = bool(paragraph.marker) and lists[paragraph.depth - 1 : paragraph.depth] != [tag]
            while len(lists) > paragraph.depth - changes_kind:
                yield f"</li></{lists.pop()}>"
            value = "" if paragraph.number is None else f' value="{paragraph.number}"'
            if paragraph.marker and len(lists) == paragraph.depth:
                yield f"</li><li{value}>"
            while len(lists) < paragraph.depth:
                lists.append(tag)
                yield f"<{tag}><li{value if paragraph.marker and len(lists) == paragraph.depth else ' class=bare'}>"
            yield self.part(paragraph)
        yield from (f"</li></{tag}>" for tag in reversed(lists))

    def tile(self, tile: Tile) -> str:
        long = ' class="long"' * (len(tile.value.text) > 12)
        note = f"<small>{escape(tile.note)}</small>" if tile.note else ""
        value = f"<strong{long}>{self.spans(tile.value.spans)}</strong>"
        return f'<div class="tile"><span>{escape(tile.label)}</span>{value}{note}</div>'

    def table(self, grid: Grid, numeric: Sequence[bool], columns: str = "") -> str:
        names = zip(grid.header, numeric, strict=True)
        head = "".join(f'<th scope="col"{" class=number" * right}>{escape(name)}</th>' for name, right in names)
        rows = "\n".join(f"<tr>{''.join(map(self._cell, row, numeric))}</tr>" for row in grid.rows)
        return f"<table>{columns}<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"

    def spans(self, spans: Iterable[Span]) -> str:
        return "".join(map(self._span, spans))

    def _scrolling(self, grid: Grid) -> str:
        empty = '<p class="faint">No rows.</p>' * (not grid.rows)
        return f'<div class="scrolls" tabindex="0">{self.table(grid, grid.numeric())}</div>{empty}'

    def _cell(self, value: Value, right: bool) -> str:
        length = len(value.text)
        kind = ' class="long longer"' if length > 80 else " class=long" if length > 24 else " class=number" * right
        return f"<td{kind}>{self.spans(value.spans)}</td>"

    def _span(self, span: Span) -> str:
        html = escape(span.text).replace("\n", "<br>")
        for tag, applies in (("code", span.code), ("b", span.bold), ("i", span.italic), ("s", span.struck)):
            html = f"<{tag}>{html}</{tag}>" if applies else html
        if span.link:
            return f'<a href="{escape(span.link)}" target="_blank" rel="noopener noreferrer nofollow">{html}</a>'
        name = span.page and slugify(re.sub(r"\.(html|md)\b.*|(?<=.)#.*", "", span.page), allow_unicode=True)
        address = self._pages.get("index" if span.page == "/" else name)
        return f'<a href="{escape(address)}">{html}</a>' if span.page and address else html


def _caption(title: str) -> str:
    return f"<figcaption>{escape(title)}</figcaption>" if title else ""
