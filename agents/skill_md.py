"""The SKILL.md format: YAML front matter, then Markdown. Pure."""

import re
from collections.abc import Mapping
from typing import Any

from agents.front_matter import read_fields

SKILL_MD = "SKILL.md"
MAX_FRONT_MATTER = 20_000

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_NAMES_A_SKILL = re.compile(r"""^["']?(name|description)["']? *:""", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Raises ValueError. Text between two rules is front matter only if it has a name or a description."""
    found = _FRONT_MATTER.match(text)
    if not found and re.match(r"---[ \t]*\n(name|description):", text):
        raise ValueError("End the front matter with a line of three hyphens.")
    if not (found and _NAMES_A_SKILL.search(found[1])):
        return {}, text
    if len(found[1]) > MAX_FRONT_MATTER:
        raise ValueError(f"Front matter can have at most {MAX_FRONT_MATTER:,} characters.")
    return read_fields(found[1]), text[found.end() :]


def write_skill_md(fields: Mapping[str, str | Mapping[str, str]], body: str) -> str:
    lines = []
    for name, value in fields.items():
        if value and isinstance(value, str):
            lines.append(f"{name}: {_quoted(value)}")
        elif value and isinstance(value, Mapping):
            lines += [f"{name}:", *(f"  {_quoted(key)}: {_quoted(value[key])}" for key in sorted(value))]
    return "\n".join(["---", *lines, "---", "", body])


def _quoted(text: str) -> str:
    """Some tools end front matter at three hyphens, wherever they stand."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("--", "-\\x2d")
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'
