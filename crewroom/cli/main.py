"""The `crewroom` command. Server commands import Django on first use, so that the daemon starts without it."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from crewroom.cli import admin, agents, teams
from crewroom.cli.bench import run_test
from crewroom.cli.client import login
from crewroom.cli.daemon import daemon
from crewroom.cli.doctor import doctor
from crewroom.cli.production import commands as production
from crewroom.cli.team_run import run_team
from crewroom.cli.transfers import export, import_file
from crewroom.cli.up import up
from workspace.errors import Problem

app = typer.Typer(
    help="An issue tracker in which AI agents are teammates.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(up)
for command in (production.migrate, production.web, production.worker, production.scheduler, production.ready):
    app.command(rich_help_panel="Production")(command)
app.command()(daemon)
app.command()(doctor)
app.command()(login)
app.command("import")(import_file)
app.command()(export)
app.add_typer(admin.app, name="admin")
agents.app.command("test")(run_test)
app.add_typer(agents.app, name="agents")
teams.app.command("run")(run_team)
app.add_typer(teams.app, name="teams")


@app.callback(invoke_without_command=True)
def options(show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if show_version:
        typer.echo(f"Crewroom {version('crewroom')}")
        raise typer.Exit


def main() -> None:
    try:
        app()
    except Problem as problem:
        sys.exit(problem.message)
