"""The OpenAPI document by subject, in the form that the templates draw."""

import json
import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property

from django.conf import settings
from django.utils.text import slugify

from crewroom.api.operations import SUBJECTS
from crewroom.api.reference.fields import Json, Row, Schemas
from workspace.text import holds_words

_HELD_IN = {"token": "CREWROOM_TOKEN", "run": "CREWROOM_TOKEN", "daemon": "DAEMON_TOKEN"}
_HELD_IN["metrics"] = "CREWROOM_METRICS_TOKEN"
_HOLDERS = {"run": "A run's token", "daemon": "A daemon's token", "metrics": "The metrics token"}
_SAMPLES = {
    "key": "ENG-42",
    "number": "2",
    "name": "notes.md",
    "path": "SKILL.md",
    "subject": "issues",
    "file": "$FILE_ID",
}


@dataclass(frozen=True)
class Reply:
    status: str
    description: str
    media: str
    rows: list[Row]


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    stated: Json
    document: Json

    @property
    def anchor(self) -> str:
        return slugify(f"{self.method} {re.sub(r'[/.]', ' ', self.path.removeprefix('/v1'))}")

    @property
    def subject(self) -> str:
        return slugify(self.stated["tags"][0])

    @property
    def scopes(self) -> list[str] | None:
        """None if a person's token is not the way in."""
        return next((way["token"] for way in self.stated["security"] if "token" in way), None)

    @property
    def other_holders(self) -> list[str]:
        return [_HOLDERS[name] for way in self.stated["security"] for name in way if name in _HOLDERS]

    @cached_property
    def words(self) -> str:
        """What a search looks in."""
        schemas = Schemas(self.document["components"]["schemas"])
        names = [row.name for row in (*self.parameters(schemas), *self.body(schemas))]
        told = [self.stated["summary"], self.stated.get("description", ""), *self.stated["tags"]]
        return " ".join([self.method, self.path, *told, *(self.scopes or ()), *names])

    def parameters(self, schemas: Schemas) -> list[Row]:
        """The introduction tells of Idempotency-Key, which every POST takes."""
        return [
            schemas.row(
                one["name"],
                one["schema"] | {"description": one.get("description", "")},
                is_required=one.get("required", False),
            )
            for one in sorted(self.stated.get("parameters", []), key=lambda one: one["in"] != "path")
            if one["name"] != "Idempotency-Key"
        ]

    def body(self, schemas: Schemas) -> list[Row]:
        schema = self._content.get("application/json", {}).get("schema", {})
        return schemas.rows(schema, with_defaults=self.method != "PATCH")

    def replies(self, schemas: Schemas) -> list[Reply]:
        def fields(reply: Json) -> list[Row]:
            schema = reply.get("content", {}).get("application/json", {}).get("schema", {})
            is_a_page = schema.get("$ref", "").endswith("Page")
            return schemas.rows(schemas.resolved(schema)["properties"]["results"]["items"] if is_a_page else schema)

        return [
            Reply(status, reply["description"], ", ".join(reply.get("content", ())), fields(reply))
            for status, reply in sorted(self.stated["responses"].items())
            if "$ref" not in reply
        ]

    @property
    def refusals(self) -> list[tuple[str, str]]:
        shared = self.document["components"]["responses"]
        return [
            (status, shared[reply["$ref"].rpartition("/")[2]]["description"])
            for status, reply in self.stated["responses"].items()
            if "$ref" in reply and status.isdecimal()
        ]

    @property
    def curl(self) -> str:
        samples = _SAMPLES | {"name": "house-style"} if "/skills/" in self.path else _SAMPLES
        path = re.sub(r"{(\w+)}", lambda name: samples.get(name[1], f"${name[1].upper()}"), self.path)
        needed = [one for one in self.stated.get("parameters", []) if one.get("required")]
        query = "&".join(f"{one['name']}={_SAMPLES.get(one['name'], '…')}" for one in needed if one["in"] == "query")
        verb = "" if self.method == "GET" else f"-X {self.method} "
        lines = [f'curl {verb}"{settings.BASE_URL}{path}{query and "?"}{query}"']
        if holder := next((name for way in self.stated["security"] for name in way), None):
            lines.append(f'-H "Authorization: Bearer ${_HELD_IN[holder]}"')
        elif signed := [one["name"] for one in self.stated.get("parameters", []) if one["in"] == "header"]:
            lines.append(f'-H "{signed[-1]}: $SIGNATURE"')
        if as_json := self._content.get("application/json"):
            body = shlex.quote(json.dumps(as_json["example"], ensure_ascii=False))
            lines += ['-H "Content-Type: application/json"', f"-d {body}"]
        elif self._content:
            lines.append('--data-binary "@$FILE"')
        kinds = {
            kind
            for status, reply in self.stated["responses"].items()
            if status < "3"
            for kind in reply.get("content", ())
        }
        if kinds and not any(kind.startswith("text/") or kind.endswith(("json", "yaml")) for kind in kinds):
            lines.append("-o download")
        return " \\\n  ".join(lines)

    @property
    def _content(self) -> Json:
        return dict(self.stated.get("requestBody", {}).get("content", {}))


@dataclass(frozen=True)
class Chapter:
    name: str
    description: str
    operations: list[Operation]
    events: list[Operation]  # what Crewroom itself sends, each with its name for a path

    @property
    def slug(self) -> str:
        return slugify(self.name)

    def matching(self, query: str) -> "Chapter":
        return replace(self, operations=[one for one in self.operations if holds_words(one.words, query)])


def chapters_of(document: Json) -> list[Chapter]:
    places = {name: place for subject in SUBJECTS for place, name in enumerate(subject.operations)}
    operations = sorted(_all_in(document, "paths"), key=lambda one: places.get(f"{one.method} {one.path}", 0))
    told = {tag["name"]: tag["description"] for tag in document["tags"]}
    events = _all_in(document, "webhooks")

    def on(name: str, among: list[Operation]) -> list[Operation]:
        return [one for one in among if name in one.stated["tags"]]

    names = dict.fromkeys([*told, *(one.stated["tags"][0] for one in operations)])
    return [Chapter(name, told.get(name, ""), on(name, operations), on(name, events)) for name in names]


def _all_in(document: Json, part: str) -> list[Operation]:
    return [
        Operation(method.upper(), path, stated, document)
        for path, methods in document[part].items()
        for method, stated in methods.items()
    ]
