"""From a manifest's text to the agents that it declares, with every fault that shows without a workspace."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agents.config import AgentChanges
from agents.manifests.definition import API_VERSION, AT_THE_TOP, AgentManifest, json_schema, path_of
from agents.manifests.documents import Node, read_documents
from agents.manifests.expected import Expected
from agents.manifests.faults import MAX_FAULTS, Fault, FaultyManifest, Path
from agents.materials import NewSkill
from workspace.inputs import explain, near_miss
from workspace.text import fold

_BEGINNING = f"A manifest has apiVersion: {API_VERSION}, kind: Agent, metadata and spec."


@dataclass(frozen=True)
class Document:
    node: Node
    number: int
    has_lines: bool

    def fault(self, path: Path, message: str) -> Fault:
        found, node = self.node.find(path)
        return Fault(message, node.line if self.has_lines else None, found + path[len(found) :], self.number)


@dataclass(frozen=True)
class Declared:
    """An agent as a document declares it. Its faulty settings are left out, so that the rest can still be checked."""

    manifest: AgentManifest
    document: Document
    faulty: frozenset[str]

    def fault(self, field: str, message: str) -> Fault:
        """Takes a setting's name, perhaps followed by `.index` and `.key` parts."""
        setting, _, rest = field.partition(".")
        whole = (*path_of(setting), rest)  # a key may itself hold dots
        is_key = rest and len(self.document.node.find(whole)[0]) == len(whole)
        return self.document.fault(whole if is_key else (*path_of(setting), *filter(None, rest.split("."))), message)


@dataclass(frozen=True)
class Manifest:
    agents: list[Declared]
    faults: list[Fault]


def read_manifest(source: bytes | str | Mapping[str, Any]) -> Manifest:
    """Raises only if it can't be read at all."""
    has_lines = not isinstance(source, Mapping)
    try:
        nodes, faults = read_documents(source if isinstance(source, bytes | str) else _as_json(source))
    except FaultyManifest as error:
        raise error if has_lines else FaultyManifest(*(replace(f, line=None) for f in error.faults)) from None
    if not nodes:
        raise FaultyManifest(Fault(f"This is empty. {_BEGINNING}"))
    faults = faults if has_lines else [replace(fault, line=None) for fault in faults]
    read = [_agent(Document(node, number, has_lines), faults) for number, node in enumerate(nodes, 1)]
    agents = [agent for agent in read if agent]
    return Manifest(agents, faults + _contradictions(agents))


def _as_json(manifest: Mapping[str, Any]) -> str:
    return json.dumps(manifest, ensure_ascii=False, separators=(",", ":"))


def _agent(document: Document, faults: list[Fault]) -> Declared | None:
    expected = Expected.by(json_schema())
    given = expected.value_of(document.node)
    if not isinstance(given, dict):
        faults.append(document.fault((), f"This is not a manifest. {_BEGINNING}"))
        return None
    kinds = expected.at(("kind",)).values
    if (kind := given.get("kind")) and kind not in kinds and not near_miss(str(kind), kinds):
        faults.append(document.fault(("kind",), f"Crewroom reads only these kinds: {', '.join(kinds)}."))
        return None
    paths = [fault.path for fault in faults if fault.document == document.number]
    try:
        manifest = AgentManifest.model_validate(given)
        if not paths:
            return Declared(manifest, document, frozenset())
    except ValidationError as error:
        errors = error.errors(include_url=False)[: MAX_FAULTS + 1]
        found = [_fault(document, expected, details) for details in errors]
        faults += [fault for fault in found if not any(path[: len(fault.path)] == fault.path for path in paths)]
        paths += [fault.path for fault in found]
    return _without(paths, given, document)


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


def _fault(document: Document, expected: Expected, error: ErrorDetails) -> Fault:
    path = tuple(part for part in error["loc"] if part != "[key]")
    path = (found := document.node.find(path)[0]) + path[len(found) :]
    match error["type"]:
        case "extra_forbidden":
            message = "There is no such field." + _meant(path, expected)
        case "enum" | "literal_error":
            values = expected.at(path).values
            message = f"Use one of: {', '.join(values)}.{near_miss(str(error['input']), values)}"
        case "model_type" | "dict_type":
            message = "Give a map here: names, each with a colon and a value."
        case "list_type":
            message = "Give a list here, as [one, two] or as lines that begin with a hyphen."
        case "string_type":
            message = "Give text here. Put it in quotes if it holds a colon, or begins with a bracket."
        case "int_parsing" | "int_type" | "int_from_float":
            message = "Give a whole number."
        case "bool_parsing" | "bool_type":
            message = "Give true or false."
        case _:
            message = explain(error)
    return document.fault(path, message)


def _meant(path: Path, expected: Expected) -> str:
    name = str(path[-1])
    if name in AgentChanges.model_fields and path[:-1] in ((), ("metadata",), ("spec",)):
        return f" Move it {'to the top level' if name in AT_THE_TOP else f'under {path_of(name)[0]}'}."
    return near_miss(name, expected.at(path[:-1]).fields)


def _contradictions(agents: list[Declared]) -> list[Fault]:
    """Each would undo what another document did, every time that the file is applied."""
    faults = []
    slugs: dict[str, Declared] = {}
    skills: dict[str, NewSkill] = {}
    for agent in agents:
        if slugs.setdefault(fold(agent.manifest.metadata.slug), agent) is not agent:
            faults.append(agent.fault("slug", "An earlier document has this slug."))
        for place, skill in enumerate(agent.manifest.skills):
            if isinstance(skill, NewSkill) and skills.setdefault(skill.name, skill).model_dump() != skill.model_dump():
                faults.append(agent.fault(f"skills.{place}", "An earlier document gives this skill other content."))
    return faults
