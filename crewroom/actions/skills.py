"""The workspace's skills, which every member can read and give to their agents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.utils import timezone

from agents.materials import NewSkill, Pinned, SkillChanges, SkillFile
from agents.models import Agent, Skill
from agents.pins import indexes_of, text_of
from crewroom.actions import events
from crewroom.actions.agent_versions import revise
from crewroom.actions.stored_files import erase_unless_used, store_skill
from crewroom.actions.writing import acting, require_person
from workspace.errors import Conflict, Forbidden, Invalid, NotFound
from workspace.inputs import parse
from workspace.principal import Principal


@dataclass(frozen=True)
class Added:
    skill: Skill
    outcome: Literal["created", "updated", "unchanged"]


def create_skill(*, by: Principal, new: NewSkill) -> Skill:
    require_person(by, "make a skill")
    with acting(by):
        _require_free(by, new.name)
        return publish(by, None, store_skill(by.workspace_id, new, before=None))


def add_skills(*, by: Principal, skills: Sequence[NewSkill], replace: bool, source: str = "") -> list[Added]:
    """All or none. One that the workspace has with other content is replaced only on request."""
    require_person(by, "make a skill")
    with acting(by):
        added = []
        for new in skills:
            skill = Skill.objects.visible_to(by).filter(name=new.name).first()
            pin = store_skill(by.workspace_id, new, before=None)
            if skill and skill.pin == pin:
                added.append(Added(skill, "unchanged"))
                continue
            if skill:
                _editable(by, skill)
                if not replace:
                    raise Conflict(f"A different skill is called {new.name}. Choose to replace it, or rename one.")
            before = skill.pin if skill else None
            added.append(Added(publish(by, skill, pin, source=source), "updated" if skill else "created"))
            if before:
                erase_unless_used(by.workspace_id, before)
        return added


def update_skill(*, by: Principal, skill: Skill, changes: SkillChanges) -> Skill:
    with acting(by):
        skill = _editable(by, skill)
        if changes.digest not in ("", skill.digest):
            raise Conflict(f"{skill.name} has changed since you opened it. Copy your text, and open it again.")
        [index] = indexes_of(by.workspace_id, [skill.pin])
        kept = {"content_md": text_of(by.workspace_id, index), "files": [{"path": file.path} for file in index.files]}
        given = {name: getattr(changes, name) for name in changes.model_fields_set - {"digest"}}
        new = parse(NewSkill, {**index.front_matter, **kept, **given})
        if new.name != skill.name:
            _require_free(by, new.name)
        pin = store_skill(by.workspace_id, new, before=skill.pin)
        if (before := skill.pin) != pin:
            publish(by, skill, pin, source=skill.source)
            erase_unless_used(by.workspace_id, before)
        return skill


def put_skill_file(*, by: Principal, skill: Skill, path: str, new: SkillFile | None) -> Skill:
    """In place of the one at the path, if there is one. With nothing new, that is removed."""
    with acting(by):
        [index] = indexes_of(by.workspace_id, [_editable(by, skill).pin])
        others = [{"path": file.path} for file in index.files if file.path != path]
        changes = parse(SkillChanges, {"files": [*others, new] if new else others})
        return update_skill(by=by, skill=skill, changes=changes)


def delete_skill(*, by: Principal, skill: Skill) -> None:
    """Agents that have it keep their copy."""
    with acting(by):
        skill = _editable(by, skill)
        skill.delete()
        erase_unless_used(by.workspace_id, skill.pin)
        events.announce(by.workspace_id, "skills")


def publish(by: Principal, skill: Skill | None, pin: Pinned, *, source: str = "", but: UUID | None = None) -> Skill:
    """Makes this content the workspace's. Agents that had the former follow, but for the one being changed anyway."""
    before = skill.pin if skill else None
    skill = skill or Skill(workspace_id=by.workspace_id, author=by.actor)
    skill.name, skill.digest, skill.source, skill.updated_at = pin.name, pin.digest, source, timezone.now()
    skill.description = indexes_of(by.workspace_id, [pin])[0].description
    skill.save()
    if before:
        for agent in Agent.objects.filter(workspace=by.workspace_id).with_details():
            if agent.pk != but and before in agent.config.skills:
                _follow(by, agent, before, pin)
    events.announce(by.workspace_id, "skills")
    return skill


def _follow(by: Principal, agent: Agent, before: Pinned, after: Pinned) -> None:
    """Raises nothing: the agent may be hidden from the editor."""
    others = [pin for pin in agent.config.skills if pin != before]
    if any(pin.name == after.name for pin in others):
        return
    try:
        latest = agent.latest_version.unseal()
        agent.accepted_version.unseal()
    except Conflict:  # its secrets can't be read, so they couldn't be carried over
        return
    revise(by, agent, latest.with_config(skills=sorted([*others, after], key=lambda pin: pin.name)), latest)


def _editable(by: Principal, skill: Skill) -> Skill:
    current = Skill.objects.visible_to(by).select_related("author").filter(pk=skill.pk).first()
    if current is None:
        raise NotFound(f"{skill.name} has been deleted.")
    if not current.is_editable_by(by):
        raise Forbidden(f"Only {current.author.name}, who added {current.name}, or an admin can change it.")
    return current


def _require_free(by: Principal, name: str) -> None:
    if Skill.objects.visible_to(by).filter(name=name).exists():
        raise Invalid.at("name", "A skill has this name already.")
