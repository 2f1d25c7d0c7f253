"""Tools that installed packages add by entry point. A faulty one is logged and left out."""

import json
import logging
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from importlib.metadata import EntryPoint, distributions
from typing import Any

from pydantic import BaseModel, TypeAdapter

from agents.contract import TRACKER_TOOLS
from crewroom.integrations.sources import Setting, Source

GROUP = "crewroom.tools"
RESERVED = "crewroom"
LONGEST_NAME = 48  # providers allow 64, and coding tools put the MCP server's name in front

log = logging.getLogger(__name__)


def added_to(own: list[Source[Any]]) -> list[Source[Any]]:
    known = list(own)
    for point in sorted(set(_entry_points()), key=lambda point: (point.name, point.value)):
        try:
            loaded = point.load()
            offered = list(loaded) if isinstance(loaded, list | tuple) else [loaded]
            for place, source in enumerate(offered):
                _check(source, beside=known + offered[:place])
            known += offered
        except (Exception, SystemExit):
            log.exception("The tools of the entry point %s = %s are left out", point.name, point.value)
    return known


def _entry_points() -> Iterator[EntryPoint]:
    """One package at a time, since `entry_points()` fails for all if one's list is malformed."""
    for package in distributions():
        try:
            yield from package.entry_points.select(group=GROUP)
        except Exception:
            log.exception("The entry points of a package in %s can't be read", package.locate_file(""))


def _check(source: object, *, beside: list[Source[Any]]) -> None:
    if type(source) is not Source:
        raise TypeError("It should be a Source, or a list of them.")
    if not re.fullmatch(r"[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*", source.name) or len(source.name) > LONGEST_NAME:
        raise ValueError(f"Name a tool as service.verb, in at most {LONGEST_NAME} lower-case letters, digits and _.")
    # A model sees each name with _ for its dot.
    taken = {name.replace(".", "_") for name in (*TRACKER_TOOLS, *(other.name for other in beside))}
    if source.name.replace(".", "_") in taken or source.name.partition(".")[0] == RESERVED:
        raise ValueError(f"The name {source.name} is taken.")
    if not (source.description.strip() and callable(source.call) and source.effect in ("read", "write")):
        raise ValueError(f"{source.name} needs a description, a function to call, and the effect read or write.")
    _check_arguments(source.arguments)
    _check_settings(source.needs, {setting.name: setting for other in beside for setting in other.needs})


def _check_arguments(arguments: type[BaseModel]) -> None:
    schema = arguments.model_json_schema()
    uses = {name: re.findall(r'"#/\$defs/([^"]+)"', json.dumps(part)) for name, part in schema.get("$defs", {}).items()}
    try:
        TopologicalSorter(uses).prepare()
    except CycleError:
        raise ValueError("A tool's arguments can't contain themselves: providers take no such schema.") from None
    if schema.get("type") != "object":
        raise ValueError("A tool's arguments should be a model with fields.")


def _check_settings(needs: tuple[Setting, ...], known: dict[str, Setting]) -> None:
    for setting in TypeAdapter(tuple[Setting, ...]).validate_python(needs, strict=True):
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", setting.name):
            raise ValueError("Name a setting in at most 60 lower-case letters, digits and _.")
        if not setting.label.strip() or setting.kind not in ("secret", "text", "url"):
            raise ValueError(f"The setting {setting.name} needs a label, and the kind secret, text or url.")
        if known.setdefault(setting.name, setting) != setting:  # or another's secret could be shown as text
            raise ValueError(f"The setting {setting.name} is already declared, differently.")
