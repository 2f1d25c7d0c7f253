from typing import Any

from crewroom.tools.tool import Tool
from runs.models import Run


def material_tools(run: Run) -> list[Tool[Any]]:
    """For a run that has no folder to read its skills and files in."""
    return []
