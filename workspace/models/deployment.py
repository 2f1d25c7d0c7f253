"""What the processes of a production installation must agree on."""

from django.db import models


class KeyProof(models.Model):
    """One row, by which a process can tell that it has the keys that the database was set up with."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    signature = models.CharField(max_length=64)
    sealed_secrets = models.TextField()


class Presence(models.Model):
    """When any process in a role last reached the database."""

    role = models.CharField(max_length=10, primary_key=True)
    heard_at = models.DateTimeField()
