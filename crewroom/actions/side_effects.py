"""The one place that every call of an agent's tools passes: Crewroom's own, the catalogue's, and its MCP servers'."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from django.db.models import QuerySet
from pydantic import JsonValue

from agents import checks
from agents.attestation import attested_in, documents_in
from agents.config import AgentConfig, SideEffectPolicy
from agents.contract import TRACKER_TOOLS
from agents.models import Agent
from agents.policy import Passage, Verdict
from agents.setup import Setup
from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.policies import policies_over, verdict_on
from crewroom.actions.taint import distrust
from crewroom.actions.waits import follow_late_reply, follow_waits
from crewroom.actions.writing import acting, writing
from crewroom.masking import MASK, Masker, map_strings
from runs import repeats
from runs.models import Approval, Run, ToolUse
from runs.models.events import as_json
from runs.models.runs import PROMPTS
from runs.principal import RunPrincipal
from workspace.errors import Denied, Forbidden, NotFound, Problem, TooLarge
from workspace.text import shorten

MAX_ARGUMENTS = 200_000  # characters of JSON, all of which a person must be able to read
MAX_OPEN_APPROVALS = 20
TOO_MANY_WAIT = f"Refused: too many calls wait for a person, {MAX_OPEN_APPROVALS} already. End your turn."
MAX_RESULT = 4_000  # characters kept
MAX_LISTED = 1_000
MAX_LINKS = 300
MAX_JUDGED = 100  # parts of one result, for attests_when
_LINK = re.compile(r"https?://(?:[^\s\"\\<>()\[\]]|\([^\s\"\\<>()]{0,200}\)){1,1000}")
_HELD = (
    "This call is not made yet: a person has to allow it. Don't repeat it or try another way. Finish whatever else you "
    "can and end your turn. You will be told their decision, and can then make the call."
)
_STAYS_WITHIN = "It stays within the tracker"
_Outcome = ToolUse.Outcome

call_key = ContextVar("call_key", default="")  # set by an executor that will look for the call's record after a crash


@dataclass(frozen=True)
class Ruling:
    use: ToolUse
    refusal: str  # for the agent; empty if the call may go
    attests: bool = False  # so `end_call` needs its whole result


@dataclass
class OwnCall:
    by: RunPrincipal  # to act as, so that the act and its record are one transaction
    result: JsonValue = None


def rule_on_call(by: RunPrincipal, *, server: str, tool: str, arguments: dict[str, Any], digest: str) -> Ruling:
    """Of an MCP tool. By the version accepted now, so that tightening a policy binds the runs under way."""
    run, setup = _as_accepted(by)
    name, contract = f"{server}.{tool}", setup.config.tool_contracts.get(f"{server}.{tool}")
    has_it = setup.config.has_mcp_tool(server, tool) and (not run.is_trial or run.config.has_mcp_tool(server, tool))
    if not (has_it and len(name) <= 261 and name.isprintable()):
        raise NotFound("This agent has no such MCP tool.")
    reads, taints = (contract.effect == "read", contract.taints) if contract else (False, True)
    return _rule(by, run, setup, name, arguments, digest, reads=reads, taints=taints)


def rule_on_source(by: RunPrincipal, name: str, arguments: dict[str, Any], *, reads: bool) -> Ruling:
    """Of a catalogue's tool that reaches outside. What it returns is not to be trusted."""
    run, setup = _as_accepted(by)
    if name not in (run.config if run.is_trial else setup.config).tools:
        raise NotFound(f"This agent no longer has {name}.")
    return _rule(by, run, setup, name, arguments, protocol.digest_of(arguments), reads=reads, taints=True)


