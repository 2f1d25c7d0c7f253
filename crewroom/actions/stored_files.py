"""Storing the content of skills and context files, once each."""

from collections.abc import Mapping
from uuid import UUID

from agents.materials import MAX_FILE_BYTES, NewSkill, Pinned, digest_of
from agents.models import AgentVersion, StoredFile
from agents.pins import IndexedFile, SkillIndex, digests_behind, indexes_of
from crewroom.actions.files import discard
from workspace.errors import Invalid


def store(workspace_id: UUID, *contents: bytes) -> list[str]:
    """Returns their digests."""
    digests = [digest_of(content) for content in contents]
    known = StoredFile.objects.sizes(workspace_id, digests)
    StoredFile.objects.bulk_create(
        StoredFile(workspace_id=workspace_id, digest=digest, size=len(content), content=content)
        for digest, content in dict(zip(digests, contents, strict=True)).items()
        if digest not in known
    )
    return digests


def store_skill(workspace_id: UUID, new: NewSkill, *, before: Pinned | None, field: str = "files") -> Pinned:
    """A file with no content is taken from the skill as it was."""
    earlier = indexes_of(workspace_id, [before])[0].files if before else []
    given = {file.path: file.as_bytes() for file in new.files if file.has_content}
    files = {file.path: file for file in earlier} | _described(given)
    if lacking := [file.path for file in new.files if file.path not in files]:
        raise Invalid.at(field, f"Give {lacking[0]} its content: {new.name} has no such file yet.")
    listed = [files[file.path] for file in new.files]
    if sum(file.size for file in listed) > MAX_FILE_BYTES:
        raise Invalid.at(field, f"The files of {new.name} can hold at most {MAX_FILE_BYTES // 2**20} MiB in all.")
    text = new.content_md.encode()
    index = SkillIndex(**new.model_dump(exclude={"content_md", "files"}), text=digest_of(text), files=listed)
    return Pinned(name=new.name, digest=store(workspace_id, index.as_bytes(), text, *given.values())[0])


def _described(contents: Mapping[str, bytes]) -> dict[str, IndexedFile]:
    return {path: IndexedFile(path=path, digest=digest_of(data), size=len(data)) for path, data in contents.items()}


def erase_unless_used(workspace_id: UUID, pin: Pinned) -> None:
    """What a skill held before it was changed or deleted, but for what a version or another skill still needs."""
    used = digests_behind(workspace_id, AgentVersion.objects.filter(agent__workspace=workspace_id))
    discard(StoredFile.objects.among(workspace_id, {pin.digest, *indexes_of(workspace_id, [pin])[0].digests} - used))
