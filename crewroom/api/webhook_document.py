"""The OpenAPI document's `webhooks`: what Crewroom itself sends."""

from typing import Any

from crewroom.api.components import DistinctNames
from crewroom.webhook_payloads import DATA_OF, payload_of
from workspace.models.webhooks import TEST_EVENT, WebhookEvent

_HEADERS = {
    "webhook-id": "The same on every attempt at one delivery.",
    "webhook-timestamp": "Of this attempt, in seconds since 1970.",
    "webhook-signature": "By the Standard Webhooks scheme. Two, while a former secret still signs.",
}


def described_events(schemas: dict[str, Any]) -> dict[str, Any]:
    """Adds to `schemas` those that it refers to."""
    summaries, described = dict(WebhookEvent.choices) | {TEST_EVENT: "An admin sends a test"}, {}
    for event in DATA_OF:
        schema = payload_of(event).model_json_schema(
            ref_template="#/components/schemas/{model}", mode="serialization", schema_generator=DistinctNames
        )
        for name, part in schema.pop("$defs").items():
            schemas.setdefault(name, part)
        schema["title"], schema["properties"]["type"]["const"] = str(event), str(event)
        post = {
            "operationId": f"on_{event.replace('.', '_')}",
            "summary": summaries[event],
            "tags": ["Webhooks"],
            "parameters": [
                {"in": "header", "name": name, "required": True, "description": what, "schema": {"type": "string"}}
                for name, what in _HEADERS.items()
            ],
            "requestBody": {"required": True, "content": {"application/json": {"schema": schema}}},
            "responses": {
                "2XX": {"description": "It is taken."},
                "410": {"description": "The webhook is turned off."},
                "default": {"description": "It is sent again later, and no sooner than Retry-After says."},
            },
        }
        described[str(event)] = {"post": post}
    return described
