from typing import Self

from django.db import models
from django.utils import timezone

from workspace.models.base import OrderedJSONField, Record
from workspace.models.people import Member, Workspace
from workspace.principal import Principal

MAX_IMPORT = 500 * 2**20


class ImportQuerySet(models.QuerySet["Import"]):
    def visible_to(self, principal: Principal) -> Self:
        """Its maker's alone: a workspace's file holds their private chats."""
        return self.filter(person=principal.member) if principal.is_admin else self.none()

    def at_work(self) -> Self:
        return self.filter(state__in=[Import.State.CHECKING, Import.State.WRITING])


class Import(Record):
    class State(models.TextChoices):
        UPLOADING = "uploading"
        CHECKING = "checking"
        REFUSED = "refused"  # nothing was written
        READY = "ready", "Ready to import"
        WRITING = "writing", "Importing"
        STOPPED = "stopped"  # part is written, and it can go on
        DONE = "done"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    person = models.ForeignKey(Member, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    received = models.PositiveIntegerField(default=0)  # bytes
    timezone_name = models.CharField(max_length=64, blank=True)  # of times that name no zone, if a person chose one
    guessed_zone = models.CharField(max_length=64, default="UTC")  # otherwise, for a tracker's first file
    date_order = models.CharField(max_length=12, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.UPLOADING)
    problem = models.TextField(blank=True)
    asks_date_order = models.BooleanField(default=False)
    summary = models.JSONField(default=dict)  # a `crewroom.integrations.summary.Summary`
    progress = models.PositiveIntegerField(default=0)  # bytes read while checking; records saved while writing
    total = models.PositiveIntegerField(default=0)
    highest_number = models.PositiveIntegerField(default=0)  # among its keys with this workspace's prefix
    attempt = models.PositiveIntegerField(default=0)  # a worker with an older number has been replaced
    heard_at = models.DateTimeField(default=timezone.now)

    objects = ImportQuerySet.as_manager()


class ImportFile(models.Model):
    class Kind(models.TextChoices):
        PART = "part"  # of the upload
        RECORDS = "records"  # as the check staged them
        NOTED_ROWS = "noted_rows"
        ALL_ROWS = "all_rows"

    job = models.ForeignKey(Import, models.CASCADE, related_name="files")
    kind = models.CharField(max_length=10, choices=Kind)
    offset = models.PositiveIntegerField(default=0)
    stored_as = models.CharField(max_length=100)


class ImportNote(models.Model):
    """Where writing a batch went otherwise than the check foresaw, for a worker that takes over."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="notes")
    changes = OrderedJSONField()


class ImportedLink(models.Model):
    """A link that an import has seen. It waits for an end that is in a later file, and is made only once."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=10)
    issue = models.UUIDField()  # each end is an issue's uid or external id
    target = models.UUIDField()
    made = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "issue", "target", "kind"], name="one_imported_link")
        ]
