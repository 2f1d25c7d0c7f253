"""`crewroom import` and `crewroom export`."""

import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from crewroom.cli.client import AsJson, Json, Server, answer_of, connect, download, get_patiently, post
from crewroom.cli.terminal import say, say_json
from workspace.errors import Problem
from workspace.text import counted

PART = 2 * 2**20
POLL_SECONDS = 0.4
MOST_LISTED = 20


def import_file(
    file: Annotated[Path, typer.Argument(help="Jira's or Linear's CSV, GitHub's JSON, or a Crewroom export.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Don't ask after the preview. Only a terminal is asked.")
    ] = False,
    timezone: Annotated[
        str,
        typer.Option(
            help="Of times that name no zone, as Jira's don't. Times imported before move to it.",
            show_default="that of the tracker's last import, or UTC",
        ),
    ] = "",
    dates: Annotated[str, typer.Option(help="day-first or month-first, for dates such as 01/02/2025.")] = "",
    report: Annotated[Path | None, typer.Option(help="Write what became of every row to this CSV file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Import issues from another tracker. Importing a file again brings only what has changed."""
    with connect() as server:
        job = _upload(server, file, {"dates": dates} | ({"timezone": timezone} if timezone else {}))
        route = f"/v1/imports/{job['id']}"
        try:
            job = _await(server, route, "Checking")
            if not dry_run and not (yes or as_json) and sys.stdin.isatty():
                say(*_described(job))
                typer.confirm("Import it?", abort=True)
            if not dry_run:
                job = post(server, f"{route}/start")
                job = _await(server, route, "Importing")
            if report:
                download(server, f"{route}/report", report)
        finally:
            if job["state"] not in ("writing", "done"):
                server.delete(route)
    say_json(job) if as_json else say(*_described(job))


def export(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.", show_default="stdout")
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Only the issues, for a spreadsheet.")] = False,
    view: Annotated[str, typer.Option(help="With --csv: what follows the ? in a view's address.")] = "",
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Export the whole workspace as JSON, which `crewroom import` reads."""
    with connect() as server:
        download(server, f"/v1/export/issues?{view.rpartition('?')[2]}" if csv or view else "/v1/export", output)


def _upload(server: Server, file: Path, options: dict[str, str]) -> Json:
    with file.open("rb") as content:
        size = file.stat().st_size
        job = post(server, "/v1/imports", name=file.name, size=size, **options)
        with _bar("Uploading", size) as bar:
            for offset in range(0, size, PART):
                answer_of(server.post(f"/v1/imports/{job['id']}/parts?offset={offset}", content=content.read(PART)))
                bar.update(PART)
    return job


def _await(server: Server, route: str, label: str) -> Json:
    with _bar(label, 100) as bar:
        while (job := get_patiently(server, route))["state"] in ("checking", "writing"):
            bar.update(max(100 * job["progress"] // max(job["total"], 1) - bar.pos, 0))
            time.sleep(POLL_SECONDS)
        bar.update(100)
    if job["state"] == "stopped":
        raise Problem(f"The import stopped partway. {job['problem']} Import the file again to finish it.")
    if job["problem"]:
        advice = " Say which with --dates day-first or --dates month-first." * job["asks_date_order"]
        raise Problem(f"{job['problem']}{advice} Nothing was changed.")
    return job


def _bar(label: str, length: int) -> Any:
    return typer.progressbar(length=length, label=f"{label:<10}", file=sys.stderr, hidden=not sys.stderr.isatty())


def _described(job: Json) -> list[str]:
    verb = "Imported" if job["state"] == "done" else "Would import"
    lines = [
        f"{verb} {job['name']}, from {job['source']}.",
        f"Issues: {job['created']:,} new, {job['updated']:,} updated, {job['unchanged']:,} unchanged. "
        f"{counted(job['skipped_count'], 'row')} skipped.",
    ]
    facts = {
        "Time zone, where the file names none": [job["timezone"]] * (job["source"] != "Crewroom"),
        "Also in the file": [f"{section} {count:,}" for section, count in job["holds"].items()],
        "Statuses": [
            f"{status['theirs'] or '(none)'} → {status['ours']} ({status['count']:,})" for status in job["statuses"]
        ],
        "People matched": [f"{theirs} → {ours}" for theirs, ours in job["matched_people"].items()],
        f"People with no account here ({job['unmatched_people']:,})": job["unmatched_names"],
        "Columns used": job["used_columns"],
        "Columns kept as imported fields": list(job["kept_columns"]),
        "Empty columns": job["empty_columns"],
    }
    lines += [f"{heading}: {', '.join(_some(items))}" for heading, items in facts.items() if items]
    for heading, notes in (("Skipped", job["skipped"]), ("Notes", job["notes"])):
        told = [f"Row {note['row']} ({note['key'] or 'no key'}): {note['reason']}" for note in notes]
        lines += [f"{heading}:", *(f"  {line}" for line in _some(told))] if told else []
    return lines


def _some(items: list[str]) -> list[str]:
    more = [f"and {len(items) - MOST_LISTED:,} more (see --json)"] if len(items) > MOST_LISTED else []
    return items[:MOST_LISTED] + more
