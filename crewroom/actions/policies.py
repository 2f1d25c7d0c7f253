"""What an agent's own policy says of one call. Ask before taking the write lock: a condition can take a second."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from agents import checks
from agents.config import AgentConfig
from agents.policy import OPEN_PULL_REQUEST, PUSH_BRANCH, Policy, Verdict
from runs.models import Run, ToolUse


def policies_over(run: Run) -> list[Policy]:
    """The one accepted now, so that tightening it binds the runs under way. A trial meets its own as well."""
    configs = [run.agent.accepted_version.config, *([run.config] if run.is_trial else [])]
    return [config.policy for config in configs if config.policy]


def verdict_on(run: Run, tool: str, arguments: dict[str, Any]) -> Verdict:
    """`run` is fresh from the database."""
    attested = cache(lambda: _attested(run, run.agent.accepted_version.config))

    def outcomes(name: str, args: dict[str, Any], conditions: list[str]) -> list[bool | str]:
        vouched = attested() if any("attested" in condition for condition in conditions) else {}
        return checks.outcomes(conditions, {"args": args, "tool": name, "untrusted": run.untrusted}, vouched)

    verdict = Verdict(allowed=True)
    for policy in policies_over(run):
        verdict = policy.verdict_on(tool, arguments, outcomes)
        for other, others_arguments in _amounts_to(tool, arguments) if verdict.allowed else ():
            verdict = policy.objection_to(other, others_arguments, outcomes) or verdict
        if not verdict.allowed:
            break
    return verdict


def _amounts_to(tool: str, arguments: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """So that what a rule forbids of one tool can't be done with another."""
    if tool == "update_issue" and "status" in arguments:
        yield "set_status", {"key": arguments.get("key"), "status": arguments["status"]}
    if tool == OPEN_PULL_REQUEST:
        yield PUSH_BRANCH, {}


def _attested(run: Run, config: AgentConfig) -> dict[str, list[str]]:
    """By tool, in the fields that its contract names now."""
    paths = {name: contract.attests for name, contract in config.tool_contracts.items() if contract.attests}
    values: dict[str, list[str]] = {name: [] for name in paths}
    succeeded = run.tool_uses.filter(tool__in=paths, outcome=ToolUse.Outcome.SUCCEEDED)
    for tool, attested in succeeded.values_list("tool", "attested"):
        values[tool] += [value for path in paths[tool] for value in attested.get(path, ())]
    return values
