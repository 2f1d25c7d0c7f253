"""Turning the skills and context files that a change gives into a version's pins."""

from uuid import UUID

from agents.config import AgentChanges
from agents.materials import NewContextFile, NewSkill, Pinned
from agents.models import Skill
from agents.setup import Setup
from crewroom.actions.skills import publish
from crewroom.actions.stored_files import store, store_skill
from crewroom.integrations.skills.catalogue import catalogue
from workspace.errors import Invalid
from workspace.inputs import near_miss
from workspace.principal import Principal


def with_materials(by: Principal, setup: Setup, changes: AgentChanges, agent_id: UUID | None = None) -> Setup:
    """Pins are kept by name, so the order in which they are given makes no version."""
    pins = {}
    if "skills" in changes.model_fields_set:
        own = {pin.name: pin for pin in setup.config.skills}
        pins["skills"] = [
            own.get(skill) or _called(by, skill) if isinstance(skill, str) else _inline(by, skill, own, agent_id)
            for skill in changes.skills
        ]
    if "context_files" in changes.model_fields_set:
        own = {pin.name: pin for pin in setup.config.context_files}
        pins["context_files"] = [_context_file(by, file, own) for file in changes.context_files]
    return setup.with_config(**{field: sorted(given, key=lambda pin: pin.name) for field, given in pins.items()})


def _called(by: Principal, name: str) -> Pinned:
    """Only for a skill that the agent lacks, or naming one again would take in an edit that its owner rejected."""
    skills = Skill.objects.visible_to(by)
    if skill := skills.filter(name=name).first():
        return skill.pin
    if name in catalogue():
        return _inline(by, catalogue()[name], {}, None)
    near = near_miss(name, skills.values_list("name", flat=True))
    advice = near or " Add it on the Skills page, or give its content_md."
    raise Invalid.at("skills", f"There is no skill called {name}.{advice}")


def _inline(by: Principal, new: NewSkill, own: dict[str, Pinned], agent_id: UUID | None) -> Pinned:
    """What the agent has already changes nothing. What `by` may not make the workspace's is this agent's alone."""
    shared = Skill.objects.visible_to(by).filter(name=new.name).first()
    before = own.get(new.name) or (shared.pin if shared else None)
    pin = store_skill(by.workspace_id, new, before=before, field="skills")
    if pin != own.get(new.name) and (shared is None or (shared.pin != pin and shared.is_editable_by(by))):
        publish(by, shared, pin, but=agent_id)
    return pin


def _context_file(by: Principal, file: NewContextFile, own: dict[str, Pinned]) -> Pinned:
    if file.has_content:
        file.check_encoding()
        return Pinned(name=file.name, digest=store(by.workspace_id, file.as_bytes())[0])
    if file.name not in own:
        raise Invalid.at("context_files", f"Give {file.name} its content: the agent has no such file yet.")
    return own[file.name]
