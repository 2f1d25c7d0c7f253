"""Finding the JSON in an agent's final message, and saying it to people. Pure."""

import json
import re
from collections.abc import Iterator

from pydantic import JsonValue
from pydantic_core import from_json

from agents.contract import check_nesting
from workspace.inputs import MAX_TEXT
from workspace.markdown import as_plain_text
from workspace.text import shorten, without_nul

SOURCES, CONTENT = "_sources", "_content"  # beside the fields of an output
OUTPUT_RETRIES = 2
MOST_SOURCES = 10  # of one field


def json_in(answer: str) -> JsonValue:
    """The whole message, or its last code block, or what stands between its outer braces. Raises ValueError."""
    faults = []
    for candidate in _candidates(without_nul(answer).strip()):
        try:
            value: JsonValue = from_json(candidate, allow_inf_nan=False)
            json.dumps(value, allow_nan=False)  # 1e999 is read as infinity
        except ValueError as error:
            faults.append((len(candidate) if candidate.startswith(("{", "[")) else 0, error))
        else:
            return check_nesting(value)
    length, cause = max(faults, key=lambda fault: fault[0])
    raise ValueError(f"It is not valid JSON: {cause}." if length else "It holds no JSON.")


def _candidates(answer: str) -> Iterator[str]:
    yield answer
    blocks = re.split(r"(?m)^ {0,3}```.*$", answer)[1::2]
    yield from [block.strip() for block in blocks if block.lstrip().startswith(("{", "["))][-1:]
    if 0 <= (start := answer.find("{")) < (end := answer.rfind("}")):
        yield answer[start : end + 1]


def sources_by_field(claimed: JsonValue, output: JsonValue) -> dict[str, list[str]]:
    """A source of `findings[2]` counts for `findings`. What names no field, or is no text, is left out."""
    if not (isinstance(claimed, dict) and isinstance(output, dict)):
        return {}
    sources: dict[str, list[str]] = {}
    for path, given in claimed.items():
        field = path if path in output else re.split(r"[.\[]", path)[0]
        names = [name for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)]
        if field in output:
            named = [*sources.get(field, []), *(shorten(name, 2000) for name in names if name.strip())]
            sources[field] = list(dict.fromkeys(named))[:MOST_SOURCES]
    return {field: names for field, names in sources.items() if names}


def in_words(value: JsonValue) -> str:
    """On one line."""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {in_words(inner)}" for name, inner in value.items()) or "None"
    if isinstance(value, list):
        return ", ".join(map(in_words, value)) or "None"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "None" if value is None else str(value)


def as_markdown(output: JsonValue) -> str:
    """For a comment. No value can become a link or a mention."""
    lines = []
    for name, value in output.items() if isinstance(output, dict) else [("Output", output)]:
        items = value if isinstance(value, list) else []
        lines.append(f"- **{_plain(name) or '…'}:** {'' if items else _plain(value)}")
        lines += [f"  - {_plain(item)}" for item in items]
    text = "\n".join(lines)
    return text if len(text) <= MAX_TEXT // 10 else text[: MAX_TEXT // 10].rpartition("\n")[0] + "\n- …"


def _plain(value: JsonValue) -> str:
    return as_plain_text(shorten(in_words(value), 2000))
