"""`crewroom daemon`."""

import logging
import os
import socket
from pathlib import Path
from typing import Annotated, Literal

import typer
from platformdirs import user_state_path


def repeated(metavar: str, text: str, panel: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


LIMITS = "Local limits (also keys of limits.toml in the state folder)"
AllowRepository = Annotated[
    list[str] | None, repeated("PATH", "Let projects use repositories in this folder, or at a denied URL.", LIMITS)
]
Sandbox = Annotated[
    Literal["on", "ask", "off"],
    typer.Option(
        help="Around coding tools. With ask, a person allows each command; with off, nothing holds them back."
    ),
]


def daemon(
    action: Annotated[
        Literal["install", "uninstall", "status", "restart"] | None,
        typer.Argument(
            help="install keeps it running across reboots, with these flags. Without one, it runs here until stopped.",
            show_default=False,
        ),
    ] = None,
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
    allow_repository: AllowRepository = None,
    deny_repository: Annotated[list[str] | None, repeated("PATTERN", "Refuse these URLs; '*' for all.", LIMITS)] = None,
    allow_host: Annotated[list[str] | None, repeated("HOST[:PORT]", "Let sandboxes reach this.", LIMITS)] = None,
    registry: Annotated[list[str] | None, repeated("URL", "Let sandboxes download from this.", LIMITS)] = None,
    model_url: Annotated[list[str] | None, repeated("URL", "Meter model calls to this address too.", LIMITS)] = None,
    fixed_hosts: Annotated[
        bool,
        typer.Option("--fixed-hosts", help="Reach only the hosts and registries named here.", rich_help_panel=LIMITS),
    ] = False,
    allow_read: Annotated[list[str] | None, repeated("PATH", "Let sandboxes read this.", LIMITS)] = None,
    deny_read: Annotated[list[str] | None, repeated("PATH", "Hide this from sandboxes.", LIMITS)] = None,
    confine: Annotated[list[str] | None, repeated("NAME", "Put this --command in a sandbox too.", LIMITS)] = None,
    sandbox: Sandbox = "on",
    keep_env: Annotated[
        list[str] | None, repeated("NAME", "Keep this variable of your shell, such as a tool's key.", "With install")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the file that it would write.", rich_help_panel="With install")
    ] = False,
    service: Annotated[bool, typer.Option("--as-service", hidden=True)] = False,
    exit_with_parent: Annotated[bool, typer.Option("--exit-with-parent", hidden=True)] = False,
) -> None:
    """Run agents' work on this computer."""
    # Imported here so that the other commands don't wait for them.
    import asyncio

    from crewroom.daemon.errors import DaemonError, Dismissal
    from crewroom.daemon.limits import Limits
    from crewroom.daemon.pairing import obtain_credentials
    from crewroom.daemon.programs import named_programs
    from crewroom.daemon.sandbox.support import Mode
    from crewroom.daemon.service import serve
    from crewroom.daemon.state import Credentials, StateFolder

    logging.basicConfig(format="%(asctime)s daemon: %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("crewroom.daemon").setLevel(logging.INFO)
    usual = StateFolder(user_state_path("crewroom") / "daemon")
    state, given_name = StateFolder(state_dir) if state_dir else usual, name
    name = "".join(filter(str.isprintable, name.strip() or socket.gethostname()))[:100] or "Computer"
    flags = {
        "max_runs": max_runs,
        "allow_env": allow_env,
        "deny_env": deny_env,
        "allow_arg": allow_arg,
        "allow_mcp_command": allow_mcp_command,
        "pass_env": pass_env,
        "allow_repository": allow_repository,
        "deny_repository": deny_repository,
        "allow_host": allow_host,
        "registry": registry,
        "model_url": model_url,
        "fixed_hosts": fixed_hosts or None,
        "allow_read": allow_read,
        "deny_read": deny_read,
        "confine": confine,
    }

    def paired() -> Credentials:
        if service:  # whatever its supervisor's environment holds
            return obtain_credentials(state, url="", code="", token="", name=name)
        token = os.environ.get("CREWROOM_TOKEN", "").strip()
        return obtain_credentials(state, url=url, code=pair.strip(), token=token, name=name)

    try:
        if dry_run and action != "install":
            raise DaemonError("--dry-run goes with `crewroom daemon install`.")
        if action or service:
            from crewroom.daemon.autostart import kept_variables
            from crewroom.daemon.autostart.installing import Installed, lasting_flags

            installed = Installed(state, is_usual=state.root == usual.root)
        if action and action != "install":
            typer.echo(getattr(installed, action)())
            return
        if keep_env and not action:
            raise DaemonError("--keep-env goes with `crewroom daemon install`. Here it has your shell's variables.")
        if service:
            kept_variables.restore(state)
        programs = named_programs(command or [], acp or [])
        limits = Limits.load(state.limits_file, flags)
        if unknown := set(confine or []) - {program.name for program in programs}:
            raise DaemonError(f"--confine {unknown.pop()}: no --command has this name.")
        if action:
            lasting = lasting_flags(programs, {"name": given_name, "sandbox": sandbox, "no_detect": not detect} | flags)
            kept = kept_variables.choose(keep_env or [], limits.rules.pass_env)
            typer.echo(installed.preview(lasting, kept) if dry_run else installed.install(lasting, kept, paired))
            return
        with state.locked():
            asyncio.run(
                serve(
                    state=state,
                    credentials=paired(),
                    name=name,
                    limits=limits,
                    programs=programs,
                    detect=detect,
                    sandbox=Mode(sandbox),
                    exit_with_parent=exit_with_parent,
                )
            )
    except (DaemonError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(installed.manager.final_status if service and isinstance(error, Dismissal) else 1) from None
