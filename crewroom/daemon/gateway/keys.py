"""The owner's keys stay outside a sandbox. The tool gets stand-ins, which the gateway swaps on the way to the model."""

import json
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crewroom.daemon.calls import dig
from crewroom.daemon.disk import write_private

# Not Amazon's, which sign a request and aren't sent; nor settings that only name a key.
KEY_NAME = re.compile(r"(?!aws_|env_key$|.*client_key$)(.*(key|token|authorization)|access|refresh)", re.IGNORECASE)
_ROLES = {
    "access_token": ("access_token", "accessToken", "access"),
    "refresh_token": ("refresh_token", "refreshToken", "refresh"),
    "id_token": ("id_token",),
}
_EXPIRY_IN_MILLISECONDS = ("expiresAt", "expires", "expiry_date")


def saved_sign_in(path: Path) -> dict[str, Any]:
    """Empty if it is missing, damaged or being written: the tool has the last word on that."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


@dataclass(frozen=True)
class InFile:
    """A token is read when it is needed, since any run, or the owner, may have refreshed it."""

    file: Path
    within: tuple[str, ...]
    name: str

    def __str__(self) -> str:
        return str(dig(saved_sign_in(self.file), *self.within, self.name) or "")


class Keys:
    def __init__(self, *, conceals: bool) -> None:
        self.conceals = conceals
        self._real: dict[str, str | InFile] = {}
        self._files: list[Path] = []

    def stand_in(self, secret: str | InFile) -> str:
        """Shaped like the key: tools read a JWT's claims, and tell kinds of key by their beginning."""
        if not (self.conceals and (value := str(secret))):
            return str(secret)
        shown = re.match(r"e[\w-]+\.e[\w-]+\.|sk-(ant-[a-z]+\d\d-)?|", value)
        stand_in = f"{shown[0] if shown else ''}stand-in-{secrets.token_hex(16)}"
        self._real[stand_in] = secret
        return stand_in

    def conceal(self, value: Any, name: str = "") -> Any:
        """Settings or variables, with a stand-in for each value whose name says that it is a key."""
        if isinstance(value, dict):
            return {key: self.conceal(item, key) for key, item in value.items()}
        return self.stand_in(value) if isinstance(value, str) and KEY_NAME.fullmatch(name) else value

    def watch(self, file: Path) -> None:
        self._files.append(file)

    def copy_of(self, file: Path) -> dict[str, Any]:
        """A sign-in file's content, with stand-ins."""
        content = saved_sign_in(file)
        for place in _places_in(file, content):
            dig(content, *place.within)[place.name] = self.stand_in(place)
        return content

    def reveal(self, text: str) -> str:
        for stand_in, secret in self._real.items():
            if stand_in in text:
                text = text.replace(stand_in, str(secret))
        return text

    def hide(self, text: str) -> str:
        """A provider's error may quote the key."""
        for stand_in, secret in self._real.items():
            if len(real := str(secret)) > 5:
                text = text.replace(real, stand_in)
        return text

    def is_subscription(self, authorization: str) -> bool:
        places = (place for file in self._files for place in _places_in(file, saved_sign_in(file)))
        tokens = {str(place) for place in places if place.name in _ROLES["access_token"]}
        token = authorization.rpartition(" ")[2]
        return token in tokens - {""} or token.startswith("sk-ant-oat")  # a call by API key may have no such header

    def refresh_token_in(self, text: str) -> tuple[str, InFile] | None:
        for stand_in, secret in self._real.items():
            if isinstance(secret, InFile) and secret.name in _ROLES["refresh_token"] and stand_in in text:
                return stand_in, secret
        return None

    def save_refreshed(self, used: InFile, granted: dict[str, Any]) -> dict[str, Any]:
        """Writes an OAuth reply's tokens to the owner's file, and returns the reply with stand-ins."""
        content = saved_sign_in(used.file)
        tokens, places = dig(content, *used.within), {}
        for role, names in _ROLES.items():
            for name in tokens.keys() & names if isinstance(granted.get(role), str) else ():
                tokens[name], places[role] = granted[role], InFile(used.file, used.within, name)
        for name in tokens.keys() & _EXPIRY_IN_MILLISECONDS:
            tokens[name] = int((time.time() + granted.get("expires_in", 3600)) * 1000)
        if "last_refresh" in content:
            content["last_refresh"] = datetime.now(UTC).isoformat()
        write_private(used.file.resolve(), json.dumps(content), durable=True)
        return self.conceal(granted) | {role: self.stand_in(place) for role, place in places.items()}


def _places_in(file: Path, content: dict[str, Any], within: tuple[str, ...] = ()) -> Iterator[InFile]:
    for name, value in content.items():
        if isinstance(value, dict):
            yield from _places_in(file, value, (*within, name))
        elif isinstance(value, str) and KEY_NAME.fullmatch(name):
            yield InFile(file, within, name)
