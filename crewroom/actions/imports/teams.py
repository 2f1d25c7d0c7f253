"""An export's teams."""

from uuid import UUID

from agents.models import Seat, Team
from agents.teams.forms import TeamChanges
from agents.teams.rules import Rules
from agents.teams.scenarios import with_slugs
from agents.teams.structure import structure_faults
from crewroom.actions.imports.target import Skip, Target, built
from crewroom.integrations.records.teams import Seated, SeatRecord, TeamRecord
from crewroom.integrations.staging import Staged
from workspace.errors import Invalid
from workspace.inputs import parse
from workspace.models import Actor
from workspace.models.issues import IMPORTED
from workspace.slugs import free_slug


def write_teams(target: Target, batch: list[Staged[TeamRecord]]) -> None:
    new = target.absent(Actor, batch)

    def create(pk: UUID, record: TeamRecord) -> None:
        leader, seats, rules = seating_of(target, record)
        try:
            scenarios = parse(TeamChanges, {"scenarios": record.scenarios}).scenarios
        except Invalid as invalid:
            raise Skip(invalid.message) from None
        slug, owner = (
            free_slug(target.workspace.pk, record.slug or record.name),
            target.of_kind(Actor.Kind.PERSON, record.owner),
        )
        actor = Actor.objects.create(
            pk=pk, workspace=target.workspace, kind=Actor.Kind.TEAM, name=record.name, slug=slug, avatar=record.avatar
        )
        slugs = {seat.slug: who.slug for who, seat in seats.items() if who.is_agent}
        team = Team.objects.create(
            actor=actor,
            workspace=target.workspace,
            owner_id=owner or target.by.member.pk,
            leader_id=leader,
            stored_rules=rules.model_dump(mode="json"),
            scenarios=[with_slugs(one.as_written(), slugs) for one in scenarios],
            writers=[IMPORTED],
            **record.model_dump(include={"description", "created_at", "archived_at"}),
        )
        here = [who for who in seats if who.kind != Actor.Kind.IMPORTED]
        Seat.objects.bulk_create(
            Seat(team=team, actor=who, role=seats[who].role, position=n) for n, who in enumerate(here)
        )
        notes = [f"{who.name} isn't a member, so is left out of {record.name}." for who in seats if who not in here]
        new[pk].note = " ".join(notes if owner else [*notes, f"{record.name}'s owner isn't a member, so it is yours."])

    built(new, create)


def seating_of(target: Target, record: Seated) -> tuple[UUID, dict[Actor, SeatRecord], Rules]:
    """The leader, the members, and rules that name agents by their ids here."""
    seats = {who: seat for seat in record.seats if (who := target.find(seat.actor)) and not who.is_team}
    if len(seats) < len(record.seats):
        raise Skip("One of its members isn't in the file, or is in the team twice.")
    leader = target.of_kind(Actor.Kind.AGENT, record.leader)
    if leader is None or leader not in {who.pk for who in seats}:
        raise Skip("Its leader isn't one of its agents.")
    ids = {seat.slug: str(who.pk) for who, seat in seats.items() if who.is_agent}
    for path, why in structure_faults(record.rules, ids):
        raise Skip(f"{'.'.join(map(str, path))}: {why}")
    return leader, seats, record.rules.renamed(ids.__getitem__)
