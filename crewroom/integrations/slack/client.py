"""Slack's Web API, through slack_sdk. Nothing is retried here: whoever calls knows whether that is safe."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from typing import TYPE_CHECKING, Any

from django.conf import settings
from pydantic import BaseModel, ValidationError

from crewroom.integrations.slack.events import Id, Message, Text
from workspace.text import shorten

if TYPE_CHECKING:
    from slack_sdk.web import SlackResponse

SECONDS_A_CALL, SECONDS_IN_ALL = 10, 45  # within an attempt's lease
PAGE, MOST_PAGES = 200, 10
_TOKEN_IS_DEAD = ("invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired")
_PASSING = ("internal_error", "fatal_error", "request_timeout", "service_unavailable", "team_added_to_org")
_TOO_FAST = ("ratelimited", "rate_limited")
_MEANINGS = {
    "not_in_channel": "the app is no longer in the channel",
    "channel_not_found": "the app can't see the channel",
    "is_archived": "the channel is archived",
    "restricted_action": "the app may not post there",
    "missing_scope": "the app lacks a permission of its manifest",
    "messages_tab_disabled": "the app's Messages tab is off",
    **dict.fromkeys(_TOKEN_IS_DEAD, "it doesn't accept the bot token"),
    **dict.fromkeys(_TOO_FAST, "it takes no more requests for now"),
}


class SlackFault(Exception):
    """With no `code`, Slack's own answer never came, so the call may have taken effect."""

    def __init__(self, reason: str, code: str = "", retry_after: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.code, self.retry_after = reason, code, retry_after

    @property
    def token_is_dead(self) -> bool:
        return self.code in _TOKEN_IS_DEAD

    @property
    def may_pass(self) -> bool:
        return self.code in ("", *_PASSING, *_TOO_FAST)


@dataclass(frozen=True)
class Bot:
    app_id: str
    name: str
    id: str
    user: str
    team_id: str
    team_name: str


class Whoami(BaseModel, defer_build=True):
    team: Text
    team_id: Id
    user_id: Id
    bot_id: Id | None = None
    scopes: list[str] | None


class Account(BaseModel, defer_build=True):
    name: Text = ""
    real_name: Text = ""
    team_id: str = ""
    is_restricted: bool = False
    is_stranger: bool = False


class _BotInfo(BaseModel, defer_build=True):
    app_id: Id
    name: Text


class _Channel(BaseModel, defer_build=True):
    id: Id


class _Place(BaseModel, defer_build=True):
    next_cursor: str = ""


class _Page(BaseModel, defer_build=True):
    messages: list[Message]
    response_metadata: _Place | None = None


class Slack:
    def __init__(self, token: str) -> None:
        self._token, self._deadline = token, time.monotonic() + SECONDS_IN_ALL

    def whoami(self) -> Whoami:
        reply = self._call("auth_test")
        granted = _header(reply, "x-oauth-scopes")
        assert isinstance(reply.data, dict)
        return _read(Whoami, reply.data | {"scopes": granted.replace(",", " ").split() or None})

    def bot(self, me: Whoami) -> Bot:
        assert me.bot_id
        info = _read(_BotInfo, self._call("bots_info", bot=me.bot_id).get("bot"))
        return Bot(info.app_id, shorten(info.name, 80), me.bot_id, me.user_id, me.team_id, shorten(me.team, 80))

    def account(self, user: str) -> Account:
        return _read(Account, self._call("users_info", user=user).get("user"))

    def direct_channel(self, user: str) -> str:
        return _read(_Channel, self._call("conversations_open", users=user).get("channel")).id

    def post(self, channel: str, thread: str, text: str, mark: str) -> None:
        """Verbatim, so that Slack makes no ping of a name, and with no preview, which would fetch an address."""
        section = {"type": "section", "block_id": mark, "expand": True}
        self._call(
            "chat_postMessage",
            channel=channel,
            thread_ts=thread or None,
            text=text,
            blocks=[section | {"text": {"type": "mrkdwn", "text": text, "verbatim": True}}],
            parse="none",
            link_names=False,
            unfurl_links=False,
            unfurl_media=False,
        )

    def react(self, channel: str, ts: str, emoji: str) -> None:
        self._call("reactions_add", channel=channel, timestamp=ts, name=emoji)

    def message(self, channel: str, thread: str, ts: str) -> Message | None:
        return next((one for one in self.messages(channel, thread, after=ts, before=ts) if one.ts == ts), None)

    def messages(self, channel: str, thread: str, *, after: str = "", before: str = "") -> Iterator[Message]:
        """The bounds are included. A thread's come oldest first, and may begin with its first whatever the bounds."""
        method, cursor = "conversations_replies" if thread else "conversations_history", ""
        asked = {"channel": channel, "ts": thread, "oldest": after, "latest": before, "inclusive": True, "limit": PAGE}
        for _ in range(MOST_PAGES):
            given = {name: value for name, value in (asked | {"cursor": cursor}).items() if value}
            page = _read(_Page, self._call(method, **given).data)
            yield from page.messages
            if not (cursor := page.response_metadata.next_cursor if page.response_metadata else ""):
                return
        raise SlackFault(f"There are more than {PAGE * MOST_PAGES:,} messages to read.", "too_many_pages")

    def _call(self, method: str, **arguments: Any) -> "SlackResponse":
        from slack_sdk import WebClient  # on first use, for the memory of servers that have no Slack
        from slack_sdk.errors import SlackApiError, SlackClientError

        if (left := int(self._deadline - time.monotonic())) < 1:
            raise SlackFault(f"Slack took more than {SECONDS_IN_ALL} s.")
        # The library's own retry after a cut connection would post twice.
        client = WebClient(self._token, f"{settings.SLACK_URL}/api/", min(left, SECONDS_A_CALL), retry_handlers=[])
        try:
            reply: SlackResponse = getattr(client, method)(**arguments)
        except SlackApiError as error:
            raise _refusal(error.response) from None
        except (OSError, HTTPException, SlackClientError, ValueError) as error:
            raise SlackFault(f"Slack can't be reached ({type(getattr(error, 'reason', error)).__name__}).") from None
        return reply


def _refusal(reply: Any) -> SlackFault:
    """What isn't JSON, such as a proxy's page, comes as a plain dict or as an `error` that quotes it."""
    status = getattr(reply, "status_code", 0)
    code = "ratelimited" if status == 429 else str(reply.get("error") or "")
    if status not in (200, 429) or not (code.isidentifier() and len(code) < 60):
        return SlackFault(f"Slack answered {status or 'with something else than JSON'}.")
    asked = _header(reply, "retry-after")
    meaning = f": {_MEANINGS[code]}" if code in _MEANINGS else ""
    return SlackFault(f"Slack refused{meaning} ({code}).", code, int(asked[:9]) if asked.isdecimal() else 0)


def _header(reply: "SlackResponse", name: str) -> str:
    return next((str(value) for key, value in reply.headers.items() if key.lower() == name), "")


def _read[M: BaseModel](shape: type[M], data: object) -> M:
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise SlackFault("Slack sent a reply that Crewroom doesn't understand.") from None
