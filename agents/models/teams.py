from functools import cached_property
from typing import Self

from django.db import models
from django.db.models import Q

from agents.models.agents import Agent
from agents.models.teammates import Teammate
from agents.teams.plan import Plan, PlannedSeat
from agents.teams.rules import Rules
from workspace.models import Actor, Member, Workspace
from workspace.models.base import OrderedJSONField, Record
from workspace.principal import Principal


class TeamQuerySet(models.QuerySet["Team"]):
    def visible_to(self, principal: Principal) -> Self:
        """To whoever can see its leader, and to its owner and the people in it."""
        member = principal.member
        sees_leader = Q(leader__in=Agent.objects.visible_to(principal).values("pk"))
        is_in_it = Q(pk__in=Seat.objects.filter(actor=member.pk).values("team"))
        return self.filter(sees_leader | is_in_it | Q(owner=member), workspace=principal.workspace_id)

    def changeable_by(self, principal: Principal) -> Self:
        if not principal.is_person:
            return self.none()
        visible = self.visible_to(principal)
        return visible if principal.member.is_admin else visible.filter(owner=principal.member)

    def active(self) -> Self:
        return self.filter(archived_at=None)


class Team(Teammate):
    """It gives no rights: each member's own Access says who may run it."""

    actor = models.OneToOneField(Actor, models.CASCADE, primary_key=True, related_name="team")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.PROTECT, related_name="teams")
    leader = models.ForeignKey(Agent, models.RESTRICT, related_name="+")  # it has a seat too
    description = models.TextField(blank=True)  # for people; it enters no prompt
    stored_rules = OrderedJSONField(default=dict)  # which name agents by id
    scenarios = OrderedJSONField(default=list)  # as its manifest gave them
    writers = models.JSONField(default=list)  # ids of all who wrote what its agents read

    objects = TeamQuerySet.as_manager()

    @cached_property
    def rules(self) -> Rules:
        return Rules.model_validate(self.stored_rules)

    def plan(self) -> Plan:
        current = self.seats.select_related("actor").filter(actor__member__removed_at=None)
        seats = [
            PlannedSeat(actor=who.pk, slug=who.slug, name=who.name, role=role, is_person=not who.is_agent)
            for who, role in ((seat.actor, seat.role) for seat in current)
        ]
        return Plan(leader=self.leader_id, seats=seats, rules=self.rules, writers=self.writers)


class Seat(Record):
    """An agent's or a person's place in a team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="seats")
    actor = models.ForeignKey(Actor, models.CASCADE, related_name="seats")
    role = models.CharField(max_length=500, blank=True)
    position = models.PositiveIntegerField()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["team", "actor"], name="one_seat_in_a_team")]
