"""A linked member's request becomes a chat message of theirs, so it passes the gate that any other does."""

from dataclasses import dataclass

from django.db import transaction

from agents.models import Agent
from crewroom.actions import slack_news
from crewroom.actions.chats import send_message, start_chat
from crewroom.actions.gate import ASK_A_HIDDEN_OWNER, refusal_to_run
from crewroom.actions.start import raise_if_refused
from crewroom.integrations.slack.events import Message, is_channel
from crewroom.integrations.slack.formatting import from_slack, plain
from runs.models import SlackChat, SlackLink, SlackPost, SlackReading
from runs.reasons import obstacle_to
from workspace.errors import Forbidden, Problem
from workspace.forms import NewChat, NewChatMessage
from workspace.inputs import parse
from workspace.models import ChatMessage
from workspace.principal import Principal
from workspace.text import shorten

_ONLY_MENTIONED = "(I mentioned you, and wrote nothing more.)"


@dataclass(frozen=True)
class Background:
    """What was said in the thread before."""

    text: str = ""
    is_foreign: bool = False  # someone else wrote some of it
    is_read: bool = True


def agent_for(link: SlackLink) -> Agent:
    """Raises unless the member may run it. One that is hidden from them isn't named."""
    agent = Agent.objects.visible_to(Principal.of(link.member)).with_details().filter(pk=link.app.agent_id).first()
    if agent is None:
        raise Forbidden(f"This agent's Access doesn't include {link.member.actor.name}. {ASK_A_HIDDEN_OWNER}")
    raise_if_refused(refusal_to_run(agent, link.member))
    return agent


def refuse(link: SlackLink, channel: str, reason: str) -> None:
    what = f"what you asked in <#{channel}>" if is_channel(channel) else "that"
    slack_news.tell(link, f"I haven't started on {what}. {plain(shorten(reason, 400))}")


def ask(row: SlackReading, message: Message, background: Background) -> None:
    """Within `writing`."""
    link = row.link
    text = from_slack(message.text, link.app.bot_user, link.app.name)
    if message.files:
        so = "I'm going by your text alone." if text else "I haven't started on that."
        slack_news.tell(link, f"I can't open files from Slack, so {so} Paste what matters, or attach it to an issue.")
        if not text:
            return
    try:
        with transaction.atomic():
            _send(row, text or _ONLY_MENTIONED, background)
    except Problem as problem:
        refuse(link, row.channel, problem.message)


def _send(row: SlackReading, text: str, background: Background) -> None:
    link, by, agent = row.link, Principal.of(row.link.member), agent_for(row.link)
    reply_in = row.thread or (row.ts if is_channel(row.channel) else "")
    where = {"link": link, "channel": row.channel, "thread": reply_in if is_channel(row.channel) else ""}
    place = SlackChat.objects.filter(**where).first()
    place = place or SlackChat(chat=start_chat(by=by, new=NewChat(agent=agent.pk)), **where)
    place.reply_in, place.read_until = reply_in, row.ts if background.is_read else place.read_until
    place.save()
    if background.text:
        ChatMessage.objects.create(
            chat=place.chat, author=by.actor, body=background.text, imported=background.is_foreign
        )
    sent = send_message(by=by, chat=place.chat, new=parse(NewChatMessage, {"body": text}), from_slack=True)
    slack_news.tell(link, "", kind=SlackPost.Kind.SEEN, channel=row.channel, thread=row.ts)
    if (obstacle := obstacle_to(agent)) and not sent.outcomes[0].joined:
        slack_news.tell(link, f"Your request is queued. {plain(obstacle)}")
