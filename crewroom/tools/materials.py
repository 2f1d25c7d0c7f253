"""For a run that has no folder to read its skills and files in."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, JsonValue

from agents.models import StoredFile
from agents.pins import SkillIndex, indexes_of, text_of
from crewroom.actions.taint import note_reading
from crewroom.tools.pages import page_of
from crewroom.tools.tool import Tool
from runs.briefing import FILES_FOLDER
from runs.models import Run
from runs.principal import RunPrincipal
from runs.teams.briefing import briefer_for
from workspace.errors import NotFound
from workspace.inputs import Input
from workspace.models import Attachment
from workspace.principal import Principal


class Named(Input):
    name: str = Field(max_length=300)
    page: int = Field(1, ge=1, description="The next_page of the last reply, to read on.")


class InSkill(Named):
    name: str = Field(max_length=300, description="The skill's.")
    path: str = Field(max_length=300)


def load_skill(by: Principal, wanted: Named) -> JsonValue:
    """Gives the instructions of one of your skills, and the paths of its other files."""
    index = _skill(by, wanted.name)
    page = page_of(text_of(by.workspace_id, index).encode(), index.name, wanted.page)
    return {**page, "files": [file.path for file in index.files]} if wanted.page == 1 else page


def read_skill_file(by: Principal, wanted: InSkill) -> JsonValue:
    """Reads a text or PDF file of one of your skills. You can read a script, but not run it."""
    files = {file.path: file.digest for file in _skill(by, wanted.name).files}
    digest = _one_of(files, wanted.path.removeprefix("./"), "file in this skill")
    return page_of(StoredFile.objects.content(by.workspace_id, digest), wanted.path, wanted.page)


def read_context_file(by: Principal, wanted: Named) -> JsonValue:
    """Reads one of your context files, if it is text or PDF."""
    files = {pin.name: pin.digest for pin in RunPrincipal.required(by).run.config.context_files}
    digest = _one_of(files, wanted.name, "context file")
    return page_of(StoredFile.objects.content(by.workspace_id, digest), wanted.name, wanted.page)


def read_attachment(by: Principal, wanted: Named) -> JsonValue:
    """Reads a file that is attached to your issue or was given as input, if it is text or PDF."""
    files = _attachments(RunPrincipal.required(by).run)
    by_id = {f"attachment:{file.uid}": file for file in files.values()}
    name = wanted.name.removeprefix("../").removeprefix(f"{FILES_FOLDER}/")
    attachment = by_id.get(name) or _one_of(files, name, "attachment")
    note_reading(by, [attachment])
    return page_of(attachment.read(), attachment.name, wanted.page)


def material_tools(run: Run) -> list[Tool[Any]]:
    """Only those that have something to read."""
    offered: list[tuple[Tool[Any], object]] = [
        (Tool(load_skill, Named, read_only=True), run.config.skills),
        (Tool(read_skill_file, InSkill, read_only=True), run.config.skills),
        (Tool(read_context_file, Named, read_only=True), run.config.context_files),
        (Tool(read_attachment, Named, read_only=True), _attachments(run)),
    ]
    return [tool for tool, readable in offered if readable]


def _attachments(run: Run) -> dict[str, Attachment]:
    """Those that its prompt names."""
    files = briefer_for(run).files.items()
    return {name: file for name, file in files if run.claimed_at is None or file.created_at <= run.claimed_at}


def _skill(by: Principal, name: str) -> SkillIndex:
    pins = {pin.name: pin for pin in RunPrincipal.required(by).run.config.skills}
    return indexes_of(by.workspace_id, [_one_of(pins, name, "skill")])[0]


def _one_of[T](known: Mapping[str, T], name: str, kind: str) -> T:
    if name not in known:
        raise NotFound(f"There is no such {kind}. There are: {', '.join(known) or 'none'}.")
    return known[name]
