"""What the engine reads of a team run, to tell whether a step is due and to take it."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from runs.models import Act, TeamRun, Turn
from runs.models.runs import PROMPTS
from runs.models.teams import TeamRunQuerySet, unsettled
from runs.states import RunStatus
from workspace.precompiled import precompiled

OVER = (RunStatus.SUCCEEDED, RunStatus.FAILED, RunStatus.CANCELLED)  # an interrupted run waits for a person
_ORPHANED = Q(caller__run__status__in=OVER) & ~Q(run__status__in=OVER)


def _at_rest() -> Q:
    return (Q(run__status__in=OVER) | Q(run__status=RunStatus.WAITING, run__awaits_team=True)) & ~unsettled()


def due_for_a_step() -> TeamRunQuerySet:
    turns = Turn.objects.open().filter(team_run=OuterRef("pk"))
    return TeamRun.objects.unfinished().filter(~Exists(turns.exclude(_at_rest())) | Exists(turns.filter(_ORPHANED)))


@precompiled
def workspace_if_due(team_run_id: UUID) -> QuerySet[TeamRun, UUID]:
    return due_for_a_step().filter(pk=team_run_id).values_list("workspace", flat=True)


@precompiled
def orphans_of(team_run_id: UUID) -> QuerySet[Turn, UUID]:
    return Turn.objects.open().filter(_ORPHANED, team_run=team_run_id).values_list("run", flat=True)


@precompiled
def if_at_rest(team_run_id: UUID) -> QuerySet[TeamRun]:
    """Once no orphan is left."""
    related = due_for_a_step().select_related("team__actor", "person__actor", "person__user", "issue")
    return related.defer("stored_plan", "team__stored_rules", "team__scenarios").filter(pk=team_run_id)


@precompiled
def open_turns(team_run_id: UUID) -> QuerySet[Turn]:
    related = Turn.objects.open().filter(team_run=team_run_id).select_related("run__agent__runtime", "caller__run")
    return related.defer(*(f"{run}__{text}" for run in ("run", "caller__run") for text in PROMPTS))


@precompiled
def _acts_of(team_run_id: UUID) -> QuerySet[Act]:
    related = Act.objects.filter(team_run=team_run_id).select_related("turn__run")
    return related.only(*(field.name for field in Act._meta.fields), "turn__number", "turn__run__untrusted")


def acts_waiting_in(team_run: TeamRun) -> list[Act]:
    """In the order in which they take effect: by turn, and then as it asked."""
    return sorted(_acts_of(team_run.pk), key=lambda act: (act.round, act.turn.number if act.turn else 0, act.place))


@precompiled
def last_turn_of(team_run_id: UUID, agent_id: UUID) -> QuerySet[Turn]:
    return Turn.objects.filter(team_run=team_run_id, agent=agent_id, caller=None).reverse()[:1]


@precompiled
def any_unreported(team_run_id: UUID) -> QuerySet[Turn, UUID]:
    return Turn.objects.filter(team_run=team_run_id, unreported=True).values_list("pk", flat=True)[:1]
