"""The note in a data folder or bucket that says which database it goes with. It imports no Django."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from workspace.errors import Conflict

FILE = "installation.json"
KEY = "installation/mark.json"  # in a bucket
SQLITE = "SQLite"


@dataclass(frozen=True)
class Mark:
    installation: str  # which a restored copy shares
    copy: str  # which it doesn't
    database: str  # for messages: a database's address may change

    def text(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"


def parsed(content: bytes, place: str) -> Mark:
    try:
        return Mark(**json.loads(content))
    except (ValueError, TypeError):
        raise Conflict(f"{place} is damaged. Delete it, and run `crewroom admin adopt-files`.") from None


def in_folder(folder: Path) -> Mark | None:
    try:
        return parsed((folder / FILE).read_bytes(), str(folder / FILE))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Conflict(f"Can't read {folder / FILE}: {error.strerror}.") from None
