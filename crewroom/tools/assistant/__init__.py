"""What a person's own assistant has beside the tracker's tools, or in place of one of the same name."""

from typing import Any

from crewroom.tools.assistant import agents, issues, runs
from crewroom.tools.manifests import MANIFEST_TOOLS
from crewroom.tools.tool import Tool

ASSISTANT_TOOLS: list[Tool[Any]] = [*issues.TOOLS, *agents.TOOLS, *runs.TOOLS, *MANIFEST_TOOLS]
