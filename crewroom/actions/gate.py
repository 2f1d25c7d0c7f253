"""The one gate. Every way to ask for a run passes it, and so does the composer's preview. It writes nothing."""

from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.models import Agent, Team
from crewroom.actions.contracts import what_tools_lack
from runs.budgets import budget_refusal
from runs.models import Chain, Question, Run
from runs.models.chains import MAX_HOPS, MAX_RUNS
from runs.models.runs import JOINABLE, UNCLAIMED
from runs.principal import AutomationPrincipal, RunPrincipal, TeamPrincipal
from runs.states import RefusalCode, TriggerKind
from runs.triggers import Outcome, Trigger
from workspace.models import Issue, Member, User
from workspace.precompiled import prepared
from workspace.principal import Principal
from workspace.scopes import Scope

ASK_A_HIDDEN_OWNER = "Ask its owner for access; an admin can tell you who that is."


@dataclass(frozen=True)
class Origin:
    """Where in a chain an act stands. A person's act begins a chain, which is saved with its first run."""

    by: Principal
    chain: Chain
    hop: int

    @classmethod
    def of(cls, by: Principal) -> "Origin":
        if isinstance(by, RunPrincipal):
            return cls(by, Chain.objects.get(pk=by.run.chain_id), by.run.hop + 1)
        if isinstance(by, AutomationPrincipal):
            return cls(by, Chain.objects.get(pk=by.chain_id), by.hop)
        if isinstance(by, TeamPrincipal):
            return cls(by, by.opening.chain, by.opening.hop)
        return cls(by, Chain(person=by.member), 0)

    @property
    def counts_in_chain(self) -> bool:
        """A team's run counts once, and its members' turns against its own limits."""
        return not isinstance(self.by, TeamPrincipal)


def admit(trigger: Trigger, origin: Origin) -> Outcome:
    """A refusal; or the queued run to join; or, with neither, leave to make a run."""
    outcome = _admit(trigger, origin)
    return replace(outcome, team=trigger.team) if trigger.team else outcome


def _admit(trigger: Trigger, origin: Origin) -> Outcome:
    agent, person = trigger.agent, origin.by.member
    if refused := refusal_in_chain(agent, person, origin.chain, trigger.team):
        return refused
    if Scope.RUN not in origin.by.scopes:
        reason = f"{(trigger.team or agent).name} wasn't started: the API token lacks the scope {Scope.RUN}."
        return Outcome(agent, refusal=RefusalCode.NO_SCOPE, reason=reason)
    if agent.is_helper and trigger.kind != TriggerKind.BUILD:
        return Outcome(agent, refusal=RefusalCode.NO_ACCESS, reason=f"{agent.name} only drafts agents.")
    if _wakes_itself(trigger, origin.by):
        return Outcome(agent, refusal=RefusalCode.SELF, reason=f"{(trigger.team or agent).name} can't start itself.")
    if origin.hop > MAX_HOPS:
        reason = f"Agents have handed this on {MAX_HOPS} times in a row, so it was paused for a person to look."
        return Outcome(agent, refusal=RefusalCode.CHAIN_LIMIT, reason=reason)
    if origin.by.is_person and (asking := _run_that_asked(trigger, person)):
        return Outcome(asking.agent, run=asking, joined=True, answers=True)
    if reason := budget_refusal(agent):
        return Outcome(agent, refusal=RefusalCode.BUDGET, reason=reason)
    if lacking := what_tools_lack(agent, trigger.trial.config if trigger.trial else None):
        return Outcome(agent, refusal=RefusalCode.TOOL_NOT_READY, reason=f"{agent.name} can't run yet. {lacking}")
    if not origin.counts_in_chain:
        return Outcome(agent)
    queued = _run_to_join(trigger, person)
    if origin.chain.run_count >= MAX_RUNS and not (queued and queued.chain_id == origin.chain.pk):
        reason = f"One request has led to {MAX_RUNS} runs, so it was paused for a person to look."
        return Outcome(agent, refusal=RefusalCode.CHAIN_LIMIT, reason=reason)
    return Outcome(agent, run=queued, joined=queued is not None)


def refusal_to_run(agent: Agent, person: Member, team: Team | None = None) -> Outcome | None:
    """Asked when a run is requested, and again when it starts. As the `team`'s leader, a hidden agent isn't named."""
    if not _if_directed_by(agent.pk, person.workspace_id, person.user_id):
        whose = f"The Access of {team.name}'s leader" if team else f"{agent.name}'s Access"
        reason = f"{whose} doesn't include {person.actor.name}. {_whom_to_ask(agent, person)}"
        return Outcome(agent, refusal=RefusalCode.NO_ACCESS, reason=reason)
    if team and team.archived:
        what = team.name
    elif agent.archived:
        what = f"{team.name}'s leader, {agent.name}," if team else agent.name
    else:
        return None
    reason = f"{what} is archived. Its owner or an admin can restore it."
    return Outcome(agent, refusal=RefusalCode.ARCHIVED, reason=reason)


