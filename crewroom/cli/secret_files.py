"""`NAME_FILE` names a file that holds the value of `NAME`, as Docker's secrets and systemd's credentials do."""

import os
from collections.abc import MutableMapping
from pathlib import Path

from workspace.errors import Problem

SECRETS = [
    "DATABASE_URL",
    "REDIS_URL",
    "EMAIL_URL",
    "CREWROOM_SECRET_KEY",
    "CREWROOM_ENCRYPTION_KEY",
    "CREWROOM_S3_ACCESS_KEY",
    "CREWROOM_S3_SECRET_KEY",
    "CREWROOM_METRICS_TOKEN",
    "CREWROOM_OIDC_CLIENT_SECRET",
]
MAX_BYTES = 16 * 1024


def use_secret_files() -> None:
    if faults := read_secret_files(os.environ):
        raise Problem("\n".join(faults.values()))


def read_secret_files(env: MutableMapping[str, str]) -> dict[str, str]:
    """Puts each file's text in its variable. Returns what is wrong, by variable."""
    faults = {}
    for name in SECRETS:
        if not (path := env.pop(f"{name}_FILE", "")):
            continue
        if env.get(name):
            faults[name] = f"{name} and {name}_FILE are both set. Keep one."
            continue
        try:
            env[name] = _text_in(Path(path))
        except (OSError, ValueError) as error:
            faults[name] = f"Can't use {path}, which {name}_FILE names: {getattr(error, 'strerror', error)}."
    return faults


def _text_in(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 1024} KiB")
    try:
        text = content.decode("utf-8-sig").strip()
    except UnicodeDecodeError:  # its message quotes the content
        raise ValueError("it isn't UTF-8 text") from None
    if not text or "\0" in text:
        raise ValueError("it isn't UTF-8 text" if text else "it is empty")
    return text
