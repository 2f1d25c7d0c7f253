from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    excerpt: str
    published: str


@dataclass(frozen=True)
class Hits:
    hits: list[Hit]
    may_go_on: bool
    note: str = ""
