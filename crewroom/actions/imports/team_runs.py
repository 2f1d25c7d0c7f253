"""An export's team runs. Like their members' runs, which are written first, they come as records of the past."""

from uuid import UUID

from agents.teams.plan import Plan, PlannedSeat
from crewroom.actions.imports.target import Skip, Target, built, need
from crewroom.actions.imports.teams import seating_of
from crewroom.integrations.records.teams import EntryRecord, TeamRunRecord
from crewroom.integrations.staging import Staged
from runs.models import Entry, Run, TeamRun, Turn
from runs.states import ENDED, RunStatus
from workspace.models import Actor
from workspace.models.issues import IMPORTED


def write_team_runs(target: Target, batch: list[Staged[TeamRunRecord]]) -> None:
    def create(pk: UUID, record: TeamRunRecord) -> None:
        if not (team := target.of_kind(Actor.Kind.TEAM, record.team)):
            raise Skip("Its team isn't in the file, or was skipped.")
        plan = _plan(target, record)
        turns = _turns(target, pk, record, plan)
        runs = {turn.run.pk: turn.run for turn in turns if turn.run}
        if (opening := turns[0].run) is None or opening.agent_id != plan.leader:
            raise Skip("Its leader's first run isn't in the file.")
        if len(runs) < sum(bool(turn.run) for turn in turns) or {run.issue_id for run in runs.values()} != {
            opening.issue_id
        }:
            raise Skip("Its turns don't each have a run of their own, on one issue.")
        fields = record.model_dump(
            include={"round", "entry_count", "outcome", "reason", "created_at", "ended_at", "erased_at"}
        )
        if not (record.outcome and record.ended_at):
            reason, ended = "It hadn't ended when it was exported.", record.turns[-1].created_at
            fields |= {"outcome": TeamRun.Outcome.STOPPED, "reason": reason, "ended_at": ended}
        TeamRun.objects.create(
            pk=pk,
            workspace=target.workspace,
            team_id=team,
            person_id=opening.person_id,
            issue_id=opening.issue_id,
            stored_plan=plan.model_dump(mode="json"),
            turn_count=len(turns),
            summary=runs.get(target.local(record.summary)) if record.summary else None,
            **fields,
        )
        Turn.objects.bulk_create(turns)
        Run.objects.filter(pk__in=runs).update(team_run=pk)

    built(target.absent(TeamRun, batch), create)


def _plan(target: Target, record: TeamRunRecord) -> Plan:
    leader, seats, rules = seating_of(target, record)
    planned = [
        PlannedSeat(actor=who.pk, slug=seat.slug, name=who.name, role=seat.role, is_person=not who.is_agent)
        for who, seat in seats.items()
    ]
    return Plan(leader=leader, seats=planned, rules=rules, writers=[IMPORTED])


def _turns(target: Target, team_run: UUID, record: TeamRunRecord, plan: Plan) -> list[Turn]:
    """A file's id alone must not put a chat's run, a live one or another team's into this one."""
    free = Run.objects.filter(workspace=target.workspace, chat=None, team_run=None, status__in=ENDED)
    runs = free.only("agent", "person", "issue", "status").in_bulk(
        [target.local(one.run) for one in record.turns if one.run]
    )
    turns: dict[int, Turn] = {}
    for number, one in enumerate(record.turns, 1):
        agent = need(plan.seat_of, target.actor(one.agent), "member").actor
        run = need(runs, target.local(one.run), "member's run") if one.run else None
        if run and run.agent_id != agent:
            raise Skip("One of its turns has another agent's run.")
        has_answered = run and run.status == RunStatus.SUCCEEDED
        turns[number] = Turn(
            team_run_id=team_run,
            number=number,
            agent_id=agent,
            run=run,
            caller=need(turns, one.caller, "caller's turn") if one.caller else None,
            outcome=one.outcome or (Turn.Outcome.SUCCEEDED if has_answered else Turn.Outcome.CANCELLED),
            **one.model_dump(include={"round", "delegation", "calls_in_journal", "created_at"}),
        )
    return list(turns.values())


def write_journals(target: Target, batch: list[Staged[EntryRecord]]) -> None:
    new = target.absent(Entry, batch)
    ended = TeamRun.objects.filter(workspace=target.workspace).exclude(ended_at=None)
    team_runs = ended.in_bulk({target.local(staged.record.team_run) for staged in new.values()})
    turns = Turn.objects.filter(team_run__in=team_runs).values_list("team_run", "number", "pk")
    turn_ids = {(team_run, number): pk for team_run, number, pk in turns}

    def build(pk: UUID, record: EntryRecord) -> Entry:
        team_run = need(team_runs, target.local(record.team_run), "team run")
        if not 1 <= record.number <= team_run.entry_count or record.round > team_run.round:
            raise Skip("It is past the end of its journal.")
        return Entry(
            pk=pk,
            team_run=team_run,
            turn_id=need(turn_ids, (team_run.pk, record.turn), "turn") if record.turn else None,
            agent_id=target.actor_or_none(record.agent),
            recipient_id=target.actor_or_none(record.recipient),
            **record.model_dump(exclude={"id", "team_run", "turn", "agent", "recipient"}),
        )

    Entry.objects.bulk_create(built(new, build), ignore_conflicts=True)
