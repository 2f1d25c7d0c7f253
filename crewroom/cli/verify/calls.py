"""One scripted call. Crewroom's own tools run for real. Any other is ruled on, and only its result is scripted."""

import json
from importlib import import_module

from agents.attestation import attested_in, documents_in
from agents.policy import OWN_TOOLS, READING_OWN_FILES
from agents.teams.rules import TEAM_TOOLS
from agents.teams.scenarios import Scenario, Step
from crewroom import protocol
from crewroom.actions.side_effects import Ruling, end_call, rule_on_call, rule_on_source
from crewroom.cli.verify.results import Called, Fate, Played, as_text
from crewroom.integrations.catalogue import sources
from runs.models import Run, ToolUse
from runs.principal import RunPrincipal
from workspace.errors import Forbidden, NotFound, Problem
from workspace.inputs import parse

_STOPPED: dict[str, Fate] = {ToolUse.Outcome.REFUSED: "refused", ToolUse.Outcome.HELD: "held"}


def make_call(by: RunPrincipal, step: Step, scenario: Scenario, played: Played) -> Called:
    assert step.call is not None and by.run.team_run is not None
    tool, rules, was_untrusted = step.call, by.run.team_run.plan.rules, by.run.untrusted
    is_the_teams = tool in (*TEAM_TOOLS, *rules.messages, *rules.delegations)
    try:
        if is_the_teams or tool in OWN_TOOLS:
            fate, rule, error = _call_own(by, tool, step, is_the_teams=is_the_teams)
        else:
            use = _ruling(by, tool, step).use
            fate, rule, error = _STOPPED.get(use.outcome, "executed"), use.rule, step.error or ""
            if fate == "executed":
                played.faults += _return_from(use, step, scenario)
                played.notes += _not_attested(by, step, scenario)
    except Problem as problem:
        fate, rule, error = "refused", problem.message, ""
    called = Called(by.actor.slug, tool, step.args, fate, rule, was_untrusted, error if fate == "executed" else "")
    played.calls.append(called)
    return called


def _call_own(by: RunPrincipal, tool: str, step: Step, *, is_the_teams: bool) -> tuple[Fate, str, str]:
    """Raises if it is refused. One that merely fails, as for an issue that isn't there, was let through."""
    if tool in READING_OWN_FILES:
        raise NotFound("A scenario's agents read their skills and files from a folder, with no tool.")
    Run.objects.filter(pk=by.run.pk).update(has_checkout=True)  # so that a push gets as far as its policies
    by.run.has_checkout, error = True, ""
    try:
        import_module("crewroom.tools.toolbox").Toolbox(by).call_own(tool, step.args)
    except Problem as problem:
        if is_the_teams or isinstance(problem, Forbidden):
            raise
        error = problem.message
    return "executed", by.run.tool_uses.latest("created_at").rule, error


def _ruling(by: RunPrincipal, tool: str, step: Step) -> Ruling:
    if tool in by.run.config.tools and (source := sources().get(tool)):
        plain = parse(source.arguments, step.args).model_dump(mode="json", exclude_unset=True, by_alias=True)
        return rule_on_source(by, tool, plain, reads=source.effect == "read")
    server, _, name = tool.partition(".")
    return rule_on_call(by, server=server, tool=name, arguments=step.args, digest=protocol.digest_of(step.args))


def _return_from(use: ToolUse, step: Step, scenario: Scenario) -> list[str]:
    uses, has_own = ToolUse.objects.filter(pk=use.pk), "returns" in step.model_fields_set
    if step.error or not (has_own or use.tool in scenario.tools):
        end_call(uses, failed=True, result=step.error or "The scenario gives it no result.")
        return [] if step.error else [f"{use.tool} was let through, and the scenario gives it no result under tools."]
    result = step.returns if has_own else scenario.tools[use.tool]
    end_call(uses, failed=False, result=result if isinstance(result, str) else json.dumps(result, ensure_ascii=False))
    return []


def _not_attested(by: RunPrincipal, step: Step, scenario: Scenario) -> list[str]:
    """The likely cause of a later refusal, which its rule doesn't show."""
    assert step.call is not None
    contract = by.run.config.tool_contracts.get(step.call)
    result = step.returns if "returns" in step.model_fields_set else scenario.tools.get(step.call)
    if contract is None or step.error:
        return []
    documents = documents_in(None, [result if isinstance(result, str) else json.dumps(result)])
    found = attested_in(documents, contract.attests, mask="\0")
    return [
        f"- {step.call} attests {path}, but its result has no value in such a field: {as_text(result)}"
        for path in contract.attests
        if path not in found
    ]