@contextmanager
def own_call(
    by: RunPrincipal, name: str, arguments: dict[str, Any], *, acts: bool, fault: Problem | None = None
) -> Iterator[OwnCall]:
    """Around a tool that stays within Crewroom. Raises its refusal, or else the `fault` found in its arguments."""
    run, setup = _as_accepted(by)
    masker, verdict = Masker(setup.secrets.all()), verdict_on(run, name, arguments)
    use = _new_use(run, name, _shown(name, arguments, masker), verdict, acts=acts)
    if fault and run.agent.accepted_version.config.passage_of(name) != Passage.NEVER:
        verdict = Verdict(allowed=True)  # the fault says more than a condition that couldn't read the arguments
    if not verdict.allowed:
        _save(use)
        raise Forbidden(verdict.refusal_of(name))
    if acts and run.team_run_id and name in TRACKER_TOOLS and (refusal := repeats.refusal_to_repeat(use)):
        use.rule = repeats.RULE
        _save(use)
        raise Forbidden(refusal)
    use.outcome, use.rule, use.result = _Outcome.SUCCEEDED, use.rule if verdict.rule else _STAYS_WITHIN, ""
    by.run.untrusted |= run.untrusted
    call = OwnCall(replace(by, record_call=cache(partial(_save, use))))
    try:
        if fault:
            raise fault
        yield call
    except Exception as error:
        if not ToolUse.objects.filter(pk=use.pk).exists():  # or else its act was committed, and stands
            said = error.message if isinstance(error, Problem) else "It could not be done."
            use.outcome, use.result = _Outcome.FAILED, _kept(masker.mask(said))
            if isinstance(error, Denied):
                use.outcome, use.rule = _Outcome.REFUSED, f"The policy is {SideEffectPolicy.DENY}"
            _save(use)
        raise
    use.result = "" if call.result is None else _kept(masker.mask(json.dumps(call.result, ensure_ascii=False)))
    _save(use)


def unlisted_of(by: RunPrincipal, names: Iterable[str]) -> set[str]:
    """The tools that its policy refuses whatever the arguments. A call of one is still ruled on."""
    policies = policies_over(by.run)
    return {name for name in names if any(policy.passage_of(name) == Passage.NEVER for policy in policies)}


def _as_accepted(by: RunPrincipal) -> tuple[Run, Setup]:
    run = Run.objects.select_related("agent__accepted").defer(*PROMPTS).get(pk=by.run.pk)
    return run, run.agent.accepted_version.unseal()


def _rule(
    by: RunPrincipal,
    run: Run,
    setup: Setup,
    name: str,
    arguments: dict[str, Any],
    digest: str,
    *,
    reads: bool,
    taints: bool,
) -> Ruling:
    """The arguments were chosen before `run` was read, so nothing that it reads from now on can have swayed them."""
    if len(json.dumps(arguments, ensure_ascii=False)) > MAX_ARGUMENTS:
        raise TooLarge(f"A call's arguments can be at most {MAX_ARGUMENTS:,} characters.")
    call, verdict = _shown(name, arguments, Masker(setup.secrets.all())), verdict_on(run, name, arguments)
    use = _new_use(run, name, call, verdict, acts=not reads)
    with acting(by, on_own_run=True):
        if verdict.allowed and not reads and (refusal := repeats.refusal_to_repeat(use)):
            use.rule = repeats.RULE
        elif verdict.allowed:
            use.outcome, rule, refusal = _as_side_effect(run, setup.config, name, digest, call, reads=reads)
            use.rule = f"{shorten(verdict.rule, 90)}. {rule}" if verdict.rule and not refusal else rule
        else:
            refusal = verdict.refusal_of(name)
        _save(use)
        if taints and not refusal:
            distrust(run, f"the result of {name}")
    contract = setup.config.tool_contracts.get(name)
    return Ruling(use, refusal, attests=bool(contract and contract.attests))


def _as_side_effect(
    run: Run, config: AgentConfig, name: str, digest: str, call: dict[str, Any], *, reads: bool
) -> tuple[ToolUse.Outcome, str, str]:
    """The outcome, its rule, and any refusal for the agent."""
    rule = f"The policy is {config.side_effect_policy}"
    if reads:
        return _Outcome.SENT, "It is marked as reading", ""
    if run.is_trial:
        return _Outcome.REFUSED, "It is a trial", f"Refused: {name} acts, and this run is a trial."
    if config.side_effect_policy == SideEffectPolicy.DENY:
        return _Outcome.REFUSED, rule, f"Refused: {name} acts, and this agent's side-effect policy is deny."
    if config.side_effect_policy == SideEffectPolicy.CONFIRM:
        return _by_approval(run, protocol.digest_of([name, digest]), call)
    return _Outcome.SENT, rule, ""


