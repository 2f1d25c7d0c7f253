"""Adding or removing one of an agent's skills or context files, and leaving the others as they are."""

from collections.abc import Sequence

from agents.config import AgentChanges
from agents.materials import NewContextFile, NewSkill, Pinned
from agents.models import Agent, Skill
from agents.pins import skills_of
from crewroom.actions.agents import update_agent
from crewroom.actions.writing import acting
from crewroom.integrations.skills.catalogue import catalogue
from workspace.errors import NotFound
from workspace.inputs import parse
from workspace.principal import Principal
from workspace.text import fold


def give_skill(*, by: Principal, agent: Agent, name: str) -> Agent:
    """The workspace's present content, in place of any copy that the agent has; or else the catalogue's."""
    with acting(by):
        shared = Skill.objects.visible_to(by).filter(name=name).first()
        skill: NewSkill | str = skills_of(by.workspace_id, [shared.pin])[0] if shared else catalogue().get(name, name)
        return _change(by, agent, skills=[*_besides(_current(agent).config.skills, name), skill])


def take_skill(*, by: Principal, agent: Agent, name: str) -> Agent:
    with acting(by):
        pins = _current(agent).config.skills
        return _change(by, agent, skills=_besides(pins, pin_called(pins, name).name))


def put_context_file(*, by: Principal, agent: Agent, new: NewContextFile) -> Agent:
    """In place of any of that name."""
    with acting(by):
        others = _besides(_current(agent).config.context_files, new.name)
        return _change(by, agent, context_files=[*({"name": name} for name in others), new])


def remove_context_file(*, by: Principal, agent: Agent, name: str) -> Agent:
    with acting(by):
        pins = _current(agent).config.context_files
        others = _besides(pins, pin_called(pins, name).name)
        return _change(by, agent, context_files=[{"name": name} for name in others])


def pin_called(pins: Sequence[Pinned], name: str) -> Pinned:
    if pin := next((pin for pin in pins if pin.name == name), None):
        return pin
    raise NotFound("The agent has nothing of this name.")


def _current(agent: Agent) -> Agent:
    return Agent.objects.select_related("latest").get(pk=agent.pk)


def _besides(pins: Sequence[Pinned], name: str) -> list[str]:
    return [pin.name for pin in pins if fold(pin.name) != fold(name)]


def _change(by: Principal, agent: Agent, **given: object) -> Agent:
    return update_agent(by=by, agent=agent, changes=parse(AgentChanges, given))
