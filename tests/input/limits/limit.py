"""A number of docs/limits.md, a way to send just so much, and what must come of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

KIB, MIB = 2**10, 2**20


@dataclass
class Limit:
    row: str  # how it begins in the table
    stated: str  # as it is written there
    send: Callable  # (client, amount) → a reply
    slow: bool = False
    says: str = ""  # where the message words it otherwise
    slack: int = 0  # for what is counted with it, such as the quotes of JSON

    @property
    def size(self):
        return "huge" if self.amount > 100 * MIB else "large" if self.slow else "small"

    @property
    def amount(self):
        number, _, unit = self.stated.partition(" ")
        return int(number.replace(",", "")) * {"": 1, "KiB": KIB, "MiB": MIB, "million": 10**6}[unit]

    def faults(self, under, over):
        if under.status >= 300:
            yield f"refused under it with {under.status} {under.text[:300]}"
        if not (400 <= over.status < 500 and re.search(rf"\b{self.says or self.stated}\b", over.text)):
            yield f"over it, {over.status} {over.text[:300]}"


@dataclass
class Clip(Limit):
    """What is over it is left out, not refused. `send` returns how much was kept."""

    left: int | None = None  # of one too many, if not just the limit

    def faults(self, under, over):
        if under != self.amount - self.slack:
            yield f"under it, {under:,} were kept"
        if over != (self.amount if self.left is None else self.left):
            yield f"over it, {over:,} were kept"
