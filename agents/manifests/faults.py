"""What is wrong with a manifest, and where. No message repeats a value that could be a secret."""

import re
from dataclasses import dataclass

from workspace.errors import Invalid

MAX_FAULTS = 100

type Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Fault:
    message: str
    line: int | None = None
    path: Path = ()
    document: int = 1

    @property
    def field(self) -> str:
        """A key is cut at = or :, since people paste `NAME=value` into one."""
        keys = (re.split("[=:]", str(part)[:100])[0] for part in self.path)
        return "".join(character for character in ".".join(keys) if character.isprintable())

    @property
    def place(self) -> str:
        return f"Line {self.line}" if self.line else ""

    def __str__(self) -> str:
        where = ", ".join(filter(None, (self.place, self.field)))
        return f"{where}: {self.message}" if where else self.message


class FaultyManifest(Invalid):
    def __init__(self, *faults: Fault) -> None:
        ordered = sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0)
        more = [Fault("There are more faults. Mend these first.")] if len(ordered) > MAX_FAULTS else []
        self.faults = ordered[:MAX_FAULTS] + more
        fields: dict[str, str] = {}
        for fault in self.faults:
            key = (f"document {fault.document}: " if fault.document > 1 else "") + (fault.field or "manifest")
            fields.setdefault(key, f"{fault.place}: {fault.message}" if fault.line else fault.message)
        super().__init__("\n".join(map(str, self.faults)), fields)
