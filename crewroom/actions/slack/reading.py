"""Reading a request from Slack, with the thread that it is in.

The event only says where to look. Whoever holds the app's signing secret could sign one in any linked member's name,
but can't put a message of theirs into Slack.
"""

import time
from contextlib import suppress
from decimal import Decimal

from crewroom.actions.outgoing import Failed, Later, Outcome, Sent, Subject, release_connection
from crewroom.actions.slack.apps import keys_of
from crewroom.actions.slack.requests import Background, ask, refuse
from crewroom.actions.slack.sending import chat_mark
from crewroom.integrations.slack.client import Slack, SlackFault
from crewroom.integrations.slack.events import Message, is_channel
from crewroom.integrations.slack.formatting import from_slack
from runs.models import SlackChat, SlackReading

MOST_CHARACTERS, MOST_IN_ONE = 18_000, 6000  # a prompt cuts a message at 20,000
MOST_NAMES = 10
OLDEST_REQUEST = 2 * 24 * 3600  # seconds
PAUSES = (2, 10, 30, 120, 600)  # someone is waiting
ATTEMPTS_AT_THE_THREAD = 3  # after which the request goes on without it


def read(row: SlackReading) -> Outcome:
    app = row.link.app
    place = SlackChat.objects.filter(link=row.link, channel=row.channel, thread=row.thread).first()
    release_connection()
    slack = Slack(keys_of(app).bot_token)
    try:
        message = slack.message(row.channel, row.thread, row.ts)
    except SlackFault as fault:
        return Later(fault.reason, fault.retry_after) if fault.may_pass else Failed(fault.reason)
    if message is None and row.attempts == 1:
        return Later("Slack doesn't show the message yet.")
    is_theirs = message and message.user == row.link.slack_user and message.asks(app.bot_user, row.channel)
    if not (message and is_theirs) or float(row.ts) < time.time() - OLDEST_REQUEST:
        return Failed("Slack has no such new message of yours.")
    try:
        background = _background(row, place, slack) if row.thread and is_channel(row.channel) else Background()
    except SlackFault as fault:
        if fault.may_pass and row.attempts < ATTEMPTS_AT_THE_THREAD:
            return Later(fault.reason, fault.retry_after)
        background = Background(f"(This is in a Slack thread that couldn't be read. {fault.reason})", is_read=False)
    return Sent(detail=(message, background))


def _background(row: SlackReading, place: SlackChat | None, slack: Slack) -> Background:
    app, me, after = row.link.app, row.link.slack_user, place.read_until if place else ""
    found = {message.ts: message for message in slack.messages(row.channel, row.thread, after=after, before=row.ts)}
    news = [
        message
        for message in found.values()
        if Decimal(after or 0) < Decimal(message.ts) < Decimal(row.ts) and message.text
        if not (place and message.bot_id == app.bot_id and _is_from(place, message))
    ]
    kept = _newest_that_fit(news)
    names = _names_in(kept, slack) | {app.bot_user: app.name}
    lines = [f"({len(news) - len(kept)} more are left out.)"] * (len(kept) < len(news))
    for message in kept:
        words = from_slack(message.text[:MOST_IN_ONE], app.bot_user, app.name, names)
        lines.append(f"**{names.get(message.user or '', message.user or 'An app')}:** {words}")
    text = "\n\n".join(["Earlier in this Slack thread:", *lines]) if kept else ""
    is_foreign = any(message.user != me or message.bot_id for message in kept)
    return Background(text, is_foreign)


def _is_from(place: SlackChat, message: Message) -> bool:
    return any(str(block.get("block_id")).startswith(chat_mark(place.pk)) for block in message.blocks)


def _newest_that_fit(messages: list[Message]) -> list[Message]:
    kept, room = [], MOST_CHARACTERS
    for message in reversed(messages):
        if (room := room - min(len(message.text), MOST_IN_ONE) - 100) < 0:
            break
        kept.append(message)
    return kept[::-1]


def _names_in(messages: list[Message], slack: Slack) -> dict[str, str]:
    """Of the latest writers. An id will do for the others."""
    names = {}
    users = dict.fromkeys(message.user for message in reversed(messages) if message.user and not message.bot_id)
    with suppress(SlackFault):
        for user in list(users)[:MOST_NAMES]:
            account = slack.account(user)
            names[user] = " ".join((account.real_name or account.name or user).split())[:80]
    return names


def pass_on(row: SlackReading, outcome: Outcome) -> None:
    if isinstance(outcome, Sent):
        ask(row, *outcome.detail)
    elif row.ended_at:
        refuse(row.link, row.channel, f"I couldn't read it. {row.last_error} Send it again if you still want it.")


READINGS = Subject(SlackReading.objects.select_related("link__app"), read, pass_on, pauses=PAUSES)
