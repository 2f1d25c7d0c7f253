"""`crewroom agents`: manifests, by way of a server."""

import json

import typer

from crewroom.cli.client import AsJson, connect
from crewroom.cli.manifests import DryRun, ManifestFile, Output, described, send
from crewroom.cli.naming import AgentName, agent_id
from crewroom.cli.terminal import printable
from crewroom.cli.transfers import download

app = typer.Typer(help="See and run agents, keep them in files, and test them.", no_args_is_help=True)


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
    agent: AgentName,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Write an agent's manifest."""
    with connect() as server:
        download(server, f"/v1/agents/{agent_id(server, agent)}/export?format={'json' if as_json else 'yaml'}", output)
