"""The outside tools that an agent can be given: Crewroom's own, then those of installed packages."""

from functools import cache
from importlib import import_module
from typing import Any

from crewroom.integrations.sources import Setting, Source

SERVICES = ("web_search", "web_browse", "sirene", "rne", "bodacc", "gels_avoirs")


@cache
def sources() -> dict[str, Source[Any]]:
    own = [source for name in SERVICES for source in import_module(f"crewroom.integrations.{name}.tools").TOOLS]
    return {source.name: source for source in import_module("crewroom.integrations.packages").added_to(own)}


def known_settings() -> dict[str, Setting]:
    return {setting.name: setting for source in sources().values() for setting in source.needs}
