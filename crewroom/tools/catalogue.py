"""Every tool that an agent can be given, as people choose among them."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from agents.models import ToolSettings
from crewroom.integrations.catalogue import sources
from crewroom.tools.tool import schema_of
from crewroom.tools.tracker import TOOLS


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    input_schema: dict[str, Any]
    effect: Literal["read", "write"]
    in_tracker: bool  # so every agent has it, and no side-effect policy applies
    lacks: str = ""


def catalogue_of(workspace_id: UUID) -> list[Entry]:
    settings = ToolSettings.of(workspace_id)
    return [
        *(
            Entry(s.name, s.description, schema_of(s.arguments), s.effect, in_tracker=False, lacks=s.lacks(settings))
            for s in sources().values()
        ),
        *(
            Entry(t.name, t.description, schema_of(t.arguments), "read" if t.read_only else "write", in_tracker=True)
            for t in TOOLS
        ),
    ]
