from django.db import models

from workspace.storage import store
from workspace.storage.interface import Opened

SMALL = 2**17  # such content stays in its row, where a claim can read it without the network
BELONGS_IN_STORE = models.Q(stored_as="", size__gt=SMALL)


class File(models.Model):
    """Its bytes are in the store, or in the row. The row takes what arrives under the write lock."""

    size = models.PositiveIntegerField()
    stored_as = models.CharField(max_length=100, blank=True)
    content = models.BinaryField(default=b"")

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["size"], condition=BELONGS_IN_STORE, name="%(class)s_to_move")]

    def open(self) -> Opened:
        return store().get(self.stored_as) if self.stored_as else Opened(self.size, iter([bytes(self.content)]))

    def read(self) -> bytes:
        return b"".join(self.open().chunks)


class DiscardedFile(models.Model):
    """No row names it any more. It waits here while a backup is being made, or the store is down."""

    key = models.CharField(max_length=100)


class BegunFile(models.Model):
    """Noted before it is put in the store, so that it can be found if a crash comes before its row."""

    key = models.CharField(max_length=100, primary_key=True)
    begun_at = models.DateTimeField(auto_now_add=True)
