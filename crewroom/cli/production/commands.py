"""`crewroom migrate`, `web`, `worker`, `scheduler` and `ready`. All that they do is imported when they are run."""

from typing import Annotated

import typer

from crewroom.cli.up import check_free
from workspace.errors import Problem

Host = Annotated[str, typer.Option(help="The address to listen on.")]
HealthPort = Annotated[
    int | None, typer.Option(min=1, max=65535, help="Answer /healthz and /readyz on this port.", show_default=False)
]


def migrate(
    new_keys: Annotated[
        bool,
        typer.Option(
            "--new-keys",
            help="Accept keys that differ from the former ones. A new secret key signs everyone out, "
            "and a lost encryption key leaves secrets for `crewroom admin erase-lost-secrets`.",
        ),
    ] = False,
) -> None:
    """Set up the database, or bring it up to this release. Several may run at once."""
    from crewroom.cli.production.starting import prepare_database

    typer.echo(prepare_database(new_keys=new_keys))


def web(host: Host = "127.0.0.1", port: Annotated[int, typer.Option(min=1, max=65535)] = 8420) -> None:
    """Serve pages, the API and sockets, behind a proxy."""
    _start("web", host, port)
    from crewroom.cli.production.web import serve

    serve(host, port)


def worker(
    threads: Annotated[int, typer.Option(min=1, max=12, help="Tasks at once, besides runs on a model API.")] = 4,
    host: Host = "127.0.0.1",
    health_port: HealthPort = None,
) -> None:
    """Do background work: runs on a model API, teams, batches, imports and mail."""
    _start("worker", host, health_port)
    from crewroom.cli.production.worker import work

    work(threads, host, health_port)


def scheduler(host: Host = "127.0.0.1", health_port: HealthPort = None) -> None:
    """Tell the workers when something is due. A second one takes over by itself."""
    _start("scheduler", host, health_port)
    from crewroom.cli.production.scheduler import keep_time

    keep_time(host, health_port)


def ready(
    host: Annotated[str, typer.Option(help="Where it listens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="Its --port or --health-port.")] = 8420,
) -> None:
    """Ask a web server, worker or scheduler whether it is ready. Exits with 1 if it isn't."""
    from http.client import HTTPConnection, HTTPException

    asking = HTTPConnection(host, port, timeout=10)
    try:
        asking.request("GET", "/readyz")
        reply = asking.getresponse()
        answer = reply.read(2000).decode(errors="replace")
    except (OSError, HTTPException) as error:
        raise Problem(f"Nothing answers at {host}:{port}: {error}") from None
    if reply.status != 200:
        raise Problem(answer)
    typer.echo(answer)


def _start(role: str, host: str, port: int | None) -> None:
    from crewroom.cli.production.starting import open_as

    open_as(role)
    if port:
        check_free(host, port)
