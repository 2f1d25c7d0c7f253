"""The private folder that holds an installation's database and keys."""

import base64
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

DATABASE = "crewroom.sqlite3"


def locate(chosen: Path | None = None) -> Path:
    return Path(chosen or os.environ.get("CREWROOM_DATA_DIR") or user_data_path("crewroom") / "server").resolve()


def prepare(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def new_key() -> str:
    """As Fernet wants it."""
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()


def key(path: Path) -> str:
    """The key in this file, made on first use. Two commands that start together get the same one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            draft.write(new_key().encode())
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


def replace_keys(path: Path, keys: list[str]) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write("\n".join(keys))
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)  # or a power cut could bring back a key that opens nothing
    os.close(folder)
