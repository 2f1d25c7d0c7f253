"""`crewroom teams run`: starts a team's run on the server, follows it, and prints what its members did."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from crewroom.cli.agents import printable
from crewroom.cli.client import AsJson, answer_of, connect
from crewroom.cli.team_report import described, progress
from crewroom.cli.teams import id_of
from workspace.errors import Problem

if TYPE_CHECKING:
    import httpx2

LONGEST_PAUSE = 2.0  # seconds
LONGEST_OUTAGE = 30.0  # seconds; a team's run outlasts a restart of the server, so this does too
INTERRUPTED = 130


def run_team(
    team: Annotated[str, typer.Argument(metavar="SLUG", help="The team's slug or id.")],
    given: Annotated[
        str | None, typer.Option("--input", metavar="TEXT_OR_JSON", help="For its leader. A form takes a JSON object.")
    ] = None,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Start it, and say where to follow it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a team, and print its traces, messages and shared state. Exits 0 only if it succeeded."""
    try:
        with connect() as server:
            workspace, body = answer_of(server.get("/v1/me"))["workspace"], json.dumps({"input": _input(given)})
            team_run = answer_of(server.post(f"/v1/teams/{id_of(server, team)}/runs", content=body))
            page = f"{str(server.base_url).rstrip('/')}/w/{workspace}/team-runs/{team_run['id']}"
            if no_wait:
                typer.echo(json.dumps(team_run | {"url": page}) if as_json else printable([f"Started {page}"]))
                return
            team_run = _followed(server, team_run, page) | {"url": page}
    except Problem as problem:
        raise Problem(printable(problem.message.splitlines())) from None
    typer.echo(json.dumps(team_run) if as_json else printable(described(team_run)))
    raise typer.Exit(0 if team_run["status"] == "succeeded" else 1)


def _input(given: str | None) -> Any:
    """Only an object or a list is taken for JSON, so that an order number stays text."""
    if given and given.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(given)
    return given or None


def _followed(server: "httpx2.Client", team_run: Any, page: str) -> Any:
    route, began = f"/v1/team-runs/{team_run['id']}", time.monotonic()
    still_there = f"The team goes on. Follow it, or stop it, at {page}"
    said: dict[str, str] = {}
    try:
        _tell(f"Started {page}")
        while not team_run["ended_at"]:
            for turn, line in progress(team_run).items():
                if said.get(turn) != line:
                    said[turn] = line
                    _tell(line)
            time.sleep(min(0.1 + (time.monotonic() - began) / 10, LONGEST_PAUSE))
            team_run = _patiently(server, route)
        return team_run | {"journal": list(_journal(server, f"{route}/journal"))}
    except KeyboardInterrupt:
        _tell(still_there)
        raise typer.Exit(INTERRUPTED) from None
    except Problem as problem:
        raise Problem(f"{problem.message}\nThe team's run is at {page}") from None


def _journal(server: "httpx2.Client", route: str) -> Iterator[Any]:
    """A next page's address may be the server's public one, so only its query is used."""
    query = "limit=200"
    while query:
        page = _patiently(server, f"{route}?{query}")
        yield from page["results"]
        query = urlsplit(page["next"] or "").query


def _patiently(server: "httpx2.Client", route: str) -> Any:
    import httpx2

    deadline = time.monotonic() + LONGEST_OUTAGE
    while True:
        try:
            if not (reply := server.get(route)).is_server_error or time.monotonic() > deadline:
                return answer_of(reply)
        except httpx2.TransportError as error:
            if time.monotonic() > deadline:
                raise Problem(f"Can't reach the server any more: {error}.") from None
        time.sleep(0.5)


def _tell(line: str) -> None:
    typer.echo(printable([line]), err=True)
