"""Making one of the catalogue's agents a person's own."""

from itertools import chain, count

from agents.config import AgentChanges, AgentConfig, Secrets
from agents.materials import Pinned
from agents.models import Agent, Runtime, Skill
from agents.setup import Setup
from crewroom.actions.agents import add_agent
from crewroom.actions.copies import NewClone
from crewroom.actions.default_runtime import await_default_runtime
from crewroom.actions.materials import with_materials
from crewroom.actions.skills import publish
from crewroom.actions.stored_files import store_skill
from crewroom.actions.writing import acting, require_person
from crewroom.integrations.agent_catalogue.catalogue import Entry
from crewroom.integrations.skills.catalogue import from_catalogue
from workspace.principal import Principal
from workspace.text import fold


def clone_from_catalogue(*, by: Principal, entry: Entry, new: NewClone) -> Agent:
    require_person(by, "make an agent")
    settings = entry.settings
    with acting(by):
        runtime = runtime_for(by, entry)
        setup = Setup(AgentConfig(name=""), Secrets()).with_changes(settings)
        setup = with_materials(by, setup, AgentChanges(context_files=settings.context_files)).with_config(
            name=new.name or _free_name(by, settings.name),
            slug=new.slug,
            runtime=runtime and runtime.pk,
            skills=[_skill(by, name) for name in sorted(map(str, settings.skills))],
        )
        clone = add_agent(by, setup)
        if not entry.works_on_code:  # the default may be a model API, which has no repository
            await_default_runtime(clone)
        return clone


def runtime_for(by: Principal, entry: Entry) -> Runtime | None:
    """The default, or else the person's own coding tool. Code needs a coding tool, and may use a colleague's."""
    if not entry.works_on_code and (default := Runtime.objects.default_for(by.member)):
        return default
    tools = Runtime.objects.visible_to(by).filter(kind=Runtime.Kind.ACP, state=Runtime.State.READY)
    tools = tools if entry.works_on_code else tools.filter(daemon__owner=by.member)

    def rank(tool: Runtime) -> tuple[bool, ...]:
        assert tool.daemon is not None
        return (tool.daemon.owner_id == by.member.pk, tool.availability == "online", tool.is_default)

    return max(tools.order_by("created_at"), key=rank, default=None)


def _free_name(by: Principal, name: str) -> str:
    """Or a mention by name would be refused as ambiguous."""
    taken = set(map(fold, Agent.objects.visible_to(by).values_list("actor__name", flat=True)))
    return next(wish for wish in chain([name], (f"{name} {n}" for n in count(2))) if fold(wish) not in taken)


def _skill(by: Principal, name: str) -> Pinned:
    """As the catalogue has it. If the workspace has another of that name, this one is the agent's own copy."""
    pin = store_skill(by.workspace_id, from_catalogue(name), before=None)
    if not Skill.objects.visible_to(by).filter(name=name).exists():
        publish(by, None, pin)
    return pin
