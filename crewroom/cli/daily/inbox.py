"""`crewroom inbox`."""

from typing import Annotated

import typer

from crewroom.cli.client import USUAL_LIMIT, AsJson, Json, Limit, answer_of, connect, each, up_to
from crewroom.cli.daily.lists import say_list
from crewroom.cli.naming import is_key, short, starting_with
from crewroom.cli.terminal import ago, say, say_json
from workspace.errors import Problem

app = typer.Typer()

Entries = Annotated[
    list[str] | None, typer.Argument(metavar="KEY_OR_ID", help="An issue's key, or the start of an entry's id.")
]
Everything = Annotated[bool, typer.Option("--all", help="Every entry.")]


@app.callback(invoke_without_command=True)
def inbox(
    context: typer.Context,
    unread: Annotated[bool, typer.Option("--unread", "-u", help="Only what you haven't read.")] = False,
    archived: Annotated[bool, typer.Option("--archived", help="What you have put away.")] = False,
    limit: Limit = USUAL_LIMIT,
    as_json: AsJson = False,
) -> None:
    """List your inbox, newest first."""
    if context.invoked_subcommand:
        return
    with connect() as server:
        found = up_to(limit, server, "/v1/inbox", read=False if unread else None, archived=archived)
    say_list(found, _row, cut=["About", "News"], when_empty="Nothing here.", as_json=as_json)


@app.command()
def read(entries: Entries = None, everything: Everything = False, as_json: AsJson = False) -> None:
    """Mark entries as read."""
    _mark("read", entries or [], everything, as_json)


@app.command()
def archive(entries: Entries = None, everything: Everything = False, as_json: AsJson = False) -> None:
    """Put entries away."""
    _mark("archived", entries or [], everything, as_json)


def _mark(state: str, names: list[str], everything: bool, as_json: bool) -> None:
    if bool(names) == everything:
        raise Problem("Name the entries, by an issue's key or their ids, or give --all.")
    with connect() as server:
        entries = list(each(server, "/v1/inbox"))
        chosen = [entry for name in names for entry in _called(name, entries)] if names else entries
        ids = dict.fromkeys(entry["id"] for entry in chosen if not entry[state])
        marked = [answer_of(server.patch(f"/v1/inbox/{id}", json={state: True})) for id in ids]
    say_json(marked) if as_json else say(f"Marked {len(marked):,} as {state}.")


def _called(name: str, entries: list[Json]) -> list[Json]:
    if not is_key(name):
        return [starting_with(name, entries, "entry")]
    if on_issue := [entry for entry in entries if entry["issue"] == name.upper()]:
        return on_issue
    raise Problem(f"Your inbox has nothing about {name.upper()}.")


def _row(entry: Json) -> dict[str, str]:
    return {
        "Id": short(entry["id"]),
        "New": "" if entry["read"] else "●",
        "About": entry["subject"],
        "News": entry["news"],
        "When": ago(entry["created_at"]),
    }
