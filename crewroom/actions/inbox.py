"""Who follows an issue, and what reaches their inbox. Agents have none."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.directory import Mentioned
from crewroom.actions import events, slack_news, webhook_news
from crewroom.actions.writing import acting, require_person
from runs.models import Approval, Question, Run, Turn
from runs.states import RunStatus, TriggerKind
from workspace.forms import InboxChange
from workspace.models import Actor, Chat, Comment, Issue, Member, Notification
from workspace.models.inbox import NotificationQuerySet
from workspace.models.issues import Subscription
from workspace.precompiled import precompiled
from workspace.principal import Principal
from workspace.text import shorten

Kind = Notification.Kind
MAIL_DELAY = timedelta(minutes=2)  # what is read at once needs no e-mail


def spread_news(
    by: Principal,
    issue: Issue,
    *,
    to_subscribers: Kind | None = None,
    mentioned: Mentioned | None = None,
    assigned: Actor | None = None,
    comment: Comment | None = None,
    following: Iterable[Actor] = (),
) -> None:
    """One act gives a person one entry, of the most direct kind. Whoever it names follows the issue from now on."""
    mentioned = mentioned or Mentioned()
    named = dict.fromkeys(mentioned.actors.values(), Kind.MENTION) | ({assigned: Kind.ASSIGNMENT} if assigned else {})
    _subscribe(issue, [*following, *named])
    kinds: dict[UUID, Kind] = {}
    if mentioned.everyone:
        kinds = dict.fromkeys(_people(by.workspace_id), Kind.EVERYONE)
    elif to_subscribers:
        kinds = dict.fromkeys(_subscribers(by.workspace_id, issue.pk), to_subscribers)
    kinds |= {actor.pk: kind for actor, kind in named.items() if actor.kind == Actor.Kind.PERSON}
    kinds.pop(by.actor.pk, None)
    notify(kinds, actor=by.actor, issue=issue, comment=comment)


def _people(workspace_id: UUID) -> QuerySet[Member, UUID]:
    return Member.objects.filter(workspace=workspace_id, removed_at=None).values_list("pk", flat=True)


@precompiled
def _subscribers(workspace_id: UUID, issue_id: int) -> QuerySet[Member, UUID]:
    return _people(workspace_id).filter(actor__subscriptions=issue_id)


def notify(
    kinds: Mapping[UUID, Kind],
    *,
    actor: Actor,
    issue: Issue | None,
    chat: Chat | None = None,
    comment: Comment | None = None,
    run_id: UUID | None = None,
) -> None:
    mail_at = timezone.now() + MAIL_DELAY if settings.MAILERS else None
    about: dict[str, object] = {"actor": actor, "issue": issue, "chat": chat, "comment": comment, "run_id": run_id}
    about["status"] = issue.status if issue else ""
    Notification.objects.bulk_create(
        [Notification(member_id=member_id, kind=kind, mail_at=mail_at, **about) for member_id, kind in kinds.items()],
        update_conflicts=True,
        unique_fields=["member", "issue", "kind"],
        update_fields=["actor", "comment", "status", "created_at", "read", "archived", "mail_at"],
    )
    events.inboxes_changed(actor.workspace_id, kinds)


def tell_of(member: Member, kind: Kind, *, actor: Actor, page: str, title: str, detail: str = "") -> None:
    """Of something that is no issue, chat or run. It replaces their last entry about the same page."""
    Notification.objects.filter(member=member, page=page).delete()
    about = {"page": page, "title": shorten(title, 300), "detail": shorten(detail, 500)}
    mail_at = timezone.now() + MAIL_DELAY if settings.MAILERS else None
    Notification.objects.create(member=member, kind=kind, actor=actor, mail_at=mail_at, **about)
    events.inboxes_changed(member.workspace_id, [member.pk])


def tell_its_person(run: Run) -> None:
    """Keeps their inbox in step with a run that failed, or that waits for an answer or no longer does."""
    if run.trigger == TriggerKind.BATCH:
        return  # its batch has one entry for all its rows
    here, own_id = {"issue": run.issue_id, "chat": run.chat_id}, run.pk if run.is_direct else None
    about: dict[str, Any] = {"actor": run.agent.actor, "issue": run.issue, "chat": run.chat, "run_id": own_id}
    asking = Notification.objects.filter(member=run.person_id, kind=Kind.RUN_WAITING, run_id=own_id, **here)
    runs = Run.objects.filter(pk=own_id) if own_id else Run.objects.filter(person=run.person_id, **here)
    waits = (
        Q(status=RunStatus.IN_REVIEW)
        | Exists(Approval.objects.undecided().filter(run=OuterRef("pk")))
        | Exists(Question.objects.unanswered().filter(run=OuterRef("pk")))
        | Exists(Turn.objects.unsettled().filter(run=OuterRef("pk")))
    )
    if not (waiting := set(runs.filter(waits).values_list("pk", flat=True))):
        if asking.delete()[0]:
            events.inboxes_changed(run.workspace_id, [run.person_id])
    elif run.pk in waiting and not asking.unread().exists():
        asking.delete()
        if run.is_trial:  # a test's ten questions are one entry
            trials = Run.objects.filter(agent=run.agent_id, is_trial=True, status=RunStatus.WAITING).values("pk")
            Notification.objects.filter(member=run.person_id, kind=Kind.RUN_WAITING, run_id__in=trials).delete()
        notify({run.person_id: Kind.RUN_WAITING}, **about)
    if run.pk in waiting:
        webhook_news.run_waits(run)
    slack_news.follow_run(run, waits=run.pk in waiting)
    # A member's failure goes to its leader, and its interruption waits for a decision.
    if run.status in (RunStatus.FAILED, RunStatus.INTERRUPTED) and not (run.is_trial or run.team_run_id):
        if own_id:  # so that a night of failures is one entry for each agent
            failures = Notification.objects.filter(member=run.person_id, kind=Kind.RUN_FAILED, actor=run.agent_id)
            failures.exclude(run_id=None).delete()
        notify({run.person_id: Kind.RUN_FAILED}, **about)


def set_subscribed(*, by: Principal, issue: Issue, subscribed: bool) -> None:
    require_person(by, "follow an issue")
    with acting(by):
        if subscribed:
            _subscribe(issue, [by.actor])
        else:
            issue.subscribers.remove(by.actor)
        events.announce(by.workspace_id, f"issue:{issue.pk}")


def change_inbox(*, by: Principal, entries: NotificationQuerySet, change: InboxChange) -> None:
    fields = change.model_dump(exclude_none=True)
    # Looked at first, since opening an issue comes here and should not wait for the write lock.
    differing = entries.visible_to(by).filter(~Q(**fields))
    if fields and differing.exists():
        differing.update(mail_at=None, **fields)
        events.inboxes_changed(by.workspace_id, [by.member.pk])


def _subscribe(issue: Issue, actors: Iterable[Actor]) -> None:
    people = {actor.pk for actor in actors if actor.kind == Actor.Kind.PERSON}
    Subscription.objects.bulk_create([Subscription(issue=issue, actor_id=pk) for pk in people], ignore_conflicts=True)
