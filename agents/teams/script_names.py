"""Names in a scenario that mean nothing in its team. A mistyped one could make it pass without testing anything."""

from collections.abc import Iterator

from agents.policy import OWN_TOOLS
from agents.teams.proof import Member
from agents.teams.rules import Rules
from agents.teams.scenarios import Scenario
from workspace.inputs import near_miss


def unknown_names(scenario: Scenario, rules: Rules, members: list[Member]) -> Iterator[str]:
    """Besides its agents, which `check` finds."""
    expect = scenario.expect
    undeclared = [given.message for given in scenario.given if given.message not in (expect.rejected or ())]
    for where, names in (("given", undeclared), ("expect.delivered", expect.delivered or [])):
        for name in dict.fromkeys(name for name in names if name not in rules.messages):
            yield f"{where}: the team declares no message {name}.{near_miss(name, rules.messages)}"
    for key in expect.shared or ():
        if key not in rules.shared:
            yield f"expect.shared: the team declares no shared key {key}.{near_miss(key, rules.shared)}"
    yield from dict.fromkeys(_unknown_tools(scenario, rules, members))


def _unknown_tools(scenario: Scenario, rules: Rules, members: list[Member]) -> Iterator[str]:
    inside = [*OWN_TOOLS, *rules.messages, *rules.delegations]
    named = [*inside, *(tool for member in members for tool in member.outside_tools() if not tool.endswith("*"))]
    lists = {key: getattr(scenario.expect, key) or [] for key in ("executed", "refused", "held")}
    expected = [(f"expect.{key}", tool) for key, tools in lists.items() for tool in tools]
    steps = [(f"model.{slug}", step) for slug, own in scenario.model.items() for step in own]
    mentions = [*((where, step.call) for where, step in steps if step.call), *(("tools", t) for t in scenario.tools)]
    for where, tool in [*mentions, *expected]:
        if tool in named:
            continue
        if not any(member.has(tool) for member in members):
            yield f"{where}: no agent of this team has a tool {tool}.{near_miss(tool, named)}"
        elif all(tool != other for _, other in expected):
            yield f"{where}: nothing else names {tool}. If it is meant, list it under expect.{near_miss(tool, named)}"
    scripted = [(where, step.call) for where, step in steps if step.error or "returns" in step.model_fields_set]
    for where, call in [*scripted, *(("tools", tool) for tool in scenario.tools if tool not in rules.delegations)]:
        if call in inside:
            yield f"{where}: {call} is Crewroom's own and runs for real, so its result can't be scripted."
