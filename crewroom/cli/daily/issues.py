"""`crewroom issues`."""

import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from crewroom.cli import suggestions
from crewroom.cli.client import USUAL_LIMIT, AsJson, Json, Limit, Server, answer_of, connect, get, pages_of, post, up_to
from crewroom.cli.daily.comments import comments_on, say_comments
from crewroom.cli.daily.consequences import FollowRuns, report
from crewroom.cli.daily.lists import say_list
from crewroom.cli.naming import IssueKey, actor_id, key_in, project_called
from crewroom.cli.suggestions import OPEN, PRIORITIES, STATUSES, among
from crewroom.cli.terminal import ago, in_words, say, say_facts, say_json, say_quoted
from crewroom.cli.typed_text import InEditor, written
from workspace.errors import Forbidden, Problem
from workspace.text import counted

app = typer.Typer(help="Find, read, make and change issues.", no_args_is_help=True)

NO_PROJECT = "(none)"
LAST_COMMENTS = 5
_GROUPS = {"open": OPEN, "closed": STATUSES[len(OPEN) :], "all": STATUSES}
_WHO = "A slug or name, me, or none."


def _option(*names: str, metavar: str, text: str, offers: Callable[..., Any] | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, autocompletion=offers, show_default=False)


_assignee = _option("--assignee", "-a", metavar="WHO", text=_WHO, offers=suggestions.assignees)
_priority = _option("--priority", "-p", metavar="LEVEL", text=f"{', '.join(PRIORITIES)}.", offers=among(*PRIORITIES))
_project = _option("--project", metavar="NAME", text="Its name, or none.", offers=suggestions.projects)

Many = list[str] | None
Assignee = Annotated[str | None, _assignee]
Priority = Annotated[str | None, _priority]
Project = Annotated[str | None, _project]
Status = Annotated[
    str | None, _option("--status", "-s", metavar="STATUS", text=f"{', '.join(STATUSES)}.", offers=among(*STATUSES))
]
Description = Annotated[
    str | None, _option("--description", "-d", metavar="TEXT", text="Markdown. - reads standard input.")
]
Labels = Annotated[
    Many, _option("--label", "-l", metavar="NAME", text="Repeat it for more.", offers=suggestions.labels)
]
Due = Annotated[str | None, _option("--due", metavar="DATE", text="As 2027-01-31, or none.")]
Parent = Annotated[
    str | None, _option("--parent", metavar="KEY", text="The issue that it is part of.", offers=suggestions.issues)
]
Blockers = Annotated[
    Many, _option("--blocked-by", metavar="KEY", text="An issue to wait for.", offers=suggestions.issues)
]
Start = Annotated[bool, typer.Option(help="Whether an agent that is assigned starts.")]


@app.command("list")
def list_issues(
    words: Annotated[Many, typer.Argument(help="To search for.", show_default=False)] = None,
    status: Annotated[
        Many,
        _option(
            *("--status", "-s"),
            metavar="STATUS",
            text="A status, open, closed or all. By default open, but all in a search.",
            offers=among(*_GROUPS, *STATUSES),
        ),
    ] = None,
    assignee: Annotated[Many, _assignee] = None,
    creator: Annotated[Many, _option(metavar="WHO", text="A slug or name, or me.", offers=suggestions.actors)] = None,
    priority: Annotated[Many, _priority] = None,
    label: Labels = None,
    project: Annotated[Many, _project] = None,
    parent: Parent = None,
    due: Annotated[
        str | None,
        _option(metavar="WHEN", text="overdue, week, any or none.", offers=among("overdue", "week", "any", "none")),
    ] = None,
    blocked: Annotated[bool | None, typer.Option("--blocked/--unblocked", help="By an open issue.")] = None,
    limit: Limit = USUAL_LIMIT,
    as_json: AsJson = False,
) -> None:
    """List or search issues, newest first. A filter that is repeated takes any of its values."""
    wanted = _split(status) or ["all" if words else "open"]
    statuses = list(dict.fromkeys(one for word in wanted for one in _GROUPS.get(word.lower(), [word])))
    with connect() as server:
        filters = {
            "q": " ".join(words or []),
            "status": statuses * (tuple(statuses) != STATUSES),
            "assignee": [actor_id(server, who) or "none" for who in assignee or []],
            "creator": [actor_id(server, who) or "none" for who in creator or []],
            "priority": _split(priority),
            "label": label,
            "project": [
                NO_PROJECT if _is_none(name) else project_called(server, name)["name"] for name in project or []
            ],
            "parent": parent and key_in(parent),
            "due": due,
        }
        given = {name: value for name, value in filters.items() if value}
        found = up_to(limit, server, "/v1/issues", blocked=blocked, **given)
    when_empty = "No issues match." if status or words else "No open issues match. For closed ones, add --status all."
    say_list(found, _row, cut=["Labels", "Title", "Assignee"], when_empty=when_empty, as_json=as_json)


