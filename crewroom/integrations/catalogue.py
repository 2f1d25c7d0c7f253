from functools import cache
from typing import Any

from crewroom.integrations.sources import Source


@cache
def sources() -> dict[str, Source[Any]]:
    return {}
