"""A YAML or JSON file of test cases. The server checks what they say."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from agents.manifests.documents import Node, read_documents
from agents.manifests.faults import FaultyManifest
from agents.manifests.text import MAX_BYTES, Bare
from workspace.errors import Problem, TooLarge
from workspace.inputs import near_miss

_KEYS = ("name", "input", "expect", "contains", "conditions")
_SHAPE = "It should hold `cases:` and a list, in which each case has an `input`."


def read_cases(file: Path, types: Mapping[str, str]) -> list[dict[str, Any]]:
    """`types` are those of the form's fields, by name: unquoted, 1.10 is a number in one and text in another."""
    with file.open("rb") as source:
        content = source.read(MAX_BYTES + 1)
    try:
        documents, faults = read_documents(content)
        if faults:
            raise FaultyManifest(*faults)
        return [_case(node, types) for node in _listed(documents)]
    except (FaultyManifest, TooLarge) as problem:
        raise Problem(f"{file}: {problem.message.replace('manifest', 'case file')}") from None
    except Problem as problem:
        raise Problem(f"{file}: {problem.message}") from None


def with_files_sent(
    cases: list[dict[str, Any]], types: Mapping[str, str], folder: Path, send: Callable[[Path], str]
) -> None:
    """A file field holds an upload's id, or a path within the folder, so that no case file can send out another."""
    sent: dict[Path, str] = {}
    for number, case in enumerate(cases, 1):
        given = case["input"] if isinstance(case.get("input"), dict) else {}
        for name in (name for name, value in given.items() if types.get(name) == "file" and value):
            with suppress(ValueError):
                UUID(str(given[name]))
                continue
            path = (folder / str(given[name]).replace("\\", "/")).resolve()
            if not (path.is_relative_to(folder.resolve()) and path.is_file()):
                raise Problem(f"Case {number}, {name}: There is no file {given[name]} within the case file's folder.")
            given[name] = sent[path] = sent.get(path) or send(path)


def _listed(documents: list[Node]) -> list[Node]:
    if len(documents) != 1:
        raise Problem(f"It {'holds several documents' if documents else 'is empty'}. {_SHAPE}")
    content = documents[0].content
    if isinstance(content, dict) and content.keys() == {"cases"}:
        content = content["cases"].content
    elif isinstance(content, dict) and "cases" in content:
        name, node = next(entry for entry in content.items() if entry[0] != "cases")
        raise Problem(f"Line {node.line}: There is no {name} at the top, only cases. Check its indentation.")
    if not isinstance(content, list):
        raise Problem(_SHAPE)
    return content


def _case(node: Node, types: Mapping[str, str]) -> dict[str, Any]:
    if not isinstance(node.content, dict):
        raise Problem(f"Line {node.line}: A case is a map, with an `input`.")
    case: dict[str, Any] = {}
    for key, part in node.content.items():
        if key not in _KEYS:
            hint = near_miss(key, _KEYS) or f" It can have: {', '.join(_KEYS)}."
            raise Problem(f"Line {part.line}: A case has no {key}.{hint}")
        if key == "input" and isinstance(part.content, dict):
            texts = {name for name, kind in types.items() if kind not in ("number", "boolean")}
            case[key] = {name: _value(inner, is_text=name in texts) for name, inner in part.content.items()}
        elif (value := _value(part, is_text=key in ("name", "conditions"))) is not None:
            case[key] = [value] if key == "conditions" and isinstance(value, str) else value
    return case


def _value(node: Node, *, is_text: bool = False) -> Any:
    content = node.content
    if isinstance(content, list):
        return [_value(item, is_text=is_text) for item in content]
    if isinstance(content, dict):
        return {name: _value(inner) for name, inner in content.items()}
    if not isinstance(content, Bare):
        return content
    value = content.value
    # What wouldn't be written back the same stays text, which is read as a number wherever one is wanted.
    is_as_written = isinstance(value, bool) or str(value) == content
    return value if value is None or (is_as_written and not is_text) else str(content)
