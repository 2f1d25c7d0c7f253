"""Asking `checker.py`, which is started when it is first needed and leaves when it is idle."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import JsonValue

_FUNCTIONS = ("attested", "contains", "startsWith", "endsWith", "matches", "size", "timestamp", "duration")
_ENDLESS = "it takes over a second to work out, or never ends"


class _Checker:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, job: str, *arguments: object) -> Any:
        """None if the process didn't survive it."""
        request = json.dumps([job, arguments]).encode() + b"\n"
        with self._turn:
            reply, status = self._exchange(request)
            if status == 0:  # it had left
                reply, _ = self._exchange(request)
        return json.loads(reply) if reply else None

    def _exchange(self, request: bytes) -> tuple[bytes, int | None]:
        if self._process is None or self._process.poll() is not None:
            program = [sys.executable, "-P", str(Path(__file__).with_name("checker.py"))]
            self._process = subprocess.Popen(
                program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            threading.Thread(target=self._process.wait, daemon=True).start()  # or it would stay as a zombie
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(request)
            self._process.stdin.flush()
        if reply := self._process.stdout.readline():
            return reply, None
        self._process.communicate()
        return b"", self._process.returncode


_ask = _Checker().ask


class Endless(Exception):
    """A schema that can't be checked. No other answer would mend that."""


def schema_faults(schema: dict[str, JsonValue], *, strict: bool = False) -> list[tuple[list[str], str]]:
    """Each with the keys that lead to it. With `strict`, any unknown keyword is one, and not only a near miss."""
    faults = _ask("schema_faults", schema, strict)
    return [([], f"It can't be used: {_ENDLESS}.")] if faults is None else [(path, why) for path, why in faults]


def output_faults(schema: dict[str, JsonValue], output: JsonValue) -> list[str]:
    if (faults := _ask("output_faults", schema, output)) is None:
        raise Endless(f"The output schema couldn't be checked: {_ENDLESS}. Simplify its patterns and references.")
    return list(faults)


def condition_fault(condition: str, known: tuple[str, ...]) -> str:
    read = _ask("condition_names", condition) or {"fault": _ENDLESS}
    if "fault" in read:
        return f"This isn't CEL: {read['fault']}."
    types = ("int", "uint", "double", "string", "bool", "bytes", "list", "map", "null_type", "type", "optional")
    unknown = [name for name in read["names"] if name not in known + types]
    if unknown:
        return f"There is no {unknown[0]}. A condition can read {', '.join(known)}."
    for name in read["calls"]:
        if name not in _FUNCTIONS and (close := get_close_matches(name, _FUNCTIONS, 1, 0.8)):
            return f"There is no function {name}. Did you mean {close[0]}?"
    return ""


def outcomes(
    conditions: list[str], facts: dict[str, Any], attested: dict[str, list[str]] | None = None
) -> list[bool | str]:
    """For each condition, its value, or why it has none. `attested` holds each tool's values, as JSON text."""
    return (_ask("outcomes", conditions, facts, attested) or [_ENDLESS] * len(conditions)) if conditions else []
