"""GitHub's description, as a judge of requests and replies, and as the source of every field that no test minds."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

_FILLERS = {"string": "x", "integer": 1, "number": 1, "boolean": False, "null": None}
_FORMATS = {"date-time": "2027-01-01T00:00:00Z", "uri": "https://github.example/x"}


@cache
def _document(part):
    """OpenAPI 3.0's `nullable` is put as JSON Schema has it."""

    def as_json_schema(node):
        if node.get("nullable") is not True:
            return node
        return {"anyOf": [{name: value for name, value in node.items() if name != "nullable"}, {"type": "null"}]}

    return json.loads(Path(__file__).with_name("description.json").read_text(), object_hook=as_json_schema)[part]


def _resolved(part, node):
    while "$ref" in node:
        kind, name = node["$ref"].split("/")[2:]
        node = _document(part)["components"][kind][name]
    return node


def _check(part, schema, value):
    Draft202012Validator(schema | {"components": _document(part)["components"]}).validate(value)


def _filled(part, schema, given=...):
    """What is given, with whatever else the schema requires. A field that it doesn't know is an error."""
    schema = _resolved(part, schema)
    if given is None or isinstance(given, str | int):
        return given
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _filled(part, choices[0], given)
    if parts := [_resolved(part, one) for one in schema.get("allOf", ())]:
        properties = {name: field for one in reversed(parts) for name, field in one.get("properties", {}).items()}
        schema = {
            "type": "object",
            "properties": properties,
            "required": [n for one in parts for n in one.get("required", ())],
        }
    kind = schema.get("type", "object")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "array":
        return [] if given is ... else [_filled(part, schema["items"], item) for item in given]
    if kind == "object":
        fields = dict.fromkeys(schema.get("required", ()), ...) | ({} if given is ... else given)
        return {name: _filled(part, schema["properties"][name], value) for name, value in fields.items()}
    return schema["enum"][0] if "enum" in schema else _FORMATS.get(schema.get("format"), _FILLERS[kind])


class Operation:
    """Raises if the request isn't one that GitHub describes."""

    def __init__(self, method, path, query, body):
        for template, methods in _document("rest")["paths"].items():
            if found := re.fullmatch(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", template), path):
                self._described, self.values = methods[method.lower()], found.groupdict() | query
                break
        else:
            raise LookupError(f"GitHub has no {method} {path}")
        self.name = re.sub(r"\W", "_", self._described["operationId"])
        parameters = [_resolved("rest", one) for one in self._described.get("parameters", ())]
        schemas = {one["name"]: one["schema"] for one in parameters}
        for name, value in self.values.items():
            self.values[name] = int(value) if schemas[name]["type"] == "integer" else value
            _check("rest", schemas[name], self.values[name])
        if content := self._described.get("requestBody", {}).get("content"):
            self.values["body"] = json.loads(body)
            _check("rest", content["application/json"]["schema"] | {"additionalProperties": False}, self.values["body"])

    def reply(self, status, given):
        """Refusals that any operation can give, such as a rate limit's, are described in GitHub's prose only."""
        described = self._described["responses"].get(str(status))
        if described is None:
            assert status >= 300, f"{self.name} never answers {status}"
            return given
        if not (content := _resolved("rest", described).get("content")):
            return None
        return _made("rest", json.dumps(content["application/json"]["schema"]), json.dumps(given))


def event(name, given):
    return _made("webhooks", json.dumps(_document("webhooks")["events"][name]["schema"]), json.dumps(given))


@cache  # most replies are given again and again
def _made(part, schema, given):
    value = _filled(part, json.loads(schema), json.loads(given))
    _check(part, json.loads(schema), value)
    return value
