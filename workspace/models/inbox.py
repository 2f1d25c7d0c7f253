from typing import Self

from django.db import models

from workspace.models.base import Record
from workspace.models.chats import Chat
from workspace.models.comments import Comment
from workspace.models.issues import Issue, Status
from workspace.models.people import Actor, Member
from workspace.principal import Principal


class NotificationQuerySet(models.QuerySet["Notification"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(member=principal.member) if principal.is_person else self.none()

    def unread(self) -> Self:
        return self.filter(read=False, archived=False)

    def with_details(self) -> Self:
        related = self.select_related("actor", "issue", "comment", "member__workspace")
        return related.defer("issue__description", "issue__origin")


class Notification(Record):
    """An entry in a person's inbox. News of one kind on one issue replaces the last, and is unread again."""

    class Kind(models.TextChoices):
        MENTION = "mention", "mentioned you"
        EVERYONE = "everyone", "mentioned everyone"
        ASSIGNMENT = "assignment", "assigned it to you"
        COMMENT = "comment", "commented"
        STATUS = "status", "moved it to"
        RUN_FAILED = "run_failed", "couldn't finish its run"
        RUN_WAITING = "run_waiting", "waits for your decision"
        PUSH_FAILED = "push_failed", "couldn't push its branch"
        PULL_FAILED = "pull_failed", "asked for a pull request, which couldn't be opened"
        FEEDBACK = "feedback", "has failed checks or review comments on its pull request"
        CHAIN_PAUSED = "chain_paused", "reached a chain's limit"
        BATCH_DONE = "batch_done", "has finished"
        BATCH_PAUSED = "batch_paused", "can't go on"
        BATCH_WAITS = "batch_waits", "has rows that wait for your decision"
        CHANGES = "changes", "found changes"
        AUTOMATION_PAUSED = "auto_paused", "keeps failing or being refused, so the automation is paused"
        WEBHOOK = "webhook", "has a webhook that needs attention"

    member = models.ForeignKey(Member, models.CASCADE, related_name="notifications", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind)
    actor = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    issue = models.ForeignKey(Issue, models.CASCADE, null=True, related_name="+")
    chat = models.ForeignKey(Chat, models.CASCADE, null=True, related_name="+")
    run_id = models.UUIDField(null=True)  # of a run on no issue or chat
    page = models.CharField(max_length=100, blank=True)  # of anything else that it is about, within the workspace
    title = models.CharField(max_length=300, blank=True)  # and that thing's name
    detail = models.CharField(max_length=500, blank=True)
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    status = models.CharField(max_length=12, choices=Status, blank=True)  # the issue's, at the time
    read = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)
    mail_at = models.DateTimeField(null=True)  # when to e-mail it, if it is still unread

    objects = NotificationQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "issue", "kind"], name="one_entry_of_a_kind")]
        indexes = [
            models.Index(fields=["member", "archived", "created_at"], name="inbox_in_order"),
            models.Index(fields=["mail_at"], name="mail_due"),
        ]

    @property
    def subject(self) -> str:
        if self.title:
            return self.title
        if self.run_id:
            return f"Your run of {self.actor.name}"
        return f"{self.issue.key} {self.issue.title}" if self.issue else f"Your chat with {self.actor.name}"

    @property
    def news(self) -> str:
        where = f" {self.get_status_display()}" if self.kind == self.Kind.STATUS else ""
        return f"{self.actor.name} {self.get_kind_display()}{where}" + (f": {self.detail}" if self.detail else "")

    @property
    def path(self) -> str:
        page = f"runs/{self.run_id}" if self.run_id else f"chats/{self.chat_id}"
        page = f"issues/{self.issue.key}" if self.issue else self.page or page
        return f"/w/{self.member.workspace.slug}/{page}" + (f"#comment-{self.comment_id}" if self.comment_id else "")
