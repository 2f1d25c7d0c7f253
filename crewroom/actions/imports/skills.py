"""An export's skills, and the contents that they and its agents pin."""

from collections.abc import Iterable

from pydantic import ValidationError

from agents.config import AgentConfig
from agents.materials import NewContextFile, Pinned, text_in
from agents.models import Skill, StoredFile
from agents.pins import SkillIndex
from crewroom.actions.imports.target import Target
from crewroom.actions.stored_files import store
from crewroom.integrations.records import ContentRecord, SkillRecord
from crewroom.integrations.staging import Staged


def write_contents(target: Target, batch: list[Staged[ContentRecord]]) -> None:
    store(target.workspace.pk, *(staged.record.as_bytes() for staged in batch))


def write_skills(target: Target, batch: list[Staged[SkillRecord]]) -> None:
    for staged in batch:
        record = staged.record
        if not (index := _index_of(target, Pinned(name=record.name, digest=record.digest))):
            staged.skip(f"The content of the skill {record.name} isn't in the file.")
            continue
        author = target.find(record.author) or target.by.actor
        fields = record.model_dump(exclude={"name", "author"}) | {"author": author, "description": index.description}
        skill, _ = Skill.objects.get_or_create(workspace=target.workspace, name=record.name, defaults=fields)
        if skill.digest != record.digest:
            staged.note = f"This workspace keeps its own {skill.name}. The file's agents come with their copy."


def whole_pins(target: Target, config: AgentConfig) -> dict[str, list[Pinned]]:
    """Without those whose content a damaged file lacks, on which every run would fail."""
    stored = StoredFile.objects.sizes(target.workspace.pk, (pin.digest for pin in config.context_files))
    files = (pin for pin in config.context_files if pin.digest in stored and _is_a_file_name(pin.name))
    skills = (pin for pin in config.skills if _index_of(target, pin))
    return {"skills": _each_once(skills), "context_files": _each_once(files)}


def _each_once(pins: Iterable[Pinned]) -> list[Pinned]:
    return list({pin.name.casefold(): pin for pin in pins}.values())


def _is_a_file_name(name: str) -> bool:
    return len(name) <= 200 and NewContextFile(name=name).name == name


def _index_of(target: Target, pin: Pinned) -> SkillIndex | None:
    files, workspace = StoredFile.objects, target.workspace.pk
    try:
        index = SkillIndex.model_validate_json(files.contents(workspace, [pin.digest]).get(pin.digest, b""))
    except ValidationError:
        return None
    is_whole = index.name == pin.name and files.sizes(workspace, index.digests).keys() == index.digests
    return index if is_whole and text_in(files.content(workspace, index.text)) is not None else None
