"""What Slack is to be told, stored in the transaction of what it tells of. `slack/sending.py` sends it."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Agent
from crewroom.actions.outgoing import store
from crewroom.integrations.slack.events import is_channel
from crewroom.integrations.slack.formatting import link, plain, to_slack
from runs.models import Approval, Question, Run, SlackApp, SlackChat, SlackLink, SlackPost, Turn
from runs.states import RETRYABLE, RunStatus
from workspace.models import Chat, Issue, Member
from workspace.models.issues import KEY
from workspace.precompiled import precompiled
from workspace.text import shorten

MOST_PARTS = 10


def post(app: SlackApp, slack_user: str, **fields: Any) -> None:
    """With no channel, it goes to their direct messages. Each of those, and each thread, keeps its order."""
    row = SlackPost(workspace_id=app.agent.workspace_id, receiver=str(app.pk), app=app, slack_user=slack_user, **fields)
    if row.kind == SlackPost.Kind.SEEN:
        row.receiver += " reactions"  # Slack limits each method by itself
    else:
        row.order_key = f"{row.channel} {row.thread}" if is_channel(row.channel) else slack_user
    store(row)


def tell(to: SlackLink, text: str, **fields: Any) -> None:
    """Privately. A message in a channel that only its reader sees would be lost if they are away."""
    post(to.app, to.slack_user, link=to, text=text, **fields)


def page_link(member: Member, page: str, words: str) -> str:
    return link(f"{settings.BASE_URL}/w/{member.workspace.slug}/{page}", plain(words))


def place_of(chat_id: UUID) -> SlackChat | None:
    return next(iter(_in_slack(chat_id)), None)


@precompiled
def _in_slack(chat_id: UUID) -> QuerySet[SlackChat]:
    return SlackChat.objects.filter(pk=chat_id)


@precompiled
def _links_of(member_id: UUID) -> QuerySet[SlackLink]:
    return SlackLink.objects.filter(member=member_id).order_by("created_at")


def relay(chat: Chat, markdown: str, *, is_question: bool = False) -> None:
    """What the agent said in a chat that is held in Slack."""
    if (place := place_of(chat.pk)) is None:
        return
    workspace, keys = chat.person.workspace, [found[0] for found in islice(KEY.finditer(markdown), 200)]
    cited = Issue.objects.filter(workspace=workspace, key__in=keys).values_list("key", flat=True)
    issues = {key: f"{settings.BASE_URL}/w/{workspace.slug}/issues/{key}" for key in cited}
    parts = list(islice(to_slack(markdown, issues), MOST_PARTS + 1))
    if len(parts) > MOST_PARTS or not parts:
        parts[MOST_PARTS:] = [page_link(chat.person, f"chats/{chat.pk}", "Read all of it in Crewroom")]
    if is_question and place.thread:
        parts[-1] += "\n_Mention me in your answer._"
    _reply(place, *parts)


def _reply(place: SlackChat, first: str, *rest: str, about: str = "") -> None:
    if place.thread:  # several people may be asking in it
        first = f"<@{place.link.slack_user}>" + ("\n" if first.startswith(("```", ">", "•", "1.")) else " ") + first
    for text in (first, *rest):
        tell(place.link, text, channel=place.channel, thread=place.reply_in, chat_id=place.pk, about=about)


def follow_run(run: Run, *, waits: bool) -> None:
    """After it has failed, or anything that it waits for has come or gone."""
    has_stopped = run.status in RETRYABLE or (run.status == RunStatus.WAITING and run.resume_at)
    if not (waits or (has_stopped and run.chat_id)) or not (links := _links_of(run.person_id)):
        return
    place = place_of(run.chat_id) if run.chat_id else None
    if place and has_stopped:
        _tell_of_its_stop(run, place)
    if waits and (to := place.link if place else _for_notices(links, run.agent_id)):
        _tell_of_its_wait(run, to, is_asked_there=place is not None)


def notice(member_id: UUID, agent_id: UUID, news: str, *, page: str) -> None:
    """Of a decision that is no run's."""
    if to := _for_notices(_links_of(member_id), agent_id):
        tell(to, f"{plain(news)}\n{page_link(to.member, page, 'Open in Crewroom')}")


def _for_notices(links: list[SlackLink], agent_id: UUID) -> SlackLink | None:
    """One app tells them, however many they are linked to: one that works, and the agent's own if it can."""
    wanted = (one for one in links if one.notices)
    return min(wanted, key=lambda one: (bool(one.app.problem), one.app.agent_id != agent_id), default=None)


def _tell_of_its_stop(run: Run, place: SlackChat) -> None:
    """A reason may quote a computer or a provider, so it is for the person alone."""
    about = f"{run.pk} {run.status}"
    if SlackPost.objects.filter(about=about).exists():
        return
    what = "I have to wait." if run.status == RunStatus.WAITING else "I couldn't finish."
    what = "I was stopped." if run.status == RunStatus.CANCELLED else what
    text = f"{what} {plain(shorten(run.reason, 400))}\n{page_link(run.person, f'chats/{place.pk}', 'Open in Crewroom')}"
    if place.thread:
        _reply(place, f"{what} I've sent you the reason.", about=about)
        tell(place.link, text)
    else:
        _reply(place, text, about=about)


def _tell_of_its_wait(run: Run, to: SlackLink, *, is_asked_there: bool) -> None:
    """One notice stands until all that was waiting is decided. It has no call's arguments and no agent's words."""
    if not Agent.objects.directed_by(run.person).filter(pk=run.agent_id).exists():
        return
    runs, about = Run.objects.filter(pk=run.pk), f"{run.pk} waits"
    if run.is_trial:  # a test's ten questions are one notice
        runs, about = run.agent.runs.filter(person=run.person_id, is_trial=True), f"{run.agent_id} {run.person_id}"
    if not (waits := sorted(_waits_of(runs, with_questions=not is_asked_there))):
        return
    (since, what), now = waits[0], timezone.now()
    if SlackPost.objects.filter(about=about, covers_until__gte=since).update(covers_until=now):
        return
    where = f" on {run.issue.key} {shorten(run.issue.title, 150)}" if run.issue else ""
    page = f"issues/{run.issue.key}" if run.issue else f"chats/{run.chat_id}" if run.chat_id else f"runs/{run.pk}"
    news = plain(f"{run.agent.name} waits for your {what}{where}.")
    tell(to, f"{news}\n{page_link(run.person, page, 'Open in Crewroom')}", about=about, covers_until=now)


def _waits_of(runs: QuerySet[Run], *, with_questions: bool) -> Iterator[tuple[datetime, str]]:
    for approval in Approval.objects.undecided().filter(run__in=runs).only("created_at"):
        yield approval.created_at, "approval"
    for question in Question.objects.unanswered().filter(run__in=runs) if with_questions else ():
        yield question.created_at, "answer"
    for held in runs.filter(status=RunStatus.IN_REVIEW).only("parked_at", "created_at"):
        yield held.parked_at or held.created_at, "review"
    for claimed_at, created_at in (
        Turn.objects.unsettled().filter(run__in=runs).values_list("run__claimed_at", "created_at")
    ):
        yield claimed_at or created_at, "decision"
