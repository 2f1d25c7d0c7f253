"""The skills that come with Crewroom."""

from functools import cache
from pathlib import Path

from agents.materials import NewSkill
from workspace.errors import NotFound

GROUPS = ("Code", "Triage", "Research", "Writing")


@cache
def catalogue() -> dict[str, NewSkill]:
    files = sorted(Path(__file__).with_name("included").glob("*.md"))
    skills = [NewSkill.model_validate({"content_md": file.read_text(encoding="utf-8")}) for file in files]
    return {skill.name: skill for skill in sorted(skills, key=lambda skill: GROUPS.index(skill.metadata["group"]))}


def from_catalogue(name: str) -> NewSkill:
    if name not in catalogue():
        raise NotFound("The catalogue has no such skill.")
    return catalogue()[name]
