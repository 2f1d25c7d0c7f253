"""The one place that every call of an agent's tools passes: the catalogue's, and its MCP servers' wherever they are."""

import json
import re
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from agents.config import SideEffectPolicy
from agents.models import Agent
from agents.setup import Setup
from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.waits import follow_waits
from crewroom.actions.writing import acting, writing
from crewroom.masking import Masker, map_strings
from runs.models import Approval, Run, ToolUse
from runs.models.events import as_json
from runs.models.runs import PROMPTS
from runs.principal import RunPrincipal
from workspace.errors import NotFound, TooLarge
from workspace.text import shorten

MAX_ARGUMENTS = 200_000  # characters of JSON, all of which a person must be able to read
MAX_OPEN_APPROVALS = 20
MAX_RESULT = 4_000  # characters kept
MAX_LISTED = 1_000
MAX_LINKS = 300
_LINK = re.compile(r"https?://(?:[^\s\"\\<>()\[\]]|\([^\s\"\\<>()]{0,200}\)){1,1000}")
_HELD = (
    "This call is not made yet: a person has to allow it. Don't repeat it or try another way. Finish whatever else you "
    "can and end your turn. You will be told their decision, and can then make the call."
)
_Outcome = ToolUse.Outcome


@dataclass(frozen=True)
class Ruling:
    use: ToolUse
    refusal: str  # for the agent; empty if the call may go


def rule_on_call(by: RunPrincipal, *, server: str, tool: str, arguments: dict[str, Any], digest: str) -> Ruling:
    """Of an MCP tool. By the version accepted now, so that tightening a policy binds the runs under way."""
    with acting(by, on_own_run=True):
        run, setup = _as_accepted(by)
        name, contract = f"{server}.{tool}", setup.config.tool_contracts.get(f"{server}.{tool}")
        has_it = setup.config.has_mcp_tool(server, tool) and (not run.is_trial or run.config.has_mcp_tool(server, tool))
        if not (has_it and len(name) <= 261 and name.isprintable()):
            raise NotFound("This agent has no such MCP tool.")
        return _rule(run, setup, name, arguments, digest, reads=bool(contract and contract.effect == "read"))


def rule_on_source(by: RunPrincipal, name: str, arguments: dict[str, Any], *, reads: bool) -> Ruling:
    """Of a catalogue's tool that reaches outside. What it returns is not to be trusted."""
    with acting(by, on_own_run=True):
        run, setup = _as_accepted(by)
        if name not in (run.config if run.is_trial else setup.config).tools:
            raise NotFound(f"This agent no longer has {name}.")
        ruling = _rule(run, setup, name, arguments, protocol.digest_of(arguments), reads=reads)
        if not (ruling.refusal or run.untrusted):
            run.update(untrusted=True)
        return ruling


def note_tracker_call(by: RunPrincipal, name: str, arguments: dict[str, Any], *, failed: bool, result: str) -> None:
    """It needs no ruling: the tracker's actions check what the agent and its person may do."""
    masker = Masker(by.run.agent.accepted_version.unseal().secrets.all())
    ToolUse.objects.create(
        run=by.run,
        tool=name,
        arguments=_shown(name, arguments, masker)["input"],
        outcome=_Outcome.FAILED if failed else _Outcome.SUCCEEDED,
        rule="It stays within the tracker",
        result=_kept(masker.mask(result)),
    )
    events.steps_added(by.run)


def _as_accepted(by: RunPrincipal) -> tuple[Run, Setup]:
    run = Run.objects.select_related("agent__accepted").defer(*PROMPTS).get(pk=by.run.pk)
    return run, run.agent.accepted_version.unseal()


