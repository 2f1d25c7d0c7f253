"""What a model is given: short records without their empty fields, in lists that say what they leave out."""

from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from workspace.text import shorten

LONGEST_TEXT, LONGEST_LIST, DEEPEST = 1000, 20, 8


def compact(value: Any, depth: int = DEEPEST) -> Any:
    match value:
        case str():
            return shorten(value.replace("\0", ""), LONGEST_TEXT)
        case list() | dict() if depth == 0:
            return "…"
        case list():
            items = [item for item in (compact(item, depth - 1) for item in value) if _tells(item)]
            left_out = len(items) - LONGEST_LIST
            return [*items[:LONGEST_LIST], f"… and {left_out:,} more, not shown"] if left_out > 0 else items
        case dict():
            fields = {key: item if key == "source_url" else compact(item, depth - 1) for key, item in value.items()}
            return {key: item for key, item in fields.items() if _tells(item)}
    return value


def listing(records: Sequence[Any], *, total: int, page: int, size: int, none: str, note: str = "") -> JsonValue:
    """One page of `total` records. `none` says what it means that there are none at all."""
    first, last = (page - 1) * size + 1, (page - 1) * size + len(records)
    if not total:
        extent = none
    elif not records:
        extent = f"There is no page {page}: the last is {-(-total // size)}."
    elif last < total:
        extent = f"These are only {first} to {last} of {total:,}. Ask for page {page + 1}, or narrow the search."
    else:
        extent = ""
    onward = {"next_page": page + 1} if records and last < total else {}
    return {"total": total, **onward, **noted(extent, note), "results": [compact(record) for record in records]}


def noted(*notes: str) -> dict[str, Any]:
    return {"note": " ".join(filter(None, notes))} if any(notes) else {}


def is_whole(records: Sequence[Any], *, total: int, page: int, size: int) -> bool:
    """Whether a service's page agrees with its own count."""
    return len(records) <= min(size, total) and (bool(records) or total <= (page - 1) * size)


def joined(*parts: str | None, by: str = " ") -> str:
    return by.join(part.strip() for part in parts if part and part.strip())


def _tells(value: Any) -> bool:
    return value not in (None, "", [], {})
