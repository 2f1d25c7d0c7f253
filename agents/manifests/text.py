"""A manifest's text: its encoding and size, and what an unquoted value means."""

import json
import math
import re

from pydantic_core import from_json

from agents.manifests.faults import Fault, FaultyManifest
from workspace.errors import TooLarge

MAX_BYTES = 2 * 2**20
# Those that YAML forbids, and those at which only some of its readers break a line.
UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?(?!0[0-9])(?:[0-9]+(?P<point>\.[0-9]*)?|(?P<fraction>\.[0-9]+))(?P<power>[eE][-+]?[0-9]+)?")
_JSON_ESCAPE = re.compile(r"(?P<pair>\\u[dD][89abAB]\w\w\\u[dD]\w\w\w)|\\.")


class Bare(str):
    """Written without quotes, so its type depends on the field: `010` is a fine name, and `no` a fine option."""

    @property
    def value(self) -> str | int | float | bool | None:
        """As in YAML 1.2, except that a number with a leading zero, or one that JSON can't hold, stays text."""
        if len(self) < 6 and self.lower() in _WORDS:
            return _WORDS[self.lower()]
        number = _NUMBER.fullmatch(self) if len(self) < 400 else None
        if number is None or math.isinf(float(self)):
            return str(self)
        return float(self) if number.lastgroup else int(self)


def as_yaml(source: bytes | str) -> str:
    if len(source if isinstance(source, bytes) else source.encode(errors="replace")) > MAX_BYTES:
        raise TooLarge(f"A manifest can be at most {MAX_BYTES // 2**20} MiB.")
    text = (_decoded(source) if isinstance(source, bytes) else source).removeprefix("\ufeff")
    if _is_json(text):  # which is YAML, but for how it writes some characters
        text = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"') if escape["pair"] else escape[0], text)
        text = UNREADABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    if found := UNREADABLE.search(text):
        advice = "If the file is UTF-16, save it as UTF-8." if found[0] == "\0" else "Remove it."
        message = f"This holds the invisible character U+{ord(found[0]):04X}. {advice}"
        raise FaultyManifest(Fault(message, text.count("\n", 0, found.start()) + 1))
    return text


def _decoded(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        message = "The file's encoding is not UTF-8; it may be Windows-1252 or UTF-16. Save it as UTF-8."
        raise FaultyManifest(Fault(message, content.count(b"\n", 0, error.start) + 1)) from None


def _is_json(text: str) -> bool:
    try:
        return isinstance(from_json(text.encode()), dict | list)
    except ValueError:
        return False
