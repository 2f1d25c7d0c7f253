"""`crewroom agents`: manifests, by way of a server."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from uuid import UUID

import typer

from crewroom.cli.client import AsJson, answer_of, connect
from crewroom.cli.transfers import download
from workspace.errors import Problem
from workspace.text import shorten

if TYPE_CHECKING:
    import httpx2

MOST_SENT = 2 * 2**20 + 1  # enough for the server to say that it is too large

app = typer.Typer(help="Keep agents in files, and test them.", no_args_is_help=True)
ManifestFile = Annotated[Path, typer.Argument(metavar="FILE", help="A manifest, or - for standard input.")]


@app.command()
def validate(file: ManifestFile, as_json: AsJson = False) -> None:
    """Check a manifest against the workspace, and save nothing."""
    report = _send(file, dry_run=True)
    valid = {"valid": True, "changes": report["changes"], "notes": report["notes"]}
    typer.echo(json.dumps(valid) if as_json else printable(["The manifest is valid.", *report["notes"]]))


@app.command()
def apply(
    file: ManifestFile,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the changes, and save nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make or update the agents that a manifest declares."""
    report = _send(file, dry_run=dry_run)
    lines = [line for agent in report["agents"] for line in _described(agent, dry_run)]
    typer.echo(json.dumps(report) if as_json else printable(lines))


@app.command()
def export(
    agent: Annotated[str, typer.Argument(metavar="ID_OR_SLUG")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, standard output.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write an agent's manifest."""
    with connect() as server:
        download(server, f"/v1/agents/{id_of(server, agent)}/export?format={'json' if as_json else 'yaml'}", output)


def _send(file: Path, *, dry_run: bool) -> Any:
    with connect() as server, sys.stdin.buffer if str(file) == "-" else file.open("rb") as source:
        content, headers = source.read(MOST_SENT), {"Content-Type": "application/yaml"}
        return answer_of(server.post("/v1/agents/apply", params={"dry_run": dry_run}, content=content, headers=headers))


def id_of(server: "httpx2.Client", agent: str) -> str:
    for archived in (False, True) if (slug := agent.strip().removeprefix("@")) else ():
        if found := answer_of(server.get("/v1/agents", params={"slug": slug, "archived": archived}))["results"]:
            return str(found[0]["id"])
    with suppress(ValueError):
        return str(UUID(agent))
    raise Problem("No agent that you can see has this slug or id.")


def _described(agent: dict[str, Any], dry_run: bool) -> list[str]:
    slug, changes = agent["slug"], agent["changes"]
    if not changes:
        heading = f"{slug} is up to date, at version {agent['version']}."
    elif agent["is_new"]:
        heading = f"Would make {slug}:" if dry_run else f"Made {slug}:"
    else:
        heading = f"Would change {slug}:" if dry_run else f"Changed {slug}, now at version {agent['version']}:"
    return [
        heading,
        *(f"  {c['field']}: {_change(c['before'], c['after'], agent['is_new'])}" for c in changes),
        *agent["notes"],
    ]


def _change(before: Any, after: Any, is_new: bool) -> str:
    old, new = _briefly(before), _briefly(after)
    return new if is_new else f"{new} (edited)" if old == new else f"{old} → {new}"


def _briefly(value: Any) -> str:
    if isinstance(value, list):
        value = ", ".join(str(item.get("name", item) if isinstance(item, dict) else item) for item in value)
    text = json.dumps(value, ensure_ascii=False) if value and isinstance(value, dict) else value
    return "none" if text in (None, "", {}) else shorten(str(text), 60)


def printable(lines: list[str]) -> str:
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
