"""A patch as HTML. Written here and not in a template, which would take a second over 5,000 lines."""

import time
from dataclasses import dataclass
from functools import cache
from html import escape
from itertools import batched

from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import STANDARD_TYPES, _TokenType

from crewroom.web.steps import visible
from runs.patches import FilePatch, Line

MOST_LINES = 20_000  # on a page
COLORED_AT_ONCE = 300  # lines; the page asks for the other files' colours as they come into view
COLORING_SECONDS = 2
LONGEST_COLORED_LINE = 1_000
_LINES_A_BLOCK = 50  # the browser lays out only the blocks in view


@dataclass(frozen=True)
class ShownFile:
    file: FilePatch
    html: SafeString
    is_colored: bool
    left_out: int


def shown_files(files: list[FilePatch]) -> list[ShownFile]:
    shown, used = [], 0
    for file in files:
        lines = file.lines[: max(MOST_LINES - used, 0)]
        used += len(lines) + 1
        is_colored = used <= COLORED_AT_ONCE
        texts = colored(file) if is_colored else [escape(visible(line.text)) for line in lines]
        rows = map(_row, lines, texts)
        html = "".join(f'<div class="block">{"".join(block)}</div>' for block in batched(rows, _LINES_A_BLOCK))
        shown.append(ShownFile(file, mark_safe(html), is_colored, len(file.lines) - len(lines)))
    return shown


def colored(file: FilePatch) -> list[str]:
    """Each line's HTML. A hunk's two sides are read apart, or an edited quote would swallow what follows."""
    lines = file.lines[:MOST_LINES]
    texts = [visible(line.text) for line in lines]
    html, lexer = list(map(escape, texts)), _lexer_for(file.path.rpartition("/")[2])
    sides: list[list[int]] = []
    for place, line in enumerate(lines):
        if line.kind == "gap":
            sides += [[], []]
        elif len(line.text) <= LONGEST_COLORED_LINE:
            sides[-1 if line.kind == "removed" else -2].append(place)
    deadline = time.monotonic() + COLORING_SECONDS
    for side in filter(None, sides) if lexer else ():
        assert lexer
        for place, marked in zip(side, _marked_lines(lexer, [texts[place] for place in side], deadline), strict=False):
            html[place] = marked
    return html


def _marked_lines(lexer: Lexer, texts: list[str], deadline: float) -> list[str]:
    marked, pieces, plain = list[str](), list[str](), list[str]()
    for _, kind, value in lexer.get_tokens_unprocessed("\n".join([*texts, ""])):
        name = _class_of(kind)
        for number, part in enumerate(value.split("\n")):
            if number:
                # A lexer may drop or add text, and the reviewer must see what is there.
                if len(marked) == len(texts) or "".join(plain) != texts[len(marked)] or time.monotonic() > deadline:
                    return marked
                marked.append("".join(pieces))
                pieces, plain = [], []
            plain.append(part)
            pieces.append(f'<span class="{name}">{escape(part)}</span>' if name and part else escape(part))
    return marked


def _lexer_for(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind() if kind else None


@cache
def _class_of(kind: _TokenType) -> str:
    name = next(STANDARD_TYPES[known] for known in reversed(kind.split()) if known in STANDARD_TYPES)
    return "" if name in ("n", "p", "o", "w", "nx", "err") else name


def _row(line: Line, html: str) -> str:
    return (
        f'<div class="ln {line.kind}" data-old="{line.old or ""}" data-new="{line.new or ""}"><code>{html}</code></div>'
    )
