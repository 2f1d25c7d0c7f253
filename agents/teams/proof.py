"""That no acting tool can be reached from untrusted input with nothing in the way. What can't be shown, fails."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from agents.config import AgentConfig, SideEffectPolicy
from agents.policy import KINDS, NO_POLICY, OPEN_PULL_REQUEST, PUSH_BRANCH, Kind, Passage, Policy, Rule
from agents.teams.foresight import Call, attesters_in, foresee, targets_in
from agents.teams.rules import READ_SHARED, Route, Rules
from agents.teams.scenarios import Step

_AGAINST: tuple[Kind, ...] = ("never", "deny")


@dataclass(frozen=True)
class Member:
    slug: str
    config: AgentConfig
    from_catalogue: Mapping[str, str]  # the effect of each such tool that it has
    scripted: Sequence[Step] = ()  # in all scenarios

    @property
    def policy(self) -> Policy:
        return self.config.policy or NO_POLICY

    def has(self, tool: str) -> bool:
        server, _, name = tool.partition(".")
        return tool in self.from_catalogue or self.config.has_mcp_tool(server, name)

    def acts(self, tool: str) -> bool:
        contract = self.config.tool_contracts.get(tool)
        return self.from_catalogue.get(tool, contract.effect if contract else "write") != "read"

    def may_take(self, tool: str, target: str) -> bool:
        """Offline, only the scenarios tell which arguments a tool takes. A rule on one that it ignores is no guard."""
        calls = [step.args for step in self.scripted if step.call == tool]
        name = re.split(r'[."\[\]]+', target)[1]
        return not tool.endswith(".*") and (not calls or any(name in args for args in calls))

    def outside_tools(self) -> list[str]:
        """`server.*` stands for those of a server's tools that the manifest names nowhere."""
        rules = [*self.policy.allow, *self.policy.deny, *self.policy.never]
        named = [*self.config.tool_contracts, *self.config.tools, *(rule.tool for rule in rules)]
        others = [f"{server.name}.*" for server in self.config.mcp_servers]
        return [tool for tool in dict.fromkeys([*named, *others]) if self.has(tool)]

    def ways_to_push(self) -> list[str]:
        """What stops a push stops a pull request too, unless it is only the default, and a rule allows the latter."""
        is_its_own_way = self.policy.default == "deny" and self.policy.rules("allow", OPEN_PULL_REQUEST)
        return [PUSH_BRANCH, OPEN_PULL_REQUEST] if is_its_own_way else [PUSH_BRANCH]


@dataclass(frozen=True)
class Finding:
    agent: str
    tool: str
    guard: str = ""  # what is in the way
    fault: str = ""


def prove(rules: Rules, leader: str, members: list[Member]) -> list[Finding]:
    """`rules` name agents by slug."""
    findings: list[Finding] = []
    for member in members:
        is_never_trusted = member.slug != leader and member.slug in rules.typed_recipients
        for tool in filter(member.acts, [*member.outside_tools(), *member.ways_to_push()]):
            if guard := _guard(member, tool):
                findings.append(Finding(member.slug, tool, guard=guard))
            else:
                fault = _unguarded(member, tool, ways_in(rules, leader, member))
                findings.append(Finding(member.slug, tool, fault=fault))
        findings += _unusable_attesters(member, is_never_trusted)
    return findings


def ways_in(rules: Rules, leader: str, member: Member) -> list[str]:
    """By which the member becomes untrusted, the most direct first."""
    slug, config = member.slug, member.config
    routes: list[tuple[str, Mapping[str, Route]]]
    routes = [("the message", rules.messages), ("the delegation", rules.delegations)]
    ways = [
        f"{kind} {name} from {' or '.join(route.senders)}"
        for kind, declared in routes
        for name, route in declared.items()
        if route.to == slug
    ]
    if slug == leader:
        ways.append("its members' answers, and what strangers wrote on its issue")
    elif slug not in rules.typed_recipients:
        ways.append(f"a hand-off from {leader}")
    may_call = {name for name in rules.delegations if config.passage_of(name) != Passage.NEVER}
    ways += [
        f"the result of {name} from {one.to}"
        for name, one in rules.delegations.items()
        if slug in one.senders and name in may_call
    ]
    if rules.shared and config.passage_of(READ_SHARED) != Passage.NEVER:
        ways.append(f"the shared state ({', '.join(rules.shared)})")
    tainting = [name for name, contract in config.tool_contracts.items() if contract.taints and member.has(name)]
    read = dict.fromkeys([*member.from_catalogue, *tainting, "get_issue", "search_issues"])
    return ways + [f"what {tool} returns" for tool in read if config.passage_of(tool) != Passage.NEVER]