def _whom_to_ask(agent: Agent, person: Member) -> str:
    """Who owns an agent is told only to those who can see it."""
    seen = Agent.objects.visible_to(Principal.of(person)).filter(pk=agent.pk)
    if (found := seen.values_list("owner__actor__name", "owner__removed_at").first()) is None:
        return ASK_A_HIDDEN_OWNER
    owner, removed_at = found
    return "Its owner has left. An admin can adopt it." if removed_at else f"Ask {owner}, who owns it."


@prepared
def _if_directed_by(agent_id: UUID, workspace_id: UUID, user_id: int) -> QuerySet[Agent, UUID]:
    person = Member(workspace_id=workspace_id, user=User(pk=user_id))
    return Agent.objects.directed_by(person).filter(pk=agent_id).values_list("pk", flat=True)


def refusal_in_chain(agent: Agent, person: Member, chain: Chain, team: Team | None = None) -> Outcome | None:
    """An automation runs as its creator, in a chain that someone else may have begun. Both need Access."""
    refused = refusal_to_run(agent, person, team)
    return refused if refused or chain.person_id == person.pk else refusal_to_run(agent, chain.person, team)


def is_blocked(issue: Issue | None) -> bool:
    return issue is not None and Issue.objects.filter(blocks=issue).open().exists()


def _run_that_asked(trigger: Trigger, person: Member) -> Run | None:
    """Whatever its own person next tells the agent is the answer. Anyone else answers in the question's thread."""
    if not (trigger.comment or trigger.message):
        return None
    if not _any_unanswered():
        return None
    asker = Q(run__agent=trigger.agent)
    if trigger.team:
        asker = Q(run__team_run__team=trigger.team) & (asker | Q(run__person=person))
    questions = Question.objects.unanswered().filter(asker, run__issue=trigger.issue, run__chat=trigger.chat)
    replied_to = trigger.comment.parent_id if trigger.comment else None  # several members may be asking
    for question in sorted(questions.select_related("run", "comment"), key=lambda one: one.comment_id != replied_to):
        in_thread = question.comment and trigger.comment and trigger.comment.root_id == question.comment.thread_id
        if in_thread or question.run.person_id == person.pk:
            return question.run
    return None


def _run_to_join(trigger: Trigger, person: Member) -> Run | None:
    """On a blocked issue, an assignment mustn't slip into a run that starts now, nor a question into one that waits."""
    if trigger.issue and trigger.issue.pk is None:
        return None  # a draft's preview
    if not (trigger.issue or trigger.chat):
        return None  # each input has a run of its own
    if trigger.issue and not _any_queued_on(trigger.issue.pk):
        return None
    alike = UNCLAIMED & Q(team_run__team=trigger.team, turn__number=1) if trigger.team else JOINABLE
    joinable = Run.objects.filter(alike, agent=trigger.agent, person=person, issue=trigger.issue, chat=trigger.chat)
    queued = sorted(joinable, key=lambda run: run.trigger != TriggerKind.ASSIGNMENT)
    if queued and trigger.kind != TriggerKind.COMMENT and is_blocked(trigger.issue):
        waits = trigger.kind == TriggerKind.ASSIGNMENT
        queued = [run for run in queued if (run.trigger == TriggerKind.ASSIGNMENT) == waits]
    return queued[0] if queued else None


def _wakes_itself(trigger: Trigger, by: Principal) -> bool:
    """An agent may take on another issue, within the chain's limits. Its comments and its own issue never wake it."""
    if not isinstance(by, RunPrincipal):
        return False
    is_its_team = trigger.team and by.run.team_run and by.run.team_run.team_id == trigger.team.pk
    is_itself = is_its_team or by.run.agent_id == trigger.agent.pk
    return bool(is_itself) and (trigger.comment is not None or by.run.issue == trigger.issue)


@prepared
def _any_unanswered() -> QuerySet[Question, UUID]:
    return Question.objects.filter(answered_at=None).values_list("pk", flat=True)[:1]


@prepared
def _any_queued_on(issue_id: int) -> QuerySet[Run, UUID]:
    return Run.objects.filter(UNCLAIMED, issue=issue_id).values_list("pk", flat=True)[:1]
