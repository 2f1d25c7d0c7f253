"""What a write to the tracker set off: the runs that it started, and the agents that refused."""

from typing import Annotated

import typer

from crewroom.cli.client import Json, Server, get
from crewroom.cli.daily.following import follow_to_the_end
from crewroom.cli.naming import short
from crewroom.cli.terminal import say, say_json, tell
from workspace.errors import Forbidden, NotFound, Problem

FollowRuns = Annotated[
    bool, typer.Option("--follow", "-f", help="Follow the runs that this starts, and exit 0 only if all succeed.")
]


def report(server: Server, saved: Json, done: str, *, follow: bool, as_json: bool) -> None:
    """When it follows, standard output is left to the answers."""
    if not as_json:
        (tell if follow else say)(done)
        for run_id in saved["runs"]:
            tell(f"Started {_named(server, run_id)}.", dim=True)
        for run_id in saved.get("still_running", ()):
            tell(f"The former assignee is still at work. To stop it: crewroom runs cancel {short(run_id)}")
        if saved.get("teams_still_running"):
            tell("The team that had it is still at work. Stop it on the issue's page.")
    for refusal in saved["refused"]:
        tell(refusal["reason"], fg="yellow")
    ended = follow_to_the_end(server, saved["runs"], say_answers=not as_json) if follow else []
    if as_json:
        say_json(saved | {"followed": ended} if follow else saved)
    if follow and not ended:
        raise Problem("It is saved, but it started no run to follow.")
    raise typer.Exit(follow and (bool(saved["refused"]) or any(run["status"] != "succeeded" for run in ended)))


def _named(server: Server, run_id: str) -> str:
    try:
        return f"run {short(run_id)} of {get(server, f'/v1/runs/{run_id}')['agent_name']}"
    except (Forbidden, NotFound):  # the write was made, though this token doesn't reach runs
        return f"run {short(run_id)}"
