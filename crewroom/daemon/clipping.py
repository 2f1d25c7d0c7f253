"""Keeps text within a size, and says so where it was cut. Mask first: a cut secret can't be recognised."""

import re

from crewroom.masking import MaskedStream, Masker

CLIPPED = "\n[… clipped …]\n"
UNSTORABLE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Without what UTF-8 or PostgreSQL can't hold."""
    return UNSTORABLE.sub("\ufffd", text.replace("\0", ""))


def clip(text: str, limit: int) -> str:
    """Keeps the beginning and the end, which is where results and errors are."""
    if len(text) <= limit:
        return text
    room = max(0, limit - len(CLIPPED))
    return text[: room - room // 4] + CLIPPED + text[len(text) - room // 4 :]


class Excerpt:
    """The masked beginning and end of a stream of any length."""

    def __init__(self, masker: Masker, limit: int) -> None:
        self.stream, self.limit = MaskedStream(masker), limit
        self.text = ""

    def add(self, piece: str) -> None:
        self.text += self.stream.feed(storable(piece))
        if len(self.text) > 4 * self.limit:
            self.text = self.text[: self.limit] + self.text[-self.limit :]

    def so_far(self) -> str:
        return clip(self.text, self.limit)

    def whole(self) -> str:
        self.text += self.stream.feed("", final=True)
        return self.so_far()

    def tail(self, length: int) -> str:
        text = self.whole().strip()
        return text if len(text) <= length else "…" + text[-length:]
