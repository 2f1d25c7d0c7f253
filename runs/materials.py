"""Where a run finds its agent's skills and context files, and what its prompt says of them."""

from collections.abc import Iterator
from pathlib import PurePath
from uuid import UUID

from agents.config import AgentConfig
from agents.materials import text_in
from agents.models import Runtime, StoredFile
from agents.pins import folder_of, indexes_of
from agents.skill_md import SKILL_MD
from runs.models import Run

MATERIALS_FOLDER = "agent-materials"
# A program might take any other file in its working folder for its own settings or code.
DOCUMENTS = (".md", ".txt", ".csv", ".tsv", ".pdf", ".docx", ".xlsx", ".pptx", ".png", ".jpg", ".jpeg")
MAX_HELD_FILE, MAX_HELD = 20_000, 60_000  # bytes of context files in a prompt


def context_path(name: str, *, has_checkout: bool) -> str:
    """From the working folder; or, since nothing may enter a checkout's commits, from the folder that holds it."""
    is_at_hand = not has_checkout and PurePath(name).suffix.lower() in DOCUMENTS
    return name if is_at_hand else f"{MATERIALS_FOLDER}/context/{name}"


def material_files(run: Run) -> Iterator[tuple[str, bytes]]:
    """Each path and its content, read one at a time."""
    workspace, config = run.workspace_id, run.config
    for index in indexes_of(workspace, config.skills):
        for path, content in folder_of(workspace, index).items():
            yield f"{MATERIALS_FOLDER}/skills/{index.name}/{path}", content
    for pin in config.context_files:
        yield context_path(pin.name, has_checkout=run.has_checkout), StoredFile.objects.content(workspace, pin.digest)


def gets_a_folder(run: Run) -> bool:
    return not (run.agent.runtime and run.agent.runtime.kind == Runtime.Kind.MODEL_API)


def materials_in_prompt(run: Run, config: AgentConfig, *, has_checkout: bool) -> str:
    has_folder = gets_a_folder(run)
    up, sections = "../" if has_checkout else "", []
    if config.skills:
        how = "load it with load_skill"
        if has_folder:
            where = f"{up}{MATERIALS_FOLDER}/skills/NAME/{SKILL_MD}"
            how = f"read {where}, beside which are its other files. If you have a tool that lists it, load it with that"
        listed = [f"- {index.name}: {index.description}" for index in indexes_of(run.workspace_id, config.skills)]
        sections += ["# Your skills", f"Before a task that one of these fits, {how}.", "\n".join(listed)]
    if config.context_files:
        sections.append("# Your context files")
        if has_folder:
            paths = [f"- {up}{context_path(pin.name, has_checkout=has_checkout)}" for pin in config.context_files]
            sections += ["Read those that bear on the task. Paths are from your working folder.", "\n".join(paths)]
        else:
            sections += _held_in_prompt(run.workspace_id, config)
    return "\n\n".join(sections)


def _held_in_prompt(workspace_id: UUID, config: AgentConfig) -> Iterator[str]:
    sizes, room = StoredFile.objects.sizes(workspace_id, (pin.digest for pin in config.context_files)), MAX_HELD
    for pin in config.context_files:
        size = sizes[pin.digest]
        fits = size <= min(room, MAX_HELD_FILE) and not pin.name.lower().endswith(".pdf")
        text = text_in(StoredFile.objects.content(workspace_id, pin.digest)) if fits else None
        if text is None:
            yield f"## {pin.name}\n\n({size:,} bytes. Read it with read_context_file.)"
        else:
            room -= size
            yield f"## {pin.name}\n\n{text.strip()}"
