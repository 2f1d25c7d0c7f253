"""The `crewroom` command. Server commands import Django on first use, so that the daemon starts without it."""

import sys

import typer

from crewroom.cli import admin
from crewroom.cli.daemon import daemon
from crewroom.cli.up import up
from workspace.errors import Problem

app = typer.Typer(
    help="An issue tracker in which AI agents are teammates.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(up)
app.command()(daemon)
app.add_typer(admin.app, name="admin")


def main() -> None:
    try:
        app()
    except Problem as problem:
        sys.exit(problem.message)
