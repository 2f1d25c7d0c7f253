"""What differs between two sets of skills or context files, file by file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.template.defaultfilters import filesizeformat

from agents.materials import MAX_FILE_BYTES, Pinned, text_in
from agents.models import StoredFile
from agents.pins import SkillIndex, indexes_of, skill_md_of
from agents.skill_md import SKILL_MD
from crewroom.web.diffs import Difference, DiffLine, compare

MOST_READ = 2 * MAX_FILE_BYTES  # for one page
MOST_SHOWN = 500_000  # characters
_LINE_COST = 50  # its markup
_REST = "The latest version's files are whole under Skills and files."


@dataclass(frozen=True)
class _File:
    size: int
    stored: str | SkillIndex  # a digest; or, for a SKILL.md, what it is written from


class MaterialChanges:
    def __init__(self, workspace_id: UUID) -> None:
        self._workspace_id = workspace_id
        self._to_read, self._to_show = MOST_READ, MOST_SHOWN

    def between(self, setting: str, old: Sequence[Pinned], new: Sequence[Pinned]) -> Iterator[Difference]:
        files_of = self._skill_files if setting == "skills" else self._context_files
        before = files_of([pin for pin in old if pin not in new])
        after = files_of([pin for pin in new if pin not in old])
        for label in before | after:
            if before.get(label) != after.get(label):
                yield self._difference(label, before.get(label), after.get(label))

    def _skill_files(self, pins: list[Pinned]) -> dict[str, _File]:
        files = {}
        for index in indexes_of(self._workspace_id, pins):
            files[f"Skill {index.name}, {SKILL_MD}"] = _File(0, index.model_copy(update={"files": []}))
            files |= {f"Skill {index.name}, {file.path}": _File(file.size, file.digest) for file in index.files}
        return files

    def _context_files(self, pins: list[Pinned]) -> dict[str, _File]:
        sizes = StoredFile.objects.sizes(self._workspace_id, (pin.digest for pin in pins)) if pins else {}
        return {f"Context file {pin.name}": _File(sizes[pin.digest], pin.digest) for pin in pins}

    def _difference(self, label: str, old: _File | None, new: _File | None) -> Difference:
        label += " (added)" if old is None else " (removed)" if new is None else ""
        size = sum(file.size for file in (old, new) if file)
        if size > self._to_read or self._to_show <= 0:
            return Difference(label, [], f"There is too much to show here. {_REST}")
        self._to_read -= size
        before, after = self._text(old), self._text(new)
        if before is None or after is None:
            sizes = " → ".join(filesizeformat(file.size) for file in (old, new) if file)
            return Difference(label, [], f"Not text: {sizes}.")
        lines, shown = compare(before, after), list[DiffLine]()
        for line in lines:
            self._to_show -= len(line.text) + _LINE_COST
            if self._to_show < 0:
                return Difference(label, shown, f"{len(lines) - len(shown):,} more lines aren't shown. {_REST}")
            shown.append(line)
        return Difference(label, shown, "" if shown else "Only line endings differ." if old and new else "It is empty.")

    def _text(self, file: _File | None) -> str | None:
        if file is None:
            return ""
        if isinstance(file.stored, SkillIndex):
            return skill_md_of(self._workspace_id, file.stored)
        return text_in(StoredFile.objects.content(self._workspace_id, file.stored))