def _new_use(run: Run, name: str, call: dict[str, Any], verdict: Verdict, *, acts: bool) -> ToolUse:
    """Unsaved, and refused until it is let through."""
    return ToolUse(
        run=run,
        tool=name,
        arguments=call["input"],
        outcome=_Outcome.REFUSED,
        rule=shorten(verdict.rule, 200),
        result="" if verdict.allowed or not verdict.reason else _kept(verdict.refusal_of(name)),
        acts=acts,
        key=call_key.get(),
        untrusted=run.untrusted,
    )


def _save(use: ToolUse) -> None:
    use.save()
    events.steps_added(use.run)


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
            return _Outcome.REFUSED, "Too many calls wait", TOO_MANY_WAIT
        Approval.objects.create(run=run, kind=Approval.Kind.CALL, key=key, call=call)
        follow_waits(run)
    return _Outcome.HELD, "The policy is confirm", _HELD


def end_call(uses: QuerySet[ToolUse], *, failed: bool, result: str, whole: protocol.Returned | None = None) -> None:
    """Both come masked. `whole` is needed where `result` is clipped, or is not the tool's own JSON."""
    for use in uses.filter(outcome=_Outcome.SENT).select_related("run__agent__accepted"):
        use.outcome, use.result = _Outcome.FAILED if failed else _Outcome.SUCCEEDED, _kept(result)
        use.links = list(dict.fromkeys(link.rstrip(".,;:") for link in _LINK.findall(_storable(result))))[:MAX_LINKS]
        use.attested = {} if failed else _attested_by(use, whole or protocol.Returned(texts=[_storable(result)]))
        ended = {name: getattr(use, name) for name in ("outcome", "result", "links", "attested")}
        may_be_awaited = use.acts and use.run.team_run_id
        with writing(use.run.workspace_id) if may_be_awaited else nullcontext():
            if ToolUse.objects.filter(pk=use.pk, outcome=_Outcome.SENT).update(**ended) and may_be_awaited:
                follow_late_reply(use.run_id)
        events.steps_added(use.run)


def end_without_reply(uses: QuerySet[ToolUse], problem: str) -> None:
    """It was sent. A read has simply failed, but a call that acts stays open, since it may have."""
    end_call(uses.filter(acts=False), failed=True, result=problem)
    for use in uses.filter(outcome=_Outcome.SENT).select_related("run"):
        uses.filter(pk=use.pk).update(result=_kept(problem))
        events.steps_added(use.run)


def _attested_by(use: ToolUse, whole: protocol.Returned) -> dict[str, list[str]]:
    contract = use.run.agent.accepted_version.config.tool_contracts.get(use.tool)
    if not (contract and contract.attests):
        return {}
    documents = documents_in(whole.structured, whole.texts)
    if contract.attests_when:
        facts = ({"result": document, "args": use.arguments} for document in documents[:MAX_JUDGED])
        documents = [given["result"] for given in facts if checks.outcomes([contract.attests_when], given) == [True]]
    return attested_in(documents, contract.attests, mask=MASK)


def note_listed_tools(by: RunPrincipal, server: str, tools: list[str]) -> set[str]:
    """Returns those that the agent is not to be shown."""
    names = {name for name in tools[:MAX_LISTED] if len(name) <= 200 and name.isascii() and name.isprintable()}
    with writing(by.workspace_id):
        agent = Agent.objects.get(pk=by.actor.pk)
        current = {known.name for known in agent.accepted_version.config.mcp_servers}
        listed = agent.listed_tools | {server: sorted(names | set(agent.listed_tools.get(server, [])))[:MAX_LISTED]}
        Agent.objects.filter(pk=agent.pk).update(listed_tools={name: listed[name] for name in listed.keys() & current})
    return {name.partition(".")[2] for name in unlisted_of(by, [f"{server}.{tool}" for tool in tools])}


def note_unreachable(by: RunPrincipal, server: str, problem: str) -> None:
    """Tools go on without such a server in silence."""
    told = {"arguments": {}, "outcome": _Outcome.FAILED, "rule": "Listing its tools", "result": problem}
    with writing(by.workspace_id):
        ToolUse.objects.get_or_create(run=by.run, tool=server, defaults=told)
        events.steps_added(by.run)
