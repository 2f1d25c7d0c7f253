"""What the processes of an installation must agree on."""

from uuid import uuid4

from django.db import models


class Installation(models.Model):
    """One row, by which the database knows its data folder or bucket, and its backups."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    uid = models.UUIDField(default=uuid4)  # lasts through a restore
    copy = models.UUIDField(default=uuid4)  # doesn't
    files_at = models.TextField(blank=True)  # empty until that place is marked
    in_bucket = models.BooleanField(default=False)
    signature = models.CharField(max_length=64, blank=True)  # by the secret key that its servers have


class KeyProof(models.Model):
    """One row, by which a process can tell that it has the keys that the database was set up with."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    signature = models.CharField(max_length=64)
    sealed_secrets = models.TextField()


class Presence(models.Model):
    """When any process in a role last reached the database."""

    role = models.CharField(max_length=10, primary_key=True)
    heard_at = models.DateTimeField()
