from collections.abc import Iterable
from typing import Self
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import path
from pydantic import BaseModel, JsonValue
from rest_framework.request import Request
from rest_framework.response import Response

from agents.availability import Availability
from agents.config import Slug
from agents.directory import actors_visible_to
from agents.models import Team
from agents.models.teams import TeamQuerySet
from agents.teams.forms import NewTeam, TeamChanges
from agents.teams.rules import Rules
from crewroom.actions.teams import changes
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import Endpoint, lists, reply
from runs.states import Workload
from runs.teams.lineup import Lineup, Place, lineups_of
from workspace.inputs import Input


class TeamFilters(Input):
    archived: bool = False
    slug: Slug = ""
    member: UUID | None = None


class SeatShape(BaseModel, defer_build=True):
    member: UUID
    kind: str
    name: str
    slug: str
    role: str
    availability: Availability | None
    workload: Workload | None
    warnings: list[str]

    @classmethod
    def of(cls, place: Place) -> Self:
        actor = place.actor
        return cls(
            member=actor.pk,
            kind=actor.kind,
            name=actor.name,
            slug=actor.slug,
            role=place.role,
            availability=place.agent.availability if place.agent else None,
            workload=place.workload,
            warnings=place.warnings,
        )


class TeamShape(Rules):
    """Its rules name agents by slug. Those that are hidden from the reader are left out, even the leader."""

    id: UUID
    name: str
    slug: str
    avatar: str
    description: str
    owner: UUID
    leader: UUID | None
    members: list[SeatShape]
    scenarios: list[dict[str, JsonValue]]
    availability: Availability | None
    workload: Workload
    archived: bool

    @classmethod
    def of(cls, lineup: Lineup) -> "TeamShape":
        team = lineup.team
        return cls.model_construct(
            **dict(lineup.seen.rules),
            id=team.pk,
            name=team.name,
            slug=team.slug,
            avatar=team.actor.avatar,
            description=team.description,
            owner=team.owner_id,
            leader=lineup.leader.pk if lineup.leader else None,
            members=[SeatShape.of(place) for place in lineup.places],
            scenarios=lineup.seen.scenarios,
            availability=lineup.availability,
            workload=lineup.workload,
            archived=team.archived,
        )


acts_on_team = extend_schema(request=None, responses=TeamShape)


class TeamEndpoint(Endpoint):
    def teams(self) -> TeamQuerySet:
        return Team.objects.visible_to(self.by).select_related("actor")

    def team(self, id: UUID) -> Team:
        return get_object_or_404(self.teams(), pk=id)

    def shapes(self, teams: Iterable[Team]) -> list[TeamShape]:
        return [TeamShape.of(lineup) for lineup in lineups_of(self.by, teams)]

    def show(self, team: Team, status: int = 200) -> Response:
        return reply(self.shapes([team])[0], status)


class Teams(TeamEndpoint):
    @lists(TeamShape, TeamFilters)
    def get(self, request: Request) -> Response:
        filters = self.query(TeamFilters)
        teams = self.teams().filter(archived_at__isnull=not filters.archived)
        teams = teams.filter(actor__slug=filters.slug) if filters.slug else teams
        if filters.member:
            teams = teams.filter(seats__actor__in=actors_visible_to(self.by).filter(pk=filters.member))
        return self.page(teams, "created_at", self.shapes)

    @extend_schema(request=NewTeam, responses={201: TeamShape})
    def post(self, request: Request) -> Response:
        return self.show(changes.create_team(by=self.by, new=self.body(NewTeam)), 201)


class OneTeam(TeamEndpoint):
    @extend_schema(responses=TeamShape)
    def get(self, request: Request, id: UUID) -> Response:
        return self.show(self.team(id))

    @extend_schema(request=TeamChanges, responses=TeamShape)
    def patch(self, request: Request, id: UUID) -> Response:
        return self.show(changes.update_team(by=self.by, team=self.team(id), changes=self.body(TeamChanges)))


class Archive(TeamEndpoint):
    @acts_on_team
    def post(self, request: Request, id: UUID) -> Response:
        return self.show(changes.archive_team(by=self.by, team=self.team(id)))


class Restore(TeamEndpoint):
    @acts_on_team
    def post(self, request: Request, id: UUID) -> Response:
        """If its owner has left the workspace, it becomes the caller's."""
        return self.show(changes.restore_team(by=self.by, team=self.team(id)))


routes = [
    path("teams", Teams.as_view()),
    path("teams/<uuid:id>", OneTeam.as_view()),
    path("teams/<uuid:id>/archive", Archive.as_view()),
    path("teams/<uuid:id>/restore", Restore.as_view()),
]
