from pathlib import PurePath
from typing import Self
from uuid import uuid4

from django.db import models
from django.utils import timezone

from workspace.models.comments import Comment
from workspace.models.files import File
from workspace.models.issues import Issue
from workspace.models.people import Actor, Workspace
from workspace.principal import Principal

MAX_ATTACHMENT = 50 * 2**20
# Only these are ever shown in place. SVG is not among them, since it can hold scripts.
IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(
            models.Q(issue__isnull=False) | models.Q(uploader=principal.actor), workspace=principal.workspace_id
        )


class Attachment(File):
    """With no issue, it belongs to a draft, and only its uploader sees it."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    uid = models.UUIDField(default=uuid4)  # text refers to it as attachment:UID, also after export and import
    issue = models.ForeignKey(Issue, models.CASCADE, null=True, related_name="attachments")
    comment = models.ForeignKey(Comment, models.SET_NULL, null=True, related_name="attachments")
    uploader = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    imported = models.BooleanField(default=False)
    untrusted = models.BooleanField(default=False, db_default=False)  # an untrusted run's, or a webhook's body
    created_at = models.DateTimeField(default=timezone.now)

    objects = AttachmentQuerySet.as_manager()

    class Meta(File.Meta):
        constraints = [models.UniqueConstraint(fields=["workspace", "uid"], name="one_attachment_per_uid")]

    @property
    def image_type(self) -> str:
        return IMAGE_TYPES.get(PurePath(self.name).suffix.lower(), "")
