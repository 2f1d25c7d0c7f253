"""Which agents and teams there are, and what each takes."""

from typing import Any

from pydantic import Field, JsonValue

from agents.directory import Directory
from agents.manifests.export import export_yaml
from agents.manifests.team_export import export_team_yaml
from agents.models import Agent, Team
from crewroom.tools.tool import Tool
from runs.reasons import obstacle_to
from workspace.errors import Invalid
from workspace.inputs import Input, near_miss
from workspace.principal import Principal
from workspace.scopes import Scope
from workspace.text import holds_words

MOST_LISTED = 50  # of each kind


class Among(Input):
    query: str = Field("", max_length=500, description="Words that its name, slug or description must hold.")


class OnAgent(Input):
    agent: str = Field(max_length=100, description="The slug or name of an agent or a team.")


def list_agents(by: Principal, among: Among) -> JsonValue:
    """Lists the agents and teams that you can see: what each is for, the fields of its input, and if you may run it."""
    agents = Agent.objects.visible_to(by).with_details().order_by("actor__slug").in_bulk()
    teams = Team.objects.visible_to(by).active().select_related("actor").order_by("actor__slug")
    runnable = set(Agent.objects.runnable_by(by.member).active().values_list("pk", flat=True))

    def entry(one: Agent | Team, description: str, worker: Agent | None) -> dict[str, JsonValue]:
        """A team's leader takes its input, and may be hidden."""
        form = worker.accepted_version.config.input_form if worker else []
        return {
            "slug": one.slug,
            "name": one.name,
            "description": description,
            "may_run": Scope.RUN in by.scopes and worker is not None and worker.pk in runnable,
            "obstacle": (worker and obstacle_to(worker)) or None,
            "input_form": [
                field.model_dump(mode="json", exclude_defaults=True) | {"type": field.type} for field in form
            ],
        }

    def matching(entries: list[dict[str, JsonValue]]) -> dict[str, JsonValue]:
        found = [
            one for one in entries if holds_words(f"{one['name']} {one['slug']} {one['description']}", among.query)
        ]
        return {"total": len(found), "listed": list(found[:MOST_LISTED])}

    return {
        "agents": matching([entry(one, one.config.description, one) for one in agents.values() if not one.archived]),
        "teams": matching([entry(team, team.description, agents.get(team.leader_id)) for team in teams]),
    }


def get_agent_manifest(by: Principal, given: OnAgent) -> JsonValue:
    """Reads all the settings of an agent or a team, as the YAML that apply_agent_manifest takes. It has no secrets."""
    found = worker_called(by, given.agent)
    return {"manifest": export_team_yaml(by, found) if isinstance(found, Team) else export_yaml(found)}


def worker_called(by: Principal, name: str) -> Agent | Team:
    choices = [actor for actor in Directory(by).called(name) if actor.can_be_run]
    if len(choices) > 1:
        raise Invalid.at("agent", f"This could be {' or '.join(actor.slug for actor in choices)}.")
    if not choices:
        slugs = Agent.objects.visible_to(by).active().values_list("actor__slug", flat=True)
        raise Invalid.at("agent", f"No agent or team that you can see has this name.{near_miss(name, slugs)}")
    return choices[0].team if choices[0].is_team else choices[0].agent


TOOLS: list[Tool[Any]] = [
    Tool(list_agents, Among, read_only=True, scope=Scope.READ),
    Tool(get_agent_manifest, OnAgent, read_only=True, scope=Scope.READ),
]
