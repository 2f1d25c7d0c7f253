"""E-mail for what stays unread. The inbox's rows are the outbox, so a mail server that is down loses nothing."""

import logging
from datetime import timedelta
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone

from crewroom.actions.writing import acting, require_person, writing
from workspace.models import Member, Notification
from workspace.principal import Principal
from workspace.text import shorten

log = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=10)
GIVE_UP_AFTER = timedelta(days=3)
MOST_LISTED = 30


def set_wants_mail(*, by: Principal, wanted: bool) -> None:
    require_person(by, "get e-mail")
    with acting(by):
        Member.objects.filter(pk=by.member.pk).update(wants_mail=wanted)


def send_due_mail() -> None:
    """One message for each person, with all that is due."""
    due = Notification.objects.filter(mail_at__lte=timezone.now())
    for member in Member.objects.filter(pk__in=due.values("member")).select_related("user", "workspace"):
        retry_at = timezone.now() + RETRY_AFTER
        taken = member.notifications.filter(mail_at=retry_at)
        with writing(member.workspace_id):
            due.filter(member=member).update(mail_at=retry_at)
            recent = taken.filter(created_at__gt=timezone.now() - GIVE_UP_AFTER)
            entries = list(recent.with_details().order_by("created_at"))
        try:
            if entries and member.wants_mail and not member.removed_at and settings.MAILERS:
                _message(member, entries).send()
        except (SMTPRecipientsRefused, ValueError) as error:
            log.warning("Can't e-mail %s; it will be tried again: %s", member.user.email, error)
        except OSError as error:
            log.warning("Can't send e-mail; it will be tried again: %s", error)
            return
        else:
            taken.update(mail_at=None)


def _message(member: Member, entries: list[Notification]) -> EmailMessage:
    subject = f"{entries[0].subject}: {entries[0].news}" if len(entries) == 1 else f"{len(entries)} updates"
    parts = [_described(entry) for entry in entries[:MOST_LISTED]]
    home = f"{settings.BASE_URL}/w/{member.workspace.slug}"
    parts += [f"And {len(entries) - MOST_LISTED} more: {home}/inbox"] if len(entries) > MOST_LISTED else []
    body = "\n\n".join([*parts, f"-- \nTurn these e-mails off at {home}/settings"])
    subject = shorten(f"[{member.workspace.name}] {subject}", 200)
    return EmailMessage(subject, body, to=[member.user.email], headers={"Auto-Submitted": "auto-generated"})


def _described(entry: Notification) -> str:
    said = f":\n> {shorten(entry.comment.body, 600)}" if entry.comment else ""
    return f"{entry.subject}\n{entry.news}{said}\n{settings.BASE_URL}{entry.path}"