@app.command()
def show(key: IssueKey, as_json: AsJson = False) -> None:
    """Print an issue, with its last comments."""
    with connect() as server:
        issue = get(server, f"/v1/issues/{key_in(key)}")
        comments, url = comments_on(server, key), f"{pages_of(server)}/issues/{issue['key']}"
        if as_json:
            say_json(issue | {"url": url, "comments": comments})
            return
        facts = {
            "Status": in_words(issue["status"]),
            "Priority": _priority_of(issue),
            "Assignee": issue["assignee_name"],
            "Project": _project_name(server, issue["project"]),
            "Labels": issue["labels"],
            "Due": issue["due_date"],
            "Part of": issue["parent"],
            "Blocked by": issue["blocked_by"],
            "Imported as": issue["external_key"],
            "Made": f"{ago(issue['created_at'])}, by {issue['creator_name']}",
            "Page": url,
        }
    say(f"{issue['key']} {issue['title']}", bold=True)
    say_facts(facts)
    if issue["description"]:
        say("")
        say_quoted(issue["description"])
    if earlier := comments[:-LAST_COMMENTS]:
        say("", f"{counted(len(earlier), 'earlier comment')}: crewroom comments list {issue['key']}", dim=True)
    if comments:
        say("")
        say_comments(comments[-LAST_COMMENTS:])


@app.command()
def create(
    title: Annotated[str, typer.Argument(help="Without it your editor opens, and the first line is the title.")] = "",
    description: Description = None,
    in_editor: InEditor = False,
    status: Status = None,
    priority: Priority = None,
    assignee: Assignee = None,
    project: Project = None,
    label: Labels = None,
    due: Due = None,
    parent: Parent = None,
    blocked_by: Blockers = None,
    start: Start = True,
    follow: FollowRuns = False,
    as_json: AsJson = False,
) -> None:
    """Make an issue. Assign it to an agent or a team to set that to work."""
    if not (title or in_editor or sys.stdin.isatty()):
        raise Problem('Give a title, as in: crewroom issues create "Export times out"')
    with connect() as server:
        pages = pages_of(server)
        fields = _fields(server, status=status, priority=priority, assignee=assignee, project=project)
        fields |= _fields(server, due_date=due, parent=parent, labels=label, blocked_by=_keys(blocked_by))
        with written(description or "", in_editor=in_editor or not title) as text:
            title, _, text = (title, "", text) if title else text.strip().partition("\n")
            if not title:
                raise Problem("The title is empty, so nothing was sent.")
            made = post(server, "/v1/issues", title=title, description=text.strip("\n"), start=start, **fields)
        report(server, made, f"Made {made['key']}: {pages}/issues/{made['key']}", follow=follow, as_json=as_json)


