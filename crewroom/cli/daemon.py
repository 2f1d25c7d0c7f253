"""`crewroom daemon`."""

import asyncio
import logging
import os
import socket
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_state_path


def repeated(metavar: str, text: str, panel: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


LIMITS = "Local limits (also keys of limits.toml in the state folder)"


def daemon(
    url: Annotated[str, typer.Option(envvar="CREWROOM_URL", help="The server's address.", show_default=False)] = "",
    pair: Annotated[
        str,
        typer.Option(
            envvar="CREWROOM_PAIRING_CODE",
            metavar="CODE",
            help="A code from the Runtimes page. An API token in CREWROOM_TOKEN works too.",
            show_default=False,
        ),
    ] = "",
    state_dir: Annotated[Path | None, typer.Option(help="The same folder means the same runtimes.")] = None,
    name: Annotated[str, typer.Option(help="This computer's name in Crewroom.", show_default="its host name")] = "",
    command: Annotated[
        list[str] | None, repeated("NAME=CMD", "Offer a program: prompt on stdin, answer on stdout.", "Tools")
    ] = None,
    acp: Annotated[list[str] | None, repeated("NAME=CMD", "Offer a tool that speaks ACP.", "Tools")] = None,
    detect: Annotated[bool, typer.Option(help="Offer the coding tools found here.", rich_help_panel="Tools")] = True,
    max_runs: Annotated[
        int | None, typer.Option(help="Runs at once.", show_default="20", rich_help_panel=LIMITS)
    ] = None,
    allow_env: Annotated[list[str] | None, repeated("PATTERN", "Let agents set a guarded variable.", LIMITS)] = None,
    deny_env: Annotated[list[str] | None, repeated("PATTERN", "Guard more variables; '*' for all.", LIMITS)] = None,
    allow_arg: Annotated[list[str] | None, repeated("PATTERN", "Let agents pass this argument.", LIMITS)] = None,
    allow_mcp_command: Annotated[list[str] | None, repeated("CMD", "Let agents start this MCP server.", LIMITS)] = None,
    pass_env: Annotated[
        list[str] | None, repeated("TOOL=VARIABLE", "Give one tool a variable of the daemon's.", LIMITS)
    ] = None,
    exit_with_parent: Annotated[bool, typer.Option("--exit-with-parent", hidden=True)] = False,
) -> None:
    """Run agents' work on this computer."""
    # Imported here so that the other commands don't wait for them.
    from crewroom.daemon.errors import DaemonError
    from crewroom.daemon.limits import Limits
    from crewroom.daemon.pairing import obtain_credentials
    from crewroom.daemon.programs import named_programs
    from crewroom.daemon.service import serve
    from crewroom.daemon.state import StateFolder

    logging.basicConfig(format="%(asctime)s daemon: %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("crewroom.daemon").setLevel(logging.INFO)
    state = StateFolder(state_dir or user_state_path("crewroom") / "daemon")
    name = "".join(filter(str.isprintable, name.strip() or socket.gethostname()))[:100] or "Computer"
    flags = {
        "max_runs": max_runs,
        "allow_env": allow_env,
        "deny_env": deny_env,
        "allow_arg": allow_arg,
        "allow_mcp_command": allow_mcp_command,
        "pass_env": pass_env,
    }
    try:
        programs = named_programs(command or [], acp or [])
        limits = Limits.load(state.limits_file, flags)
        with state.locked():
            token = os.environ.get("CREWROOM_TOKEN", "").strip()
            credentials = obtain_credentials(state, url=url, code=pair.strip(), token=token, name=name)
            asyncio.run(
                serve(
                    state=state,
                    credentials=credentials,
                    name=name,
                    limits=limits,
                    programs=programs,
                    detect=detect,
                    exit_with_parent=exit_with_parent,
                )
            )
    except (DaemonError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None
