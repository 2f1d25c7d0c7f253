"""Taking an event. Its receipt and its effect are one transaction, and nothing here waits for Slack."""

from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from crewroom.actions.outgoing import store
from crewroom.actions.slack.apps import DEAD_TOKEN, keys_of, note
from crewroom.actions.slack.links import ask_to_link
from crewroom.actions.slack.requests import agent_for, refuse
from crewroom.actions.writing import writing
from crewroom.integrations.slack.events import Envelope, Said, check_signature, is_channel
from runs.models import SlackApp, SlackOffer, SlackReading, SlackReceipt
from workspace.errors import NotFound, Problem, Unauthenticated

RECEIPTS_KEPT = timedelta(days=7)  # longer than a message counts as new
_ABSENT = "No agent is bound to Slack at this address."
_WRONG_SECRET = "A request came whose signature didn't match. Check the signing secret, and this server's clock."
_TWO_APPS = "The bot token and the signing secret are from two different apps. Give both from the same one."


def check_event(agent_id: UUID, headers: Mapping[str, str], body: bytes) -> tuple[SlackApp | None, Envelope]:
    """Slack tries the address as the app is made, when no one can have given its secret yet. That alone needs none."""
    app = SlackApp.objects.select_related("agent").filter(agent=agent_id).first()
    if app is None:
        if b"url_verification" in body and (envelope := Envelope.read(body)).type == "url_verification":
            return None, envelope
        raise NotFound(_ABSENT)
    try:
        check_signature(keys_of(app).signing_secret, headers, body)
    except Unauthenticated:
        if not (app.verified_at or app.problem) and "X-Slack-Signature" in headers:
            with writing(app.agent.workspace_id):
                note(app.pk, problem=_WRONG_SECRET)
        raise
    return app, Envelope.read(body)


def take_event(app: SlackApp, envelope: Envelope) -> None:
    is_own = envelope.api_app_id in ("", app.slack_id)
    is_here = is_own and envelope.is_for(team_id=app.team_id, bot_user=app.bot_user)
    said = envelope.said_to(app.bot_user) if is_here else None
    is_revoked = is_here and envelope.ends_the_token_of(app.bot_user)
    if app.verified_at and is_own and not (said or is_revoked):
        return  # such as the bot's own messages
    with writing(app.agent.workspace_id):
        if not SlackApp.objects.filter(pk=app.pk).exists():
            raise NotFound(_ABSENT)
        if not is_own:
            note(app.pk, problem=_TWO_APPS)
        elif not app.verified_at:
            note(app.pk, verified_at=timezone.now(), problem="" if app.problem == _WRONG_SECRET else app.problem)
        if is_revoked:
            note(app.pk, problem=DEAD_TOKEN)
        if said and SlackReceipt.objects.get_or_create(app=app, channel=said.channel, ts=said.ts)[1]:
            _take(app, said)


def _take(app: SlackApp, said: Said) -> None:
    link = app.links.select_related("member__actor").filter(slack_user=said.user).first()
    if link is None:
        ask_to_link(app, said.user)
        return
    try:
        agent_for(link)  # so that nothing is read for someone who may not run it
    except Problem as problem:
        refuse(link, said.channel, problem.message)
        return
    thread = "" if said.thread_ts in (None, said.ts) else said.thread_ts
    conversation = f"{link.pk} {said.channel} {(thread or said.ts) if is_channel(said.channel) else ''}"
    where = {"link": link, "channel": said.channel, "thread": thread, "ts": said.ts}
    store(SlackReading(workspace_id=app.agent.workspace_id, receiver=str(app.pk), order_key=conversation, **where))


def forget_old_slack_rows() -> None:
    SlackReceipt.objects.filter(created_at__lt=timezone.now() - RECEIPTS_KEPT).delete()
    SlackOffer.objects.filter(expires_at__lt=timezone.now()).delete()
