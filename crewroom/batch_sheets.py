"""A batch's results, and the empty sheet for an agent's form, as both the pages and the API offer them."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import PurePath
from typing import Literal

from pydantic import JsonValue

from agents.contract import FieldType
from agents.models import Agent
from crewroom.downloads import Download, download_as_written, text_download
from crewroom.integrations.spreadsheet import as_csv
from runs.answers import in_words
from runs.batch_forms import form_of
from runs.models import Batch, BatchRow
from workspace.inputs import Input

AT_A_TIME = 200
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class AsFormat(Input):
    format: Literal["xlsx", "csv"] = "xlsx"


def results_download(batch: Batch, wanted: AsFormat) -> Download:
    stem = f"{batch.name}-tick-{batch.tick}" if batch.tick else PurePath(batch.name).stem
    return _download(_results(batch), f"{stem}-results", wanted, semicolons=batch.sheet_check.separator == ";")


def template_download(agent: Agent, wanted: AsFormat) -> Download:
    form = [field for field in form_of(agent.accepted_version.config) if field.type != FieldType.FILE]
    titles = [field.title for field in form]
    header = titles if len(set(titles)) == len(titles) else [field.name for field in form]
    texts = [place for place, field in enumerate(form) if field.type in (FieldType.STRING, FieldType.ENUM)]
    return _download(iter([header]), f"{agent.slug}-template", wanted, text_columns=texts)


def _download(
    rows: Iterator[Sequence[object]],
    stem: str,
    wanted: AsFormat,
    text_columns: Sequence[int] = (),
    *,
    semicolons: bool = False,
) -> Download:
    if wanted.format == "csv":
        return text_download(as_csv(rows, semicolons=semicolons), name=f"{stem}.csv", content_type="text/csv")
    write = import_module("crewroom.deliverables.office.plain_sheet").write_sheet
    return download_as_written(partial(write, rows, text_columns=text_columns), name=f"{stem}.xlsx", content_type=XLSX)


def _results(batch: Batch) -> Iterator[Sequence[object]]:
    added = ["Status", "Reason", *batch.output_fields, "Sources", "Cost (EUR)", "Agent version"]
    header = list(batch.titles)
    for title in [*added, *["Changes"] * bool(batch.tick)]:
        while title.casefold() in map(str.casefold, header):
            title = f"{title} (result)"
        header.append(title)
    yield header
    mapped = {title: name for name, title in batch.sheet_check.columns.items()}
    fields = [mapped.get(title, "") for title in batch.titles]
    rows, last = batch.rows.with_results().order_by("number"), 0
    while some := list(rows.filter(number__gt=last)[:AT_A_TIME]):
        yield from ([cell if cell != "" else None for cell in _line(batch, row, fields)] for row in some)
        last = some[-1].number


def _line(batch: Batch, row: BatchRow, fields: list[str]) -> list[object]:
    """`fields` are those of the form that each column filled. A cell that was read as a number is one again."""
    given = map((row.input or {}).get, fields)
    run, output = row.run, row.output
    sources = [
        f"{field}: {source['name']}{'' if source['seen'] else ' (not in the record of the run)'}"
        for field, named in row.sources.items()
        for source in named
    ]
    cost = round(row.cost_eur, 6) if row.cost_eur is not None else "unknown" if run and run.started_at else None
    return [
        *(read if cell and type(read) in (int, float) else cell for cell, read in zip(row.cells, given, strict=False)),
        row.get_state_display(),
        row.why,
        *(_as_cell(output.get(name)) for name in batch.output_fields),
        "\n".join(sources),
        cost,
        row.version_number,
        *["\n".join(map(str, row.changes))] * bool(batch.tick),
    ]


def _as_cell(value: JsonValue) -> object:
    if isinstance(value, list):
        return "\n".join(map(in_words, value))
    is_exact = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 10**15
    return value if value is None or is_exact else in_words(value)
