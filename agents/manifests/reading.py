"""From a manifest's text to the agents and teams that it declares, with the faults that show in the text alone."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from agents.config import AgentChanges
from agents.manifests.declared import Declared, DeclaredTeam, Document, Manifest
from agents.manifests.definition import API_VERSION, AgentManifest
from agents.manifests.documents import MAX_DOCUMENTS, TOO_MANY, Node, read_documents
from agents.manifests.expected import Expected
from agents.manifests.explaining import faults_of
from agents.manifests.faults import Fault, FaultyManifest, Path
from agents.manifests.schema import KINDS, schema_of
from agents.manifests.team_definition import TeamManifest
from agents.manifests.team_faults import team_faults
from agents.manifests.team_reading import declared_team, team_without
from agents.materials import NewSkill
from workspace.text import fold

_BEGINNING = f"A manifest has apiVersion: {API_VERSION}, kind: Agent or Team, metadata and spec."


def read_manifest(source: bytes | str | Mapping[str, Any] | list[Any]) -> Manifest:
    """Raises only if it can't be read at all."""
    has_lines = isinstance(source, bytes | str)
    try:
        nodes, faults = read_documents(source if isinstance(source, bytes | str) else _as_json(source))
        nodes, faults = _unwrapped(nodes, faults)
    except FaultyManifest as error:
        raise error if has_lines else FaultyManifest(*(replace(f, line=None) for f in error.faults)) from None
    if not nodes:
        raise FaultyManifest(Fault(f"This is empty. {_BEGINNING}"))
    faults = faults if has_lines else [replace(fault, line=None) for fault in faults]
    read = [_declared(Document(node, number, has_lines), faults) for number, node in enumerate(nodes, 1)]
    agents = [one for one in read if isinstance(one, Declared)]
    teams = [one for one in read if isinstance(one, DeclaredTeam)]
    manifest = Manifest(agents, faults, teams, has_unread=not all(read))
    return replace(manifest, faults=faults + _contradictions([one for one in read if one]) + team_faults(manifest))


def _as_json(manifest: Mapping[str, Any] | list[Any]) -> str:
    return json.dumps(manifest, ensure_ascii=False, separators=(",", ":"))


def _unwrapped(nodes: list[Node], faults: list[Fault]) -> tuple[list[Node], list[Fault]]:
    """JSON has no documents, so it gives several as one list."""
    items = nodes[0].content if len(nodes) == 1 else ""
    if not (isinstance(items, list) and any(item.find(("kind",))[0] for item in items)):
        return nodes, faults
    if len(items) > MAX_DOCUMENTS:
        raise FaultyManifest(Fault(TOO_MANY, items[MAX_DOCUMENTS].line))
    return items, [
        replace(one, path=one.path[1:], document=int(one.path[0]) + 1) if one.path else one for one in faults
    ]


def _declared(document: Document, faults: list[Fault]) -> Declared | DeclaredTeam | None:
    if not isinstance(document.node.content, dict):
        faults.append(document.fault((), f"This is not a manifest. {_BEGINNING}"))
        return None
    if not (kind := _kind_of(document)):
        faults.append(document.fault(("kind",), f"Crewroom reads only these kinds: {', '.join(KINDS)}."))
        return None
    expected = Expected.by(schema_of(kind))
    given = expected.value_of(document.node)
    paths = [fault.path for fault in faults if fault.document == document.number]
    try:
        manifest = KINDS[kind].model_validate(given)
        if not paths and isinstance(manifest, AgentManifest):
            return Declared(manifest, document, frozenset())
        if not paths and isinstance(manifest, TeamManifest):
            return declared_team(manifest, document)
    except ValidationError as error:
        found = faults_of(error, document, expected)
        faults += [fault for fault in found if not any(path[: len(fault.path)] == fault.path for path in paths)]
        paths += [fault.path for fault in found]
    return (team_without if kind == "Team" else _without)(paths, given, document)


def _kind_of(document: Document) -> str:
    """The one that was meant, if it is mistyped or missing, so that the rest is checked as that."""
    found, node = document.node.find(("kind",))
    if found and node.content != "":
        close = get_close_matches(node.content[:100].title(), KINDS, 1) if isinstance(node.content, str) else []
        return close[0] if close else ""
    return "Team" if any(len(document.node.find(("spec", name))[0]) == 2 for name in ("leader", "members")) else "Agent"


def _without(paths: list[Path], given: dict[str, Any], document: Document) -> Declared | None:
    faulty = set()
    for path in filter(None, paths):
        is_inside = path[0] in ("spec", "metadata") and len(path) > 1 and isinstance(given.get(str(path[0])), dict)
        holder, name = (given[str(path[0])], str(path[1])) if is_inside else (given, str(path[0]))
        holder.pop(name, None)
        faulty.add(name)
    faulty |= {meant for typed in faulty for meant in get_close_matches(typed[:100], AgentChanges.model_fields, 1)}
    with suppress(ValidationError, TypeError):
        rest = given | {
            "apiVersion": API_VERSION,
            "kind": "Agent",
            "metadata": {"name": "?", **given.get("metadata", {})},
        }
        return Declared(AgentManifest.model_validate(rest), document, frozenset(faulty))
    return None


def _contradictions(read: list[Declared | DeclaredTeam]) -> list[Fault]:
    """Each would undo what another document did, every time that the file is applied."""
    faults = []
    slugs: dict[str, Declared | DeclaredTeam] = {}
    skills: dict[str, NewSkill] = {}
    for one in read:
        if slugs.setdefault(fold(one.slug), one) is not one:
            faults.append(one.document.fault(("metadata", "slug"), "An earlier document has this slug."))
    for agent in (one for one in read if isinstance(one, Declared)):
        for place, skill in enumerate(agent.manifest.skills):
            if isinstance(skill, NewSkill) and skills.setdefault(skill.name, skill).model_dump() != skill.model_dump():
                faults.append(agent.fault(f"skills.{place}", "An earlier document gives this skill other content."))
    return faults
