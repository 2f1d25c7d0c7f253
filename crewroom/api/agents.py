from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from agents.config import AgentChanges, NewAgent, Slug
from agents.models import Agent
from agents.models.agents import AgentQuerySet
from crewroom.actions import agents as actions
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import Endpoint, lists, reply
from crewroom.api.shapes import AgentShape, VersionShape
from workspace.inputs import Input

acts_on_agent = extend_schema(request=None, responses=AgentShape)


class AgentFilters(Input):
    archived: bool = False
    slug: Slug = ""


class AgentEndpoint(Endpoint):
    def agents(self) -> AgentQuerySet:
        return Agent.objects.visible_to(self.by).with_details()

    def agent(self, id: UUID) -> Agent:
        return get_object_or_404(self.agents(), pk=id)

    def show(self, agent: Agent, status: int = 200) -> Response:
        return reply(AgentShape.each([agent])[0], status)


class Agents(AgentEndpoint):
    @lists(AgentShape, AgentFilters)
    def get(self, request: Request) -> Response:
        filters = self.query(AgentFilters)
        agents = self.agents().filter(archived_at__isnull=not filters.archived)
        agents = agents.filter(actor__slug=filters.slug) if filters.slug else agents
        return self.page(agents, "created_at", AgentShape.each)

    @extend_schema(request=NewAgent, responses={201: AgentShape})
    def post(self, request: Request) -> Response:
        return self.show(actions.create_agent(by=self.by, new=self.body(NewAgent)), 201)


class OneAgent(AgentEndpoint):
    @extend_schema(responses=AgentShape)
    def get(self, request: Request, id: UUID) -> Response:
        return self.show(self.agent(id))

    @extend_schema(request=AgentChanges, responses=AgentShape)
    def patch(self, request: Request, id: UUID) -> Response:
        return self.show(actions.update_agent(by=self.by, agent=self.agent(id), changes=self.body(AgentChanges)))


class Archive(AgentEndpoint):
    @acts_on_agent
    def post(self, request: Request, id: UUID) -> Response:
        return self.show(actions.archive_agent(by=self.by, agent=self.agent(id)))


class Restore(AgentEndpoint):
    @acts_on_agent
    def post(self, request: Request, id: UUID) -> Response:
        return self.show(actions.restore_agent(by=self.by, agent=self.agent(id)))


class Adopt(AgentEndpoint):
    @acts_on_agent
    def post(self, request: Request, id: UUID) -> Response:
        return self.show(actions.adopt_agent(by=self.by, agent=self.agent(id)))


class Versions(AgentEndpoint):
    @lists(VersionShape)
    def get(self, request: Request, id: UUID) -> Response:
        return self.page(self.agent(id).versions.all(), "-number", VersionShape.each)


class AcceptVersion(AgentEndpoint):
    @acts_on_agent
    def post(self, request: Request, id: UUID, number: int) -> Response:
        return self.show(actions.accept_changes(by=self.by, agent=self.agent(id), number=number))


class RejectVersion(AgentEndpoint):
    @acts_on_agent
    def post(self, request: Request, id: UUID, number: int) -> Response:
        return self.show(actions.reject_changes(by=self.by, agent=self.agent(id), number=number))
