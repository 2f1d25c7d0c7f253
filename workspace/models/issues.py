import re
from collections.abc import Sequence
from typing import Self
from uuid import uuid4

from django.db import connection, models
from django.utils import timezone

from workspace.errors import NotFound
from workspace.inputs import MAX_TITLE
from workspace.models.labels import Label
from workspace.models.people import Actor, Workspace
from workspace.models.projects import Project
from workspace.principal import Principal

KEY = re.compile(r"(?<![\w/-])[A-Z][A-Z0-9_]{0,19}-\d{1,9}(?![\w-])", re.ASCII)
NO_SUCH_KEY = "There is no issue with this key."
IMPORTED = "imported"  # among a text's writers: whoever the file names, no one here vouches for it


class Status(models.TextChoices):
    BACKLOG = "backlog"
    TODO = "todo"
    IN_PROGRESS = "in_progress", "In progress"
    IN_REVIEW = "in_review", "In review"
    BLOCKED = "blocked"
    DONE = "done"
    CANCELLED = "cancelled"


CLOSED = (Status.DONE, Status.CANCELLED)
OPEN = tuple(status for status in Status if status not in CLOSED)


class Priority(models.TextChoices):
    """The most pressing first."""

    URGENT = "urgent"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    NONE = "none", "No priority"


class IssueQuerySet(models.QuerySet["Issue"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(workspace=principal.workspace_id)

    def with_key(self, key: str) -> Self:
        return self.filter(key=key.strip().upper()) if key.isprintable() else self.none()

    def by_key(self, key: str) -> "Issue":
        issue = self.with_key(key).first()
        if issue is None:
            raise NotFound(NO_SUCH_KEY)
        return issue

    def open(self) -> Self:
        return self.filter(status__in=OPEN)

    def count_by_status(self, statuses: Sequence[str], *, up_to: int) -> dict[str, int]:
        if not statuses:
            return {}
        rows, parameters = self.values("status").query.sql_with_params()
        count = f"(SELECT count(*) FROM (SELECT 1 FROM ({rows}) AS issue WHERE status = %s LIMIT %s) AS counted)"
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {', '.join([count] * len(statuses))}",
                [value for status in statuses for value in (*parameters, str(status), up_to)],
            )
            return dict(zip(statuses, cursor.fetchone(), strict=True))


class Issue(models.Model):
    """Its id is a number, as the search index needs. Outside, it is known by its key."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="issues", db_index=False)
    uid = models.UUIDField(default=uuid4)  # stays the same through export and import
    key = models.CharField(max_length=30)
    status = models.CharField(max_length=12, choices=Status, default=Status.TODO)
    priority = models.CharField(max_length=8, choices=Priority, default=Priority.NONE)
    urgency = models.GeneratedField(
        expression=models.Case(*(models.When(priority=value, then=rank) for rank, value in enumerate(Priority.values))),
        output_field=models.SmallIntegerField(),
        db_persist=True,
    )
    position = models.FloatField()  # in the manual order, lowest first
    assignee = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+", db_index=False)
    creator = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="issues", db_index=False)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    due_date = models.DateField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=1)  # of the description, to notice two people editing it
    external_key = models.CharField(max_length=100, blank=True)  # in the tracker that it was imported from
    external_id = models.UUIDField(null=True)  # a second name there, by which other rows refer to it

    # The long columns come last, so that SQLite reaches the others without reading them.
    title = models.CharField(max_length=MAX_TITLE)
    mentions = models.JSONField(default=dict)  # in the description: folded name as typed → actor id
    writers = models.JSONField(default=list)  # ids of all who wrote or edited the title or description
    description = models.TextField(blank=True)
    origin = models.JSONField(default=dict)  # if imported: its "source", other "columns", and the "digests" last seen

    labels = models.ManyToManyField(Label, related_name="issues")
    blocked_by = models.ManyToManyField("self", symmetrical=False, related_name="blocks")
    subscribers = models.ManyToManyField(Actor, related_name="subscriptions")

    objects = IssueQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "key"], name="one_issue_per_key"),
            models.UniqueConstraint(fields=["workspace", "uid"], name="one_issue_per_uid"),
        ]
        indexes = [
            models.Index(fields=["workspace", "id"], name="issues_in_order"),
            models.Index(fields=["workspace", "urgency", "-id"], name="issues_most_urgent"),
            models.Index(fields=["workspace", "status", "id"], name="issues_by_status"),
            models.Index(fields=["workspace", "status", "urgency", "-id"], name="issues_by_priority"),
            models.Index(fields=["workspace", "status", "updated_at"], name="issues_by_update"),
            models.Index(fields=["workspace", "status", "created_at"], name="issues_by_age"),
            models.Index(fields=["workspace", "status", "position"], name="issues_by_position"),
            models.Index(fields=["workspace", "assignee", "status", "urgency", "-id"], name="issues_by_assignee"),
            models.Index(fields=["workspace", "project", "status", "urgency", "-id"], name="issues_by_project"),
            models.Index(fields=["workspace", "external_id"], name="issues_by_external_id"),
        ]

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED


Labelling = Issue.labels.through
Blocking = Issue.blocked_by.through  # `from_issue` waits for `to_issue`
Subscription = Issue.subscribers.through


class SearchEntry(models.Model):
    """The distinct words of an issue and its comments. Each database keeps its own kind of index on them."""

    # Unchecked, which speeds an import: a stray entry would find nothing, since results are read from the issues.
    issue = models.OneToOneField(Issue, models.CASCADE, primary_key=True, related_name="+", db_constraint=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    words = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["workspace", "issue"], name="entries_in_order")]
