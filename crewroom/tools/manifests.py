from typing import Any

from crewroom.tools.tool import Tool

MANIFEST_TOOLS: list[Tool[Any]] = []
