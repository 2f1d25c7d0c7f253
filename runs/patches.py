"""Git's patches, as files and numbered lines. Pure."""

import codecs
import re
from dataclasses import dataclass, field
from typing import NamedTuple

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_MODES = {"100644": "", "100755": "Executable", "120000": "Symbolic link", "160000": "Submodule"}


class Line(NamedTuple):
    kind: str  # added, removed, same, or gap, which begins a hunk
    old: int | None
    new: int | None
    text: str


@dataclass
class FilePatch:
    path: str
    notes: list[str] = field(default_factory=list)  # such as that it is new, renamed or binary
    lines: list[Line] = field(default_factory=list)

    @property
    def added(self) -> int:
        return sum(line.kind == "added" for line in self.lines)

    @property
    def removed(self) -> int:
        return sum(line.kind == "removed" for line in self.lines)

    def line_at(self, side: str, number: int) -> Line | None:
        return next((line for line in self.lines if getattr(line, side) == number), None)


def read_patch(patch: bytes) -> list[FilePatch]:
    files: list[FilePatch] = []
    old = new = 0
    for line in patch.decode(errors="replace").split("\n"):
        if line.startswith("diff --git "):
            names = line.removeprefix("diff --git ")  # the same twice, unless a later line tells of a rename
            files.append(FilePatch(_unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")))
        elif not files:
            continue
        elif hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            files[-1].lines.append(Line("gap", None, None, line))
        elif not files[-1].lines:
            _read_header(files[-1], line)
        elif line[:1] in ("+", "-", " ") and line:
            in_old, in_new = line[0] != "+", line[0] != "-"
            kind = "same" if in_old and in_new else "added" if in_new else "removed"
            files[-1].lines.append(
                Line(kind, old if in_old else None, new if in_new else None, line[1:].removesuffix("\r"))
            )
            old, new = old + in_old, new + in_new
    return files


def _read_header(file: FilePatch, line: str) -> None:
    last = line.rpartition(" ")[2]
    if line.startswith("rename from "):
        file.notes.append(f"Renamed from {_unquoted(line.removeprefix('rename from '))}")
    elif line.startswith("rename to "):
        file.path = _unquoted(line.removeprefix("rename to "))
    elif line.startswith("new file mode "):
        file.notes += filter(None, ["New", _MODES.get(last)])
    elif line.startswith("deleted file mode "):
        file.notes.append("Deleted")
    elif line.startswith("new mode "):
        file.notes.append(_MODES.get(last) or "No longer executable")
    elif line == "GIT binary patch":
        file.notes.append("Binary")


def _unquoted(name: str) -> str:
    """Git writes an unusual name as C would."""
    if len(name) < 2 or not (name.startswith('"') and name.endswith('"')):
        return name
    return codecs.decode(name[1:-1], "unicode_escape", "replace").encode("latin-1", "replace").decode(errors="replace")
