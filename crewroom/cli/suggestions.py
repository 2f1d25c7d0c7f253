"""What the Tab key offers from the server. It is silent when that is slow or away, and never holds up the shell."""

import re
from collections.abc import Callable
from typing import Any

from crewroom.cli.client import LARGEST_PAGE, Json, connect, get
from workspace.errors import Problem
from workspace.text import shorten

type Offers = list[tuple[str, str]]

PATIENCE = 2.0  # seconds
STATUSES = ("backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled")
OPEN = STATUSES[:-2]
PRIORITIES = ("urgent", "high", "medium", "low", "none")
RUN_STATUSES = ("queued", "running", "waiting", "in_review", "succeeded", "failed", "cancelled", "interrupted")
SHORT_ID = 8


def among(*words: str) -> Callable[[], list[str]]:
    return lambda: list(words)


def issues(incomplete: str) -> Offers:
    offers = _offers("issues", lambda issue: (issue["key"], issue["title"]), status=OPEN)
    return [(key.lower() if incomplete.islower() else key, title) for key, title in offers]


def agents() -> Offers:
    return _offers("agents", _by_slug)


def teams() -> Offers:
    return _offers("teams", _by_slug)


def actors() -> Offers:
    return [("me", "Yourself"), *_offers("actors", _by_slug)]


def assignees() -> Offers:
    return [("none", "No one"), *actors()]


def labels() -> Offers:
    return _offers("labels", lambda label: (label["name"], ""))


def projects() -> Offers:
    return _offers("projects", lambda project: (hyphenated(project["name"]), project["name"]))


def runs() -> Offers:
    def offer(run: Json) -> tuple[str, str]:
        return run["id"][:SHORT_ID], f"{run['agent_name']}, {run['status']} {run['issue'] or ''}"

    return _offers("runs", offer, limit=20)


def hyphenated(name: str) -> str:
    return "-".join(name.lower().split())


def _by_slug(row: Json) -> tuple[str, str]:
    return row["slug"], row["name"]


def _offers(route: str, offer: Callable[[Json], tuple[str, str]], **query: Any) -> Offers:
    """zsh evaluates what it is offered, and bash doesn't quote it. So only what no shell gives a meaning is left."""
    try:
        with connect(timeout=PATIENCE) as server:
            rows = get(server, f"/v1/{route}", **{"limit": LARGEST_PAGE} | query)["results"]
    except Problem:
        return []
    offers = (offer(row) for row in rows if not row.get("archived"))
    return [
        (word, shorten(re.sub(r"[^\w,./-]", " ", about), 60))
        for word, about in offers
        if re.fullmatch(r"\w[\w./-]*", word)
    ]
