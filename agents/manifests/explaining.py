"""pydantic's complaints about a document, in terms of its YAML."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agents.config import AgentChanges
from agents.manifests.declared import Document
from agents.manifests.definition import AT_THE_TOP, IN_METADATA, path_of
from agents.manifests.expected import Expected
from agents.manifests.faults import MAX_FAULTS, Fault, Path
from agents.manifests.schema import KINDS
from agents.manifests.team_definition import TeamSpec
from workspace.inputs import explain, near_miss


def faults_of(error: ValidationError, document: Document, expected: Expected) -> list[Fault]:
    return [_fault(document, expected, details) for details in error.errors(include_url=False)[: MAX_FAULTS + 1]]


def path_in(error: ErrorDetails) -> Path:
    return tuple(part for part in error["loc"] if part != "[key]")


def _fault(document: Document, expected: Expected, error: ErrorDetails) -> Fault:
    path = path_in(error)
    path = (found := document.node.find(path)[0]) + path[len(found) :]
    match error["type"]:
        case "extra_forbidden":
            message = "There is no such field." + _meant(path, expected)
        case "enum" | "literal_error":
            values = list(KINDS) if path == ("kind",) else expected.at(path).values
            message = f"Use one of: {', '.join(values)}.{near_miss(str(error['input']), values)}"
        case "model_type" if path[:2] == ("spec", "members"):
            message = "Give a member as { agent: its-slug, role: … } or { person: their-slug, role: … }."
        case "model_type" | "dict_type":
            message = "Give a map here: names, each with a colon and a value."
        case "list_type":
            message = "Give a list here, as [one, two] or as lines that begin with a hyphen."
        case "too_short":
            message = "Give at least one."
        case "string_type" if isinstance(error["input"], list) and path[-1] in ("to", "leader", "agent", "person"):
            message = "Give one slug here, with no brackets. It can't be a list."
        case "string_type" if isinstance(error["input"], list):
            message = "Give one value here, not a list. If it is text that begins with a bracket, put it in quotes."
        case "string_type":
            message = "Give text here. Put it in quotes if it holds a colon, or begins with a bracket."
        case "int_parsing" | "int_type" | "int_from_float":
            message = "Give a whole number."
        case "bool_parsing" | "bool_type":
            message = "Give true or false."
        case _:
            message = explain(error)
    return document.fault(path, message)


def _meant(path: Path, expected: Expected) -> str:
    name, is_team = str(path[-1]), expected.at(("kind",)).values == ["Team"]
    settings = (*IN_METADATA, *TeamSpec.model_fields) if is_team else AgentChanges.model_fields
    if name in settings and path[:-1] in ((), ("metadata",), ("spec",)):
        return f" Move it {'to the top level' if name in AT_THE_TOP else f'under {path_of(name)[0]}'}."
    if is_team and path[:-1] == ("spec",) and name in expected.at(("spec", "limits")).fields:
        return " Move it under limits."
    hint = near_miss(name, expected.at(path[:-1]).fields)
    is_inside_a_flow_map = " " in name and not hint
    return " If it is part of the text before it, put that text in quotes." if is_inside_a_flow_map else hint
