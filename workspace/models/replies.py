from django.db import models

from workspace.models.base import Record
from workspace.models.people import Workspace


class StoredReply(Record):
    """What a POST with an Idempotency-Key was told, so that a resend is told the same and does nothing."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, unique=True)  # a hash of the sender and their key
    request = models.CharField(max_length=64)  # a hash of the path and body
    sealed_reply = models.TextField()  # a reply can hold an invitation link

    class Meta:
        indexes = [models.Index(fields=["created_at"], name="stored_replies_by_age")]