@app.command()
def edit(
    key: IssueKey,
    title: Annotated[str | None, _option("--title", "-t", metavar="TEXT", text="A new one.")] = None,
    description: Description = None,
    in_editor: Annotated[bool, typer.Option("--editor", "-e", help="Edit the description in your editor.")] = False,
    status: Status = None,
    priority: Priority = None,
    assignee: Assignee = None,
    project: Project = None,
    label: Labels = None,
    remove_label: Annotated[Many, _option(metavar="NAME", text="Take one off.", offers=suggestions.labels)] = None,
    due: Due = None,
    parent: Parent = None,
    blocked_by: Blockers = None,
    unblock: Annotated[Many, _option(metavar="KEY", text="Wait for it no more.", offers=suggestions.issues)] = None,
    start: Start = True,
    follow: FollowRuns = False,
    as_json: AsJson = False,
) -> None:
    """Change an issue. Labels and blockers are added to those that it has."""
    with connect() as server:
        changes = _fields(server, title=title, status=status, priority=priority, assignee=assignee, project=project)
        changes |= _fields(server, due_date=due, parent=parent, add_labels=label, remove_labels=remove_label)
        changes |= _fields(server, add_blockers=_keys(blocked_by), remove_blockers=_keys(unblock))
        if description is None and in_editor:
            issue = get(server, f"/v1/issues/{key_in(key)}")
            description, changes["revision"] = issue["description"], issue["revision"]
        if description is None and not changes:
            raise Problem("Say what to change. `crewroom issues edit --help` lists the options.")
        with written(description or "", in_editor=in_editor) as text:
            changes |= {} if description is None else {"description": text}
            saved = _changed(server, key, start=start, **changes)
        report(server, saved, f"Changed {saved['key']}.", follow=follow, as_json=as_json)


@app.command()
def assign(
    key: IssueKey,
    who: Annotated[str, typer.Argument(metavar="WHO", help=_WHO, autocompletion=suggestions.assignees)],
    note: Annotated[str | None, _option(metavar="TEXT", text="For the agent that takes it over.")] = None,
    start: Start = True,
    follow: FollowRuns = False,
    as_json: AsJson = False,
) -> None:
    """Assign an issue to a person, an agent or a team."""
    with connect() as server:
        saved = _changed(server, key, start=start, **_fields(server, assignee=who, handoff_note=note))
        done = f"{saved['key']} is assigned to {saved['assignee_name'] or 'no one'}."
        report(server, saved, done, follow=follow, as_json=as_json)


@app.command("status")
def set_status(
    key: IssueKey,
    status: Annotated[
        str, typer.Argument(metavar="STATUS", help=f"{', '.join(STATUSES)}.", autocompletion=among(*STATUSES))
    ],
    follow: FollowRuns = False,
    as_json: AsJson = False,
) -> None:
    """Move an issue to another status."""
    with connect() as server:
        saved = _changed(server, key, status=status)
        report(server, saved, f"Moved {saved['key']} to {in_words(saved['status'])}.", follow=follow, as_json=as_json)


def _changed(server: Server, key: str, **changes: Any) -> Any:
    return answer_of(server.patch(f"/v1/issues/{key_in(key)}", json=changes))


def _fields(server: Server, **typed: Any) -> Json:
    """Those that were given, as the API takes them."""
    readers: dict[str, Callable[[str], Any]] = {
        "assignee": lambda who: actor_id(server, who),
        "project": lambda name: project_called(server, name)["id"],
        "parent": key_in,
        "due_date": str,
    }
    given = {name: value for name, value in typed.items() if value is not None}
    for name in given.keys() & readers:
        given[name] = None if _is_none(given[name]) else readers[name](given[name])
    return given


def _is_none(typed: str) -> bool:
    return typed.strip().lower() == "none"


def _split(given: Sequence[str] | None) -> list[str]:
    return [word.strip() for words in given or [] for word in words.split(",") if word.strip()]


def _keys(given: Sequence[str] | None) -> list[str] | None:
    return list(map(key_in, _split(given))) or None


def _row(issue: Json) -> dict[str, str]:
    return {
        "Key": issue["key"],
        "Status": in_words(issue["status"]),
        "Priority": _priority_of(issue),
        "Title": issue["title"],
        "Assignee": issue["assignee_name"] or "",
        "Labels": ", ".join(issue["labels"]),
        "Updated": ago(issue["updated_at"]),
    }


def _priority_of(issue: Json) -> str:
    return "" if issue["priority"] == "none" else str(issue["priority"])


def _project_name(server: Server, id: str | None) -> str:
    try:
        return str(get(server, f"/v1/projects/{id}")["name"]) if id else ""
    except Forbidden:  # to a run's token
        return ""
