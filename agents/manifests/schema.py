"""The JSON Schema of manifests: of each kind for the reader, and of both for editors."""

from functools import cache
from typing import Any

from pydantic import BaseModel, TypeAdapter

from agents.manifests.definition import AgentManifest
from agents.manifests.team_definition import TeamManifest

KINDS: dict[str, type[BaseModel]] = {"Agent": AgentManifest, "Team": TeamManifest}


@cache
def schema_of(kind: str) -> dict[str, Any]:
    return KINDS[kind].model_json_schema()


@cache
def json_schema() -> dict[str, Any]:
    """It chooses by `kind`, so that an editor complains only of what that kind lacks."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An agent or a team of Crewroom",
        "if": {"properties": {"kind": {"const": "Team"}}, "required": ["kind"]},
        "then": {"$ref": "#/$defs/TeamManifest"},
        "else": {"$ref": "#/$defs/AgentManifest"},
        "$defs": TypeAdapter(AgentManifest | TeamManifest).json_schema()["$defs"],
    }
