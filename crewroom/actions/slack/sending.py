"""Sending what `slack_news.py` has stored."""

from uuid import UUID

from crewroom.actions import slack_news
from crewroom.actions.outgoing import Failed, Later, Outcome, Sent, Subject, release_connection
from crewroom.actions.slack.apps import DEAD_TOKEN, announce, keys_of, note
from crewroom.actions.slack.links import make_offer
from crewroom.integrations.slack.client import Slack, SlackFault
from crewroom.integrations.slack.events import is_channel
from crewroom.integrations.slack.formatting import plain
from runs.models import SlackPost

CLOCKS_DIFFER = 300  # seconds, at most, or no event's signature would pass


def chat_mark(chat_id: UUID | None) -> str:
    return f"crewroom.{chat_id.hex if chat_id else ''}."


def send(post: SlackPost) -> Outcome:
    slack = Slack(keys_of(post.app).bot_token)
    try:
        if post.kind == SlackPost.Kind.SEEN:
            slack.react(post.channel, post.thread, "eyes")
        else:
            _post(slack, post)
    except SlackFault as fault:
        if post.kind != SlackPost.Kind.SEEN and (fault.may_pass or fault.token_is_dead):  # a new token sends it
            return Later(fault.reason, fault.retry_after, detail=fault)
        return Failed(fault.reason, detail=fault)
    return Sent()


def _post(slack: Slack, post: SlackPost) -> None:
    channel, mark = post.channel or slack.direct_channel(post.slack_user), f"{chat_mark(post.chat_id)}{post.pk}"
    if post.attempts > 1 and _has_arrived(slack, post, channel, mark):
        return
    text = post.text
    if post.kind == SlackPost.Kind.OFFER:
        text = make_offer(post.app, post.slack_user, slack.account(post.slack_user))
        release_connection()
    slack.post(channel, post.thread, text, mark)


def _has_arrived(slack: Slack, post: SlackPost, channel: str, mark: str) -> bool:
    """Slack takes no key against doubles, so after an attempt whose reply was lost the message is looked for."""
    since = f"{int(post.created_at.timestamp()) - CLOCKS_DIFFER}.000000"
    own = (one for one in slack.messages(channel, post.thread, after=since) if one.bot_id == post.app.bot_id)
    try:
        return any(block.get("block_id") == mark for message in own for block in message.blocks)
    except SlackFault as fault:
        if fault.may_pass:
            raise
        return False  # twice is better than never


def record(post: SlackPost, outcome: Outcome) -> None:
    if post.ended_at:
        SlackPost.objects.filter(pk=post.pk).update(text="")
    if post.kind == SlackPost.Kind.SEEN:
        return
    if outcome.detail and outcome.detail.token_is_dead:
        note(post.app_id, problem=DEAD_TOKEN)
    elif isinstance(outcome, Sent) and post.app.problem == DEAD_TOKEN:
        note(post.app_id, problem="")
    if post.last_error or post.attempts > 1:
        announce(post.app)
    if post.ended_at and post.last_error and post.link and is_channel(post.channel):
        about = f"{post.chat_id} undelivered"
        if not post.link.posts.filter(about=about, created_at__gte=post.created_at).exists():  # once for all its parts
            where = slack_news.page_link(post.link.member, f"chats/{post.chat_id}", "Read it in Crewroom")
            text = f"I couldn't reply in <#{post.channel}>. {plain(post.last_error)}\n{where}"
            slack_news.tell(post.link, text, about=about)


POSTS = Subject(SlackPost.objects.select_related("app__agent"), send, record)
