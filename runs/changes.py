"""What differs between two results for one target. Pure."""

from collections.abc import Collection

from pydantic import BaseModel, JsonValue

from runs.answers import in_words
from workspace.text import shorten

WHOLE = "answer"  # the one field of a result that is no object


class Change(BaseModel):
    field: str
    old: JsonValue
    new: JsonValue

    @property
    def was(self) -> str:
        return in_words(self.old)

    @property
    def now(self) -> str:
        return in_words(self.new)

    def __str__(self) -> str:
        return f"{self.field}: {self.was} → {self.now}"


def as_fields(output: JsonValue) -> dict[str, JsonValue]:
    return output if isinstance(output, dict) else {WHOLE: output}


def in_short(output: dict[str, JsonValue]) -> list[tuple[str, str]]:
    """The first fields that hold something, each with its name. A whole answer needs none."""
    if list(output) == [WHOLE]:
        return [("", shorten(in_words(output[WHOLE]), 200))]
    filled = [name for name, value in output.items() if value not in (None, "", [], {})]
    return [(name, shorten(in_words(output[name]), 80)) for name in filled[:6]]


def changes_between(old: JsonValue, new: JsonValue, watched: Collection[str] = ()) -> list[Change]:
    """With none watched, all fields are. A field that is left out is as one that is null."""
    before, after = as_fields(old), as_fields(new)
    return [
        Change(field=name, old=before.get(name), new=after.get(name))
        for name in after | before
        if (not watched or name in watched) and before.get(name) != after.get(name)
    ]
