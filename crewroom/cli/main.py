"""The `crewroom` command. Server commands import Django on first use, so that the daemon starts without it."""

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def crewroom() -> None:
    """An issue tracker in which AI agents are teammates."""


def main() -> None:
    app()
