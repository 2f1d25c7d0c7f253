"""Finds secrets in text: whole, encoded, wrapped over lines, or cut in two by a stream."""

import json
import re
from base64 import b64encode
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any
from urllib.parse import quote

MASK = "[secret]"
SHORTEST_SECRET = 6
SHORTEST_LINE = 16  # of a secret that has several
SHORTEST_HELD = 4  # holding back fewer characters would make ordinary output lag
DEEPEST_INPUT = 30
ORDINARY_WORDS = {"default", "development", "disabled", "enabled", "localhost", "production", "staging", "testing"}

type Span = tuple[int, int]


def base64_forms(secret: bytes) -> Iterator[str]:
    """The characters that depend on the secret alone, for each place it can have among the encoded bytes."""
    for offset, skipped in enumerate((0, 2, 3)):
        encoded = b64encode(bytes(offset) + secret).decode()
        core = encoded[skipped : (offset + len(secret)) * 8 // 6]
        yield core
        yield core.replace("+", "-").replace("/", "_")


def forms_of(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="replace")
    yield from (secret, json.dumps(secret)[1:-1], quote(raw, safe=""))
    yield from base64_forms(raw)
    yield from (line.strip() for line in secret.splitlines() if len(line.strip()) >= SHORTEST_LINE)


def unwrapped(text: str) -> str:
    return text.replace("\r", "").replace("\n", "")


class Positions:
    """Maps a position in the unwrapped text back to the text."""

    def __init__(self, text: str) -> None:
        self.line_ends = list(accumulate(map(len, re.split("[\r\n]", text))))

    def __getitem__(self, position: int) -> int:
        return position + bisect_right(self.line_ends, position)


class Masker:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.needles: set[str] = set()
        self.reach = 0  # the most text that one needle can span, line breaks included
        self.add(secrets)

    @classmethod
    def of(cls, needles: set[str]) -> "Masker":
        """Like the one that had these."""
        masker = cls()
        masker.needles = needles
        masker.add(())
        return masker

    def add(self, secrets: Iterable[str]) -> None:
        for secret in map(str.strip, secrets):
            if len(unwrapped(secret)) >= SHORTEST_SECRET and secret.lower() not in ORDINARY_WORDS:
                self.needles.update(map(unwrapped, forms_of(secret)))
        self.reach = 2 * max(map(len, self.needles), default=0)

    def mask(self, text: str) -> str:
        return covered(text, self.spans(text), 0, len(text))

    def spans(self, text: str) -> list[Span]:
        flat = unwrapped(text)
        found = sorted((start, start + len(needle)) for needle in self.needles for start in occurrences(needle, flat))
        if not found:
            return []
        merged = found[:1]
        for start, end in found[1:]:
            if start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        positions = Positions(text)
        return [(positions[start], positions[end - 1] + 1) for start, end in merged]

    def occurs_in(self, pieces: Iterable[str]) -> bool:
        """Whether their whole text has a span, without holding it."""
        flat = ""
        for piece in pieces:
            flat = flat[max(0, len(flat) - self.reach) :] + unwrapped(piece)
            if any(needle in flat for needle in self.needles):
                return True
        return False

    def settled_length(self, text: str) -> int:
        """Where an ending begins that more text could turn into a secret."""
        offset = max(0, len(text) - self.reach)
        flat = unwrapped(text[offset:])
        starts = [
            start
            for needle in self.needles
            for start in occurrences(needle[:SHORTEST_HELD], flat)
            if len(flat) - start < len(needle) and needle.startswith(flat[start:])
        ]
        return offset + Positions(text[offset:])[min(starts)] if starts else len(text)


def occurrences(needle: str, text: str) -> Iterator[int]:
    position = -1
    while (position := text.find(needle, position + 1)) >= 0:
        yield position


def covered(text: str, spans: list[Span], start: int, end: int) -> str:
    pieces = []
    for span_start, span_end in spans:
        if span_end > start and span_start < end:
            pieces += [text[start:span_start], MASK]
            start = span_end
    return "".join(pieces) + text[start:end]


class MaskedStream:
    """Masks text that comes in pieces. It holds back an ending that looks like the start of a secret."""

    def __init__(self, masker: Masker) -> None:
        self.masker = masker
        self.passed = ""  # the end of what went out, since a secret may have begun there
        self.held = ""

    def feed(self, piece: str, *, final: bool = False) -> str:
        start, text = len(self.passed), self.passed + self.held + piece
        end = len(text) if final else max(start, self.masker.settled_length(text))
        spans = self.masker.spans(text)
        end = max([end, *(span_end for span_start, span_end in spans if span_start < end < span_end)])
        self.passed, self.held = text[max(0, end - self.masker.reach) : end], text[end:]
        return covered(text, spans, start, end) if end > start else ""


def map_strings(value: Any, change: Callable[[str], str], depth: int = DEEPEST_INPUT) -> Any:
    match value:
        case str():
            return change(value)
        case list() | dict() if depth == 0:
            return change(json.dumps(value, ensure_ascii=False))
        case list():
            return [map_strings(item, change, depth - 1) for item in value]
        case dict():
            return {change(key): map_strings(item, change, depth - 1) for key, item in value.items()}
        case int() | float() if change(str(value)) != str(value):
            return change(str(value))
    return value
