"""What an admin says of a webhook."""

from base64 import b64decode
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from workspace.inputs import BlankIsNone, Input, Name, OneLine, Storable, is_web_address
from workspace.models.webhooks import WebhookEvent

SECRET_PREFIX = "whsec_"


def _address(text: str) -> str:
    if not is_web_address(text):
        raise ValueError("Give a whole address, such as https://example.com/hooks/crewroom.")
    if "@" in urlsplit(text).netloc or "#" in text:
        raise ValueError("Leave out any user name, password or #. The signature tells the receiver who is calling.")
    return text


def _secret(text: str) -> str:
    with suppress(ValueError):
        key = b64decode(text.removeprefix(SECRET_PREFIX), validate=True)
        if text.startswith(SECRET_PREFIX) and 24 <= len(key) <= 64:
            return text
    raise ValueError(f"A secret is {SECRET_PREFIX} and then 24 to 64 bytes in base64. Leave it out to have one made.")


def _some(events: list[WebhookEvent]) -> list[WebhookEvent]:
    if not events:
        raise ValueError("Choose at least one.")
    return [event for event in WebhookEvent if event in events]


Address = Annotated[str, Field(max_length=2000), OneLine, Storable, AfterValidator(_address)]
Events = Annotated[list[WebhookEvent], AfterValidator(_some)]
Secret = Annotated[Annotated[str, OneLine, AfterValidator(_secret)] | None, BlankIsNone]


class NewWebhook(Input):
    url: Address
    name: Annotated[Name | None, BlankIsNone] = Field(None, description="By default, its host.")
    events: Events = Field(list(WebhookEvent), description="By default, all.")
    secret: Secret = Field(None, description="By default, a new one.")


class WebhookChanges(Input):
    url: Address = ""
    name: Name = ""
    events: Events = []


class SecretChange(Input):
    secret: Secret = Field(None, description="By default, a new one.")
    overlap_hours: int = Field(24, ge=0, le=168, description="For so long, the former secret signs as well.")


class DeliveryFilters(Input):
    status: Literal["waiting", "held", "sending", "sent", "failed"] | None = None
