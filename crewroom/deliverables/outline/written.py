"""The sections of content that an agent wrote out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from crewroom.deliverables import blocks, content
from crewroom.deliverables.outline.markdown import Reader
from crewroom.deliverables.parts import (
    Grid,
    Heading,
    Note,
    Paragraph,
    Part,
    Plot,
    Section,
    Span,
    Tile,
    Tiles,
    clean,
    one_line,
)
from crewroom.deliverables.values import column_of, text_value, with_unit

MAX_SLICES = 8


def sections_of(written: content.Content) -> list[Section]:
    reader = Reader()
    match written:
        case content.Document():
            return [Section("", _parts(written.blocks, reader))]
        case content.Workbook():
            return [Section(one_line(sheet.name), [_grid("", sheet)]) for sheet in written.sheets]
        case content.Deck():
            return [_slide(slide, reader) for slide in written.slides]
        case content.Dashboard():
            figures = [blocks.Figures(figures=written.figures)] if written.figures else []
            return [Section("", _parts([*figures, *written.charts, *written.tables], reader))]
        case content.Site():
            return [_page(page, reader) for page in written.pages]
    raise TypeError(type(written))


def _slide(slide: content.Slide, reader: Reader) -> Section:
    bullets = [Paragraph(reader.spans(text.removeprefix("- ")), 1, "•") for text in slide.bullets if text.strip()]
    return Section(one_line(slide.title), [*bullets, *_parts(slide.blocks, reader)], clean(slide.notes))


def _page(page: content.Page, reader: Reader) -> Section:
    title, parts = one_line(page.title), _parts(page.blocks, reader)
    repeats_title = bool(parts) and isinstance(parts[0], Heading) and parts[0].text == title
    return Section(title, parts[repeats_title:])


def _parts(given: Iterable[blocks.Block], reader: Reader) -> list[Part]:
    return [part for block in given for part in _parts_of(block, reader)]


def _parts_of(block: blocks.Block, reader: Reader) -> Iterator[Part]:
    title = one_line(block.title)
    if title and isinstance(block, blocks.Text | blocks.Figures):
        yield Heading(title, 2)
    match block:
        case blocks.Text():
            yield from reader.parts(block.text)
        case blocks.Callout():
            yield Note(block.tone, [Span(f"{title}\n", bold=True)] * bool(title) + reader.spans(block.text))
        case blocks.Figures():
            yield Tiles([_tile(figure) for figure in block.figures])
        case blocks.Table():
            yield _grid(title, block)
        case blocks.Chart():
            yield _plot(title, block)


def _tile(figure: blocks.Figure) -> Tile:
    label, unit = one_line(figure.label), one_line(figure.unit)
    given = one_line(figure.value) if isinstance(figure.value, str) else figure.value
    value = column_of(label, [given], unit=unit)[0]
    if value.number is None:
        value = text_value((value.text if unit in value.text else with_unit(value.text, unit))[:80])
    return Tile(label, value, one_line(figure.note))


def _grid(title: str, table: blocks.Rows) -> Grid:
    columns = [
        column_of(column.name, [row[at] for row in table.rows], column.type, one_line(column.unit))
        for at, column in enumerate(table.columns)
    ]
    header = [one_line(column.name) for column in table.columns]
    return Grid(title, header, [list(row) for row in zip(*columns, strict=True)])


def _plot(title: str, chart: blocks.Chart) -> Plot:
    unnamed = "Value" if len(chart.series) == 1 else "Series {}"
    series = [(one_line(each.name) or unnamed.format(at), each.values) for at, each in enumerate(chart.series, 1)]
    plot = Plot(chart.kind, title, [one_line(label) for label in chart.labels], series, one_line(chart.unit))
    return replace(plot, kind="bar") if chart.kind == "pie" and not _makes_a_pie(chart.series) else plot


def _makes_a_pie(series: Sequence[blocks.Series]) -> bool:
    values = [value or 0 for value in series[0].values]
    return len(series) == 1 and len(values) <= MAX_SLICES and min(values) >= 0 and max(values) > 0
