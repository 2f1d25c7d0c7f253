"""Scenarios name agents by slug, as they were written, so they follow an agent that gets another."""

from copy import deepcopy
from typing import Any

from agents.teams.rules import HAND_OFF


def with_slug_changed(written: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    scenario = deepcopy(written)
    if old in (scripts := scenario.get("model", {})):
        scenario["model"] = {new if slug == old else slug: steps for slug, steps in scripts.items() if slug != new}
    hand_offs = [step.get("args", {}) for steps in scripts.values() for step in steps if step.get("call") == HAND_OFF]
    for key, holders in (("from", scenario.get("given", ())), ("member", hand_offs)):
        for holder in holders:
            if holder.get(key) == old:
                holder[key] = new
    return scenario