def _rule(run: Run, setup: Setup, name: str, arguments: dict[str, Any], digest: str, *, reads: bool) -> Ruling:
    if len(json.dumps(arguments, ensure_ascii=False)) > MAX_ARGUMENTS:
        raise TooLarge(f"A call's arguments can be at most {MAX_ARGUMENTS:,} characters.")
    call = _shown(name, arguments, Masker(setup.secrets.all()))
    outcome, rule, refusal = _Outcome.SENT, f"The policy is {setup.config.side_effect_policy}", ""
    if reads:
        rule = "It is marked as reading"
    elif run.is_trial:
        outcome, rule, refusal = _Outcome.REFUSED, "It is a trial", f"Refused: {name} acts, and this run is a trial."
    elif setup.config.side_effect_policy == SideEffectPolicy.DENY:
        outcome, refusal = _Outcome.REFUSED, f"Refused: {name} acts, and this agent's side-effect policy is deny."
    elif setup.config.side_effect_policy == SideEffectPolicy.CONFIRM:
        outcome, rule, refusal = _by_approval(run, protocol.digest_of([name, digest]), call)
    use = ToolUse.objects.create(run=run, tool=name, arguments=call["input"], outcome=outcome, rule=rule)
    events.steps_added(run)
    return Ruling(use, refusal)


def _shown(name: str, arguments: dict[str, Any], masker: Masker) -> dict[str, Any]:
    shown = map_strings(arguments, lambda text: masker.mask(_storable(text)))
    return as_json(protocol.ToolCall(id="call", title=name, action="mcp", input=shown))


def _kept(result: str) -> str:
    return shorten(_storable(result), MAX_RESULT)


def _storable(text: str) -> str:
    return text.replace("\0", "\\0").encode(errors="replace").decode()


def _by_approval(run: Run, key: str, call: dict[str, Any]) -> tuple[ToolUse.Outcome, str, str]:
    approval = run.approvals.filter(kind=Approval.Kind.CALL, key=key, closed=False).first()
    if approval and approval.decided_by and approval.allowed:
        run.approvals.filter(pk=approval.pk).update(closed=True)
        return _Outcome.SENT, f"{approval.decided_by.name} allowed it", ""
    if approval and approval.decided_by:
        return (
            _Outcome.REFUSED,
            f"{approval.decided_by.name} refused it",
            "A person refused this call. Go on without it.",
        )
    if approval is None:
        if run.approvals.undecided().count() >= MAX_OPEN_APPROVALS:
            return _Outcome.REFUSED, "Too many calls wait", "Refused: too many calls wait for a person. End your turn."
        Approval.objects.create(run=run, kind=Approval.Kind.CALL, key=key, call=call)
        follow_waits(run)
    return _Outcome.HELD, "The policy is confirm", _HELD


def end_call(uses: QuerySet[ToolUse], *, failed: bool, result: str) -> None:
    """`result` comes masked."""
    for use in uses.filter(outcome=_Outcome.SENT).select_related("run"):
        use.outcome, use.result = _Outcome.FAILED if failed else _Outcome.SUCCEEDED, _kept(result)
        use.links = list(dict.fromkeys(link.rstrip(".,;:") for link in _LINK.findall(_storable(result))))[:MAX_LINKS]
        use.save(update_fields=["outcome", "result", "links"])
        events.steps_added(use.run)


def note_listed_tools(by: RunPrincipal, server: str, tools: list[str]) -> None:
    names = {name for name in tools[:MAX_LISTED] if len(name) <= 200 and name.isascii() and name.isprintable()}
    with writing(by.workspace_id):
        agent = Agent.objects.get(pk=by.actor.pk)
        current = {known.name for known in agent.accepted_version.config.mcp_servers}
        listed = agent.listed_tools | {server: sorted(names | set(agent.listed_tools.get(server, [])))[:MAX_LISTED]}
        Agent.objects.filter(pk=agent.pk).update(listed_tools={name: listed[name] for name in listed.keys() & current})


def note_unreachable(by: RunPrincipal, server: str, problem: str) -> None:
    """Tools go on without such a server in silence."""
    told = {"arguments": {}, "outcome": _Outcome.FAILED, "rule": "Listing its tools", "result": problem}
    with writing(by.workspace_id):
        ToolUse.objects.get_or_create(run=by.run, tool=server, defaults=told)
        events.steps_added(by.run)
