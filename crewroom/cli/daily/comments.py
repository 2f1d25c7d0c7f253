"""`crewroom comments`."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from crewroom.cli.client import AsJson, Json, Server, connect, each, get, post
from crewroom.cli.daily.consequences import FollowRuns, report
from crewroom.cli.naming import IssueKey, key_in, short, starting_with
from crewroom.cli.terminal import ago, say, say_json, say_quoted, tell
from crewroom.cli.typed_text import InEditor, written
from workspace.errors import Problem

app = typer.Typer(help="Read and write an issue's comments.", no_args_is_help=True)


@app.command("list")
def list_comments(key: IssueKey, as_json: AsJson = False) -> None:
    """Print an issue's comments, oldest first."""
    with connect() as server:
        comments = comments_on(server, key)
    if as_json:
        say_json(comments)
    elif comments:
        say_comments(comments)
    else:
        tell(f"{key_in(key)} has no comments.")


@app.command()
def add(
    key: IssueKey,
    body: Annotated[
        str | None, typer.Argument(help="Markdown. Without it, standard input is read, or your editor opens.")
    ] = None,
    reply_to: Annotated[str, typer.Option("--reply-to", "-r", metavar="ID", help="The start of a comment's id.")] = "",
    in_editor: InEditor = False,
    follow: FollowRuns = False,
    as_json: AsJson = False,
) -> None:
    """Comment on an issue. Mention an agent to run it."""
    if body is None:
        in_editor = in_editor or sys.stdin.isatty()
        body = "" if in_editor else "-"
    with connect() as server:
        key = get(server, f"/v1/issues/{key_in(key)}")["key"]  # before anyone writes for an issue that isn't there
        parent = starting_with(reply_to, comments_on(server, key), f"comment on {key}")["id"] if reply_to else None
        with written(body, in_editor=in_editor) as text:
            if not text.strip():
                raise Problem("The comment is empty, so nothing was sent.")
            posted = post(server, f"/v1/issues/{key}/comments", body=text, parent=parent)
        report(server, posted, f"Commented on {key}.", follow=follow, as_json=as_json)


def comments_on(server: Server, key: str) -> list[Json]:
    return list(each(server, f"/v1/issues/{key_in(key)}/comments"))


def say_comments(comments: Sequence[Json]) -> None:
    """Replies stand under what they answer."""
    threads: dict[str, list[Json]] = {}
    for comment in comments:
        threads.setdefault(comment["parent"] or comment["id"], []).append(comment)
    for place, comment in enumerate(comment for thread in threads.values() for comment in thread):
        indent = "    " * bool(comment["parent"])
        when = ago(comment["created_at"]) + ", edited" * bool(comment["edited_at"])
        say(*[""] * bool(place), f"{indent}{comment['author_name']} · {when} · {short(comment['id'])}", bold=True)
        say_quoted(comment["body"], indent=indent)
