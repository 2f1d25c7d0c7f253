from typing import Self

from django.db import models
from django.utils import timezone

from workspace.errors import NotFound
from workspace.models.base import Record
from workspace.models.people import Actor, Workspace
from workspace.principal import Principal
from workspace.text import fold_for_search


class Status(models.TextChoices):
    BACKLOG = "backlog"
    TODO = "todo"
    IN_PROGRESS = "in_progress", "In progress"
    IN_REVIEW = "in_review", "In review"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"


class Priority(models.TextChoices):
    NONE = "none", "No priority"
    URGENT = "urgent"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class IssueQuerySet(models.QuerySet["Issue"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(workspace=principal.workspace_id)

    def by_key(self, key: str) -> "Issue":
        issue = self.filter(key=key.strip().upper()).first() if key.isprintable() else None
        if issue is None:
            raise NotFound("There is no issue with this key.")
        return issue

    def matching(self, query: str) -> Self:
        """Issues whose key, title or description holds every word of the query."""
        words = fold_for_search(query.replace("\0", " ")).split()[:20]
        return self.filter(*[models.Q(search_text__contains=word) for word in words])


class Issue(Record):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="issues")
    number = models.PositiveIntegerField()
    key = models.CharField(max_length=20)
    title = models.CharField(max_length=500)
    description = models.TextField(blank=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.TODO)
    priority = models.CharField(max_length=8, choices=Priority, default=Priority.NONE)
    assignee = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+")
    creator = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    updated_at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=1)  # of the description, to notice two people editing it
    mentions = models.JSONField(default=dict)  # in the description: folded name as typed → actor id
    writers = models.JSONField(default=list)  # ids of all who wrote or edited the title or description
    search_text = models.TextField()

    objects = IssueQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "key"], name="one_issue_per_key"),
            models.UniqueConstraint(fields=["workspace", "number"], name="one_issue_per_number"),
        ]
        indexes = [models.Index(fields=["workspace", "status", "-number"], name="issues_by_status")]

    def note_text_written_by(self, writer: Actor) -> None:
        self.writers = sorted({*self.writers, str(writer.pk)})
        self.search_text = fold_for_search(f"{self.key} {self.title}\n{self.description}")


class HistoryEntry(Record):
    """One change to one field. An assignee is stored by name, as they were called then."""

    class Field(models.TextChoices):
        CREATED = "created"
        TITLE = "title"
        DESCRIPTION = "description"
        STATUS = "status"
        PRIORITY = "priority"
        ASSIGNEE = "assignee"

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="history")
    actor = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    field = models.CharField(max_length=20, choices=Field)
    old = models.TextField(blank=True)
    new = models.TextField(blank=True)
    note = models.TextField(blank=True)  # an assignment's handoff note

    class Meta:
        indexes = [models.Index(fields=["issue", "created_at"], name="history_in_order")]