def _guard(member: Member, tool: str) -> str:
    if member.config.passage_of(tool) == Passage.NEVER:
        return "its policy refuses every call"
    if member.config.side_effect_policy == SideEffectPolicy.DENY:
        return "its side-effect policy is deny"
    conditions = [rule.when for kind in KINDS for rule in member.policy.rules(kind, tool)]
    targets = [target for when in conditions for target in targets_in(when) if member.may_take(tool, target)]
    for target in dict.fromkeys(["", *targets]):
        if guard := _sure_refusal(member.policy, tool, Call(None if tool.endswith(".*") else tool, target)):
            return guard
    return "a person must allow each call" if member.config.side_effect_policy == SideEffectPolicy.CONFIRM else ""


def _sure_refusal(policy: Policy, tool: str, call: Call) -> str:
    meets = [(tool, call), *[(PUSH_BRANCH, Call(PUSH_BRANCH))] * (tool == OPEN_PULL_REQUEST)]
    for kind, (name, made) in product(_AGAINST, meets):
        for rule in policy.rules(kind, name):
            if not foresee(rule.when, made).be_false:
                return rule.in_words(kind)
    allowing = policy.rules("allow", tool)
    if policy.default == "deny" and not any(foresee(rule.when, call).be_true for rule in allowing):
        return "; ".join(["default: deny", *(rule.in_words("allow") for rule in allowing)])
    return ""


def _unguarded(member: Member, tool: str, ways: list[str]) -> str:
    server, is_unnamed = tool.partition(".")[0], tool.endswith(".*")
    what = f"any tool of {server} that the file doesn't name" if is_unnamed else tool
    rule = f"never: [{{ tool: {tool}, when: '{_condition_for(member, tool)}' }}]"
    lines = [
        f"{member.slug} can call {what} while untrusted, with no never rule or approval in the way.",
        f"It becomes untrusted by {'; by '.join(ways[:4])}.",
        *(_too_weak(member, tool, one, kind) for kind in _AGAINST for one in member.policy.rules(kind, tool)),
        f"Set side_effect_policy: confirm, or list the tools of {server} that it may call under policy.allow."
        if is_unnamed
        else f"Set side_effect_policy: confirm, or add to its policy: {rule}",
    ]
    return "\n".join(lines)


def _too_weak(member: Member, tool: str, rule: Rule, kind: Kind) -> str:
    targets = targets_in(rule.when)
    if targets and tool.endswith(".*"):
        why = "such a tool's target may be another argument"
    elif targets and not any(member.may_take(tool, target) for target in targets):
        why = f"no scenario's call of {tool} has {targets[0]}, so that doesn't seem to be its target"
    else:
        why = "it can't be shown to refuse every untrusted call on an unattested target, whatever the other arguments"
    return f"“{rule.in_words(kind)}” doesn't count: {why}."


def _condition_for(member: Member, tool: str) -> str:
    for name, contract in member.config.tool_contracts.items():
        if contract.attests and name != tool and tool not in (PUSH_BRANCH, OPEN_PULL_REQUEST):
            return f'untrusted && !attested(args.{contract.attests[0].rpartition(".")[2]}, "{name}")'
    return "untrusted"


def _unusable_attesters(member: Member, is_never_trusted: bool) -> Iterator[Finding]:
    """Such a rule is safe, but the work that it should let through can never be done."""
    rules = [*member.policy.never, *member.policy.deny, *member.policy.allow]
    trust = [True] if is_never_trusted else [True, False]
    for tool in dict.fromkeys(tool for rule in rules for tool in attesters_in(rule.when)):
        if not member.has(tool):
            why = "it lacks that tool. Add it under tools"
        elif all(_sure_refusal(member.policy, tool, Call(tool, untrusted=untrusted)) for untrusted in trust):
            why = f"its policy refuses that tool. Allow {tool}"
        elif member.acts(tool) and member.config.side_effect_policy == SideEffectPolicy.DENY:
            why = "that is taken to act, and its side-effect policy is deny. Mark it with effect: read"
        else:
            continue
        yield Finding(member.slug, tool, fault=f"{member.slug}'s policy asks what {tool} has attested, but {why}.")
