"""The OpenAPI document: what DRF's views say of themselves, the routes that are plain views, and the errors."""

from typing import Any, get_type_hints

from django.urls import get_resolver
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from pydantic import BaseModel

from crewroom import protocol
from crewroom.api import components as _components  # noqa: F401  (an extension is in use once it is imported)
from crewroom.api.authentication import BearerAuthentication
from crewroom.api.daemon_routes import EXCHANGES
from crewroom.api.descriptions import apply_descriptions
from crewroom.api.explanations import explain
from crewroom.api.webhook_document import described_events

type Json = dict[str, Any]

_TEXT = {"type": "string"}
_BYTES = {"type": "string", "format": "binary"}
_ID = {"in": "path", "name": "id", "required": True, "schema": {"type": "string", "format": "uuid"}}
_DAEMONS: Json = {"security": [{"daemon": []}]}
_SIGNATURE_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature", "X-Hub-Signature-256")
_OTHER_TOKENS = {
    "run": "A run's CREWROOM_TOKEN, which acts as its agent and ends with it.",
    "daemon": "What pairing returns.",
    "metrics": "CREWROOM_METRICS_TOKEN.",
}


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Document(SchemaGenerator):
    def get_schema(self, request: Any = None, public: bool = False) -> Json:
        get_resolver().url_patterns  # noqa: B018  (a command hasn't loaded the routes yet)
        apply_descriptions()
        document: Json = super().get_schema(request, public)
        components = document["components"]
        fault = _object(code=_TEXT, message=_TEXT)
        fault["properties"]["fields"] = {"type": "object", "additionalProperties": _TEXT}
        components["schemas"]["Error"] = _object(error=fault)
        for name, whence in _OTHER_TOKENS.items():
            components["securitySchemes"][name] = {"type": "http", "scheme": "bearer", "description": whence}
        document["paths"] |= _hooks() | _daemons(components["schemas"])
        refusal = _reply("A refusal. Its message says what to do.", {"$ref": "#/components/schemas/Error"})
        document["paths"] |= _probes(refusal) | _reference()
        views = {endpoint[0]: endpoint[-1].cls for endpoint in self.endpoints or ()}
        explain(document, {path for path, view in views.items() if getattr(view, "open_to_runs", False)})
        document["webhooks"] = described_events(components["schemas"])
        return document


def _hooks() -> Json:
    taken = _object(id=_ID["schema"], repeated={"type": "boolean"})
    deliver = {
        "operationId": "deliver_webhook",
        "description": "Starts an automation. Sign it by the Standard Webhooks scheme or by GitHub's; send no token.",
        "parameters": [dict(_ID), *({"in": "header", "name": name, "schema": _TEXT} for name in _SIGNATURE_HEADERS)],
        "requestBody": {"content": {"application/json": {"schema": {}}, "text/plain": {"schema": _TEXT}}},
        "responses": {"202": _reply("It is stored.", taken), "200": _reply("It was stored before.", taken)},
    }
    signed = (
        {"in": "header", "name": f"X-Slack-{name}", "schema": _TEXT} for name in ("Request-Timestamp", "Signature")
    )
    slack_event = {
        "operationId": "deliver_slack_event",
        "description": "Where Slack's Events API reaches the agent with this id. Slack signs it, and sends no token.",
        "tags": ["agents"],
        "parameters": [_ID, *signed],
        "requestBody": {"content": {"application/json": {"schema": {}}}},
        "responses": {"200": _reply("It is taken, now or before.", {"type": "object"})},
    }
    of_github = ("X-Hub-Signature-256", "X-GitHub-Event", "X-GitHub-Delivery")
    from_github = {
        "operationId": "deliver_github_event",
        "description": "For a connected repository's webhook. The pull request that it concerns is read from GitHub.",
        "tags": ["repositories"],
        "parameters": [_ID, *({"in": "header", "name": name, "schema": _TEXT} for name in of_github)],
        "requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}},
        "responses": {"202": _reply("It is taken.", _object(concerns_a_branch={"type": "boolean"}))},
    }
    hooks = {"/hooks/{id}": deliver, "/hooks/slack/{id}": slack_event, "/hooks/github/{id}": from_github}
    return {route: {"post": operation} for route, operation in hooks.items()}


def _daemons(schemas: Json) -> Json:
    def refer_to(model: type[BaseModel]) -> Json:
        schema = model.model_json_schema(ref_template="#/components/schemas/Daemon{model}")
        for name, part in [*schema.pop("$defs", {}).items(), (model.__name__, schema)]:
            schemas[f"Daemon{name}"] = part
        return {"$ref": f"#/components/schemas/Daemon{model.__name__}"}

    paths = {}
    for route, (message, act) in EXCHANGES.items():
        answer = get_type_hints(act)["return"]
        post = {
            "operationId": f"daemon_{route.replace('-', '_')}",
            "requestBody": {"required": True, "content": {"application/json": {"schema": refer_to(message)}}},
            "responses": {"200": _reply("", refer_to(answer) if issubclass(answer, BaseModel) else _object())},
        }
        paths[f"{protocol.DAEMON_PATH}/{route}"] = {"post": post | _DAEMONS}
    for route, media_type in (("bundles", "application/octet-stream"), ("materials", "application/jsonl")):
        responses = {"200": _reply("", _BYTES, media_type)}
        get = {"operationId": f"daemon_{route}", "parameters": [dict(_ID)], "responses": responses}
        paths[f"{protocol.DAEMON_PATH}/{route}/{{id}}"] = {"get": get | _DAEMONS}
    return paths


def _probes(refusal: Json) -> Json:
    def probe(name: str, responses: Json, **more: object) -> Json:
        return {f"/{name}": {"get": {"operationId": name, "responses": responses, **more}}}

    state = _object(status=_TEXT)
    parts = _object(status=_TEXT, checks={"type": "object", "additionalProperties": _TEXT})
    scraped = {"200": _reply("For Prometheus.", _TEXT, "text/plain"), "401": refusal}
    scraped["404"] = {"description": "CREWROOM_METRICS_TOKEN is not set."}
    return {
        **probe("healthz", {"200": _reply("It is alive.", state), "503": _reply("It is not.", state)}),
        **probe("readyz", {"200": _reply("It can take requests.", parts), "503": _reply("It can't.", parts)}),
        **probe("metrics", scraped, security=[{"metrics": []}]),
    }


def _reference() -> Json:
    page = _reply("The page.", _TEXT, "text/html")
    query = {"in": "query", "name": "q", "schema": _TEXT, "description": "Words to find among the operations."}
    subject = {"in": "path", "name": "subject", "required": True, "schema": _TEXT, "description": "Such as issues."}
    replies = {"200": page, "404": _reply("There is no such subject.", _TEXT, "text/html")}
    replies["404"]["content"]["application/json"] = {"schema": {"$ref": "#/components/schemas/Error"}}
    return {
        "/v1/docs": {"get": {"operationId": "reference", "parameters": [query], "responses": {"200": page}}},
        "/v1/docs/{subject}": {"get": {"operationId": "reference_on", "parameters": [subject], "responses": replies}},
    }


def _object(**properties: object) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _reply(description: str, schema: Json, media_type: str = "application/json") -> Json:
    return {"description": description, "content": {media_type: {"schema": schema}}}
