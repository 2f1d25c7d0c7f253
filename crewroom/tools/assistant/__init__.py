"""What a person's own assistant has beside the tracker's tools, or in place of one of the same name."""

from typing import Any

from crewroom.tools.assistant import agents, issues, manifests, runs
from crewroom.tools.tool import Tool

ASSISTANT_TOOLS: list[Tool[Any]] = [*issues.TOOLS, *agents.TOOLS, *runs.TOOLS, *manifests.TOOLS]
