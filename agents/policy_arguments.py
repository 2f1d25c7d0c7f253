"""Whether a condition reads arguments as its tool gets them. One that doesn't would never hold, or always. Pure."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agents.teams.foresight import Tokens, tokens_of
from workspace.inputs import near_miss
from workspace.models.issues import KEY, Priority, Status

_TEXT = re.compile(r"""(["'])([^"'\\]*)\1""")
_NO_TEXT = re.compile(r"\d+|true|false")
_EDGES = ("", "(", ")", "[", "]", ",", "&&", "||", "?", ":")  # anything else beside a comparison may be part of it


@dataclass(frozen=True)
class Spelling:
    """Of an argument's values. By default they can be anything."""

    values: tuple[str, ...] = ()
    is_key: bool = False
    is_slug: bool = False

    def fault(self, literal: str) -> str:
        if not (quoted := _TEXT.fullmatch(literal)) and not _NO_TEXT.fullmatch(literal):
            return ""
        text = quoted[2] if quoted else literal
        if self.values and not (quoted and text in self.values):
            return f"It is one of {', '.join(self.values)}.{near_miss(text, self.values)}"
        if self.is_key and not KEY.fullmatch(text):
            meant = text.strip().upper()
            return "It is a key, such as ENG-42." + (f" Did you mean {meant}?" if KEY.fullmatch(meant) else "")
        if self.is_slug and text != (meant := "-".join(text.removeprefix("@").lower().split())):
            return f"It is a slug. Did you mean {meant}?"
        return ""


type Known = Mapping[str, Spelling]


def _free(*names: str) -> dict[str, Spelling]:
    return dict.fromkeys(names, Spelling())


_KEY, _SLUG, _STATUS = Spelling(is_key=True), Spelling(is_slug=True), Spelling(tuple(Status.values))
_ISSUE = _free("title", "description", "project", "labels", "due_date") | {
    "status": _STATUS,
    "priority": Spelling(tuple(Priority.values)),
    "assignee": _SLUG,
    "parent": _KEY,
    "blocked_by": _KEY,
}
# The tools are a layer above. A test holds this against their forms.
OWN_ARGUMENTS: dict[str, Known] = {
    "search_issues": _free("query", "changed_since", "skip") | {"status": _STATUS},
    "get_issue": _free("skip_newest") | {"key": _KEY},
    "create_issue": _ISSUE,
    "update_issue": _ISSUE | {"key": _KEY},
    "post_comment": _free("body", "reply_to") | {"key": _KEY},
    "set_status": {"key": _KEY, "status": _STATUS},
    "push_branch": {},
    "open_pull_request": _free("title", "body", "draft"),
    "ask_person": _free("question"),
    "hand_off": _free("task") | {"member": _SLUG},
    "read_shared": _free("key"),
    "write_shared": _free("key", "value", "version"),
    "load_skill": _free("name", "page"),
    "read_skill_file": _free("name", "page", "path"),
    "read_context_file": _free("name", "page"),
    "read_attachment": _free("name", "page"),
}


def known_from(schema: dict[str, Any]) -> Known | None:
    """None if it takes arguments besides those that it names."""
    if schema.get("additionalProperties") or "properties" not in schema:
        return None
    return {name: Spelling(_values_of(field, schema.get("$defs", {}))) for name, field in schema["properties"].items()}


def _values_of(field: dict[str, Any], definitions: dict[str, Any]) -> tuple[str, ...]:
    values = []
    for option in field.get("anyOf", [field]):
        named = definitions.get(option.get("$ref", "").rpartition("/")[2], option)
        if named.get("type") != "null":
            values += named.get("enum", [named.get("const")])
    return tuple(values) if all(isinstance(value, str) for value in values) else ()


def argument_fault(condition: str, tools: list[Known]) -> str:
    """`tools` are all that its rule stands for. It is enough that it suits one."""
    names = list(dict.fromkeys(name for known in tools for name in known))
    for name, literals in _readings(["", "", "", *tokens_of(condition), "", "", ""]):
        if name not in names:
            return f"There is no args.{name}. Its arguments: {', '.join(names) or 'none'}.{near_miss(name, names)}"
        for literal in literals:
            if all(faults := [known[name].fault(literal) for known in tools if name in known]):
                return f"args.{name} is never {literal}. {faults[0]}"
    return ""


def _readings(tokens: Tokens) -> Iterator[tuple[str, Tokens]]:
    """Each argument that is read, with the single tokens that it is compared with."""
    for place, token in enumerate(tokens):
        if token != "args" or tokens[place - 1] == ".":
            continue
        before = tokens[place - 3 : place]
        match tokens[place + 1 :]:
            case [".", name, *after] if name.isidentifier() and after[0] != "(":
                yield name, _compared(before, after)
            case ["[", quoted, "]", *after] if text := _TEXT.fullmatch(quoted):
                yield text[2], _compared(before, after)
            case [edge, *_] if edge in _EDGES and edge != "[" and before[0] in _EDGES and before[2] == "in":
                if text := _TEXT.fullmatch(before[1]):
                    yield text[2], []


def _compared(before: Tokens, after: Tokens) -> Tokens:
    if before[2] in ("==", "!=", "in") and before[0] in _EDGES and after[0] in _EDGES and after[0] != "[":
        return [before[1]]
    match after if before[2] in _EDGES else []:
        case ["==" | "!=", literal, edge, *_] if edge in _EDGES:
            return [literal]
        case ["in", "[", *rest] if "]" in rest:
            items = rest[: rest.index("]")]
            return items[::2] if set(items[1::2]) <= {","} else []
    return []
