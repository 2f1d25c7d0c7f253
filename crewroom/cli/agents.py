"""`crewroom agents`: manifests, by way of a server."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from crewroom.cli.client import AsJson, answer_of, connect
from crewroom.cli.manifests import DryRun, ManifestFile, Output, described, send
from crewroom.cli.transfers import download
from workspace.errors import Problem

if TYPE_CHECKING:
    import httpx2

app = typer.Typer(help="Keep agents in files, and test them.", no_args_is_help=True)


@app.command()
def validate(file: ManifestFile, as_json: AsJson = False) -> None:
    """Check a manifest against the workspace, and save nothing."""
    report = send("/v1/agents/apply", file, dry_run=True)
    valid = {"valid": True, "changes": report["changes"], "notes": report["notes"]}
    typer.echo(json.dumps(valid) if as_json else printable(["The manifest is valid.", *report["notes"]]))


@app.command()
def apply(file: ManifestFile, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Make or update the agents that a manifest declares, and any teams."""
    report = send("/v1/agents/apply", file, dry_run=dry_run)
    typer.echo(json.dumps(report) if as_json else printable(described(report)))


@app.command()
def export(
    agent: Annotated[str, typer.Argument(metavar="ID_OR_SLUG")],
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Write an agent's manifest."""
    with connect() as server:
        download(server, f"/v1/agents/{id_of(server, agent)}/export?format={'json' if as_json else 'yaml'}", output)


def id_of(server: "httpx2.Client", agent: str) -> str:
    for archived in (False, True) if (slug := agent.strip().removeprefix("@")) else ():
        if found := answer_of(server.get("/v1/agents", params={"slug": slug, "archived": archived}))["results"]:
            return str(found[0]["id"])
    with suppress(ValueError):
        return str(UUID(agent))
    raise Problem("No agent that you can see has this slug or id.")


def printable(lines: list[str]) -> str:
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)
