"""What the commands that take a manifest share: reading it, sending it, and saying what it changed."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from crewroom.cli.client import answer_of, connect
from workspace.errors import Problem
from workspace.text import shorten

MOST_READ = 2 * 2**20 + 1  # enough to tell that it is too large

ManifestFile = Annotated[Path, typer.Argument(metavar="FILE", help="A manifest, or - for standard input.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="List the changes, and save nothing.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="By default, standard output.")]


def content_of(file: Path) -> bytes:
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as source:
            return source.read(MOST_READ)
    except OSError as error:
        raise Problem(f"{file}: {error.strerror}.") from None


def send(route: str, file: Path, *, dry_run: bool) -> Any:
    with connect() as server:
        content, headers = content_of(file), {"Content-Type": "application/yaml"}
        return answer_of(server.post(route, params={"dry_run": dry_run}, content=content, headers=headers))


def described(report: dict[str, Any]) -> list[str]:
    return [line for one in (*report["agents"], *report["teams"]) for line in _described(one, report["dry_run"])]


def _described(one: dict[str, Any], dry_run: bool) -> list[str]:
    """An agent or a team. A team has no versions."""
    version, changes = one.get("version"), one["changes"]
    name = one["slug"] if "version" in one else f"the team {one['slug']}"
    if not changes:
        heading = f"{name} is up to date, at version {version}." if version else f"T{name[1:]} is up to date."
    elif one["is_new"]:
        heading = f"Would make {name}:" if dry_run else f"Made {name}:"
    elif dry_run:
        heading = f"Would change {name}:"
    else:
        heading = f"Changed {name}, now at version {version}:" if version else f"Changed {name}:"
    return [
        heading,
        *(f"  {c['field']}: {_change(c['before'], c['after'], one['is_new'])}" for c in changes),
        *one["notes"],
    ]


def _change(before: Any, after: Any, is_new: bool) -> str:
    old, new = _briefly(before), _briefly(after)
    return new if is_new else f"{new} (edited)" if old == new else f"{old} → {new}"


def _briefly(value: Any) -> str:
    if isinstance(value, list):
        value = ", ".join(map(_name_of, value))
    elif isinstance(value, dict) and isinstance(value.get("from"), list) and "to" in value:
        value = f"from {_briefly(value['from'])} to {value['to']}"
    text = json.dumps(value, ensure_ascii=False) if value and isinstance(value, dict) else value
    return "none" if text in (None, "", {}) else shorten(str(text), 60)


def _name_of(item: Any) -> str:
    names = [item[key] for key in ("name", "agent", "person") if key in item] if isinstance(item, dict) else []
    return str(names[0] if names else item)
