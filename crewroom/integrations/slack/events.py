"""What the Events API sends, and whether Slack sent it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from workspace.errors import Invalid, Unauthenticated

Id = Annotated[str, Field(pattern=r"^[A-Z0-9_]{2,40}$")]
Ts = Annotated[str, Field(pattern=r"^[0-9]{1,12}\.[0-9]{1,9}$")]
Text = Annotated[str, AfterValidator(lambda text: text.replace("\0", "\N{REPLACEMENT CHARACTER}"))]

_SLACKBOT = "USLACKBOT"
_TYPED_BY_A_PERSON = (None, "file_share", "thread_broadcast", "me_message")  # the rest are edits, joins and the like


def is_channel(channel: str) -> bool:
    """As against a person's direct messages with the bot."""
    return bool(channel) and not channel.startswith("D")


class Message(BaseModel, defer_build=True):
    ts: Ts
    user: Id | None = None
    text: Text = ""
    subtype: str | None = None
    bot_id: str | None = None
    blocks: list[dict[str, Any]] = []
    files: list[Any] = []

    def asks(self, bot_user: str, channel: str) -> bool:
        """Whether a person wrote it to the bot. No bot's message counts, so two agents can't keep each other going."""
        if self.bot_id or self.user in (bot_user, _SLACKBOT) or self.subtype not in _TYPED_BY_A_PERSON:
            return False
        return not is_channel(channel) or bool(re.search(f"<@{bot_user}[|>]", self.text))


class Said(Message):
    """A `message` or `app_mention` event."""

    user: Id
    channel: Id
    thread_ts: Ts | None = None
    edited: Any = None


class Envelope(BaseModel, defer_build=True):
    type: str
    challenge: Annotated[str, Field(pattern=r"^[\w-]{0,200}$")] = ""
    api_app_id: str = ""
    team_id: str = ""
    authorizations: list[dict[str, Any]] = []
    event: dict[str, Any] = {}

    @classmethod
    def read(cls, body: bytes) -> "Envelope":
        try:
            return cls.model_validate_json(body)
        except ValidationError:
            raise Invalid("This is not an event of Slack's Events API.") from None

    def is_for(self, *, team_id: str, bot_user: str) -> bool:
        """An app that is installed in a second Slack workspace signs that one's events with the same secret."""
        return self.team_id == team_id or any(one.get("user_id") == bot_user for one in self.authorizations)

    def ends_the_token_of(self, bot_user: str) -> bool:
        tokens = self.event.get("tokens") if self.event.get("type") == "tokens_revoked" else None
        bots = tokens.get("bot") if isinstance(tokens, dict) else None
        return self.event.get("type") == "app_uninstalled" or (isinstance(bots, list) and bot_user in bots)

    def said_to(self, bot_user: str) -> Said | None:
        if self.event.get("type") not in ("message", "app_mention"):
            return None
        try:
            said = Said.model_validate(self.event)
        except ValidationError:  # edits and deletions have another shape
            return None
        return said if said.asks(bot_user, said.channel) and not said.edited else None


def check_signature(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    from slack_sdk.signature import SignatureVerifier  # on first use: it loads all of slack_sdk

    timestamp, signature = headers.get("X-Slack-Request-Timestamp", ""), headers.get("X-Slack-Signature", "")
    if not (re.fullmatch(r"[0-9]{1,12}", timestamp) and re.fullmatch(r"v0=[0-9a-f]{64}", signature)):
        raise Unauthenticated("This request isn't signed by Slack.")
    try:
        is_valid = SignatureVerifier(secret).is_valid(body, timestamp, signature)
    except UnicodeDecodeError:
        is_valid = False
    if not is_valid:
        raise Unauthenticated("The signature doesn't match the signing secret, or is more than 5 minutes old.")
