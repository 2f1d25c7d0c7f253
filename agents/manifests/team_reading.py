"""From a document to the team that it declares."""

import unicodedata
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from agents.manifests.declared import DeclaredTeam, Document
from agents.manifests.definition import API_VERSION
from agents.manifests.documents import MAX_DEPTH
from agents.manifests.explaining import path_in
from agents.manifests.faults import Path
from agents.manifests.team_definition import TeamManifest, TeamSpec


def declared_team(manifest: TeamManifest, document: Document, faulty: frozenset[str] = frozenset()) -> DeclaredTeam:
    """Its agents' names are spelled as slugs are."""
    spec = manifest.spec
    members = [member.model_copy(update={"agent": as_slug(member.agent)}) for member in spec.members]
    named = {
        "leader": as_slug(spec.leader),
        "members": members,
        "runtimes": {as_slug(slug): runtime for slug, runtime in spec.runtimes.items()},
    }
    spec = spec.model_copy(update=dict(spec.renamed(as_slug)) | named)
    return DeclaredTeam(manifest.model_copy(update={"spec": spec}), document, faulty)


def as_slug(name: str) -> str:
    return unicodedata.normalize("NFC", name.removeprefix("@") or name).lower()


def team_without(paths: list[Path], given: dict[str, Any], document: Document) -> DeclaredTeam | None:
    """Drops each faulty part, then whatever can't stand without it, so that the rest can still be checked."""
    metadata, spec = (part if isinstance(part := given.get(name), dict) else {} for name in ("metadata", "spec"))
    head = {"apiVersion": API_VERSION, "kind": "Team", "metadata": {"slug": metadata.get("slug"), "name": "?"}}
    faulty = set() if spec else set(TeamSpec.model_fields)
    faulty |= {*given, *metadata} & set(TeamSpec.model_fields)  # given in the wrong place
    for _ in range(MAX_DEPTH):
        for path in (path[1:] for path in paths if path[:1] == ("spec",) and path[1:]):
            faulty |= {str(path[0]), *get_close_matches(str(path[0])[:100], TeamSpec.model_fields, 1)}
        _drop([path[1:] for path in paths if path[:1] == ("spec",)], spec)
        try:
            return declared_team(TeamManifest.model_validate(head | {"spec": spec}), document, frozenset(faulty))
        except ValidationError as error:
            paths = [path_in(details) for details in error.errors(include_url=False)]
        if any(path[0] == "metadata" for path in paths):
            break
    return None


def _drop(paths: list[Path], spec: dict[str, Any]) -> None:
    """For each, the innermost entry of a map on its way. A list goes whole, or its items would change their places."""
    entries = []
    for path in paths:
        held: Any = spec
        entry = None
        for part in path:
            if isinstance(held, dict) and part in held:
                entry = (held, part)
            elif not (isinstance(held, list) and isinstance(part, int) and part < len(held)):
                break
            held = held[part]
        entries.append(entry)
    for holder, name in filter(None, entries):
        holder.pop(name, None)
