from django.db import models

from workspace.models import Workspace
from workspace.models.base import Record


class StoredFile(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    content = models.BinaryField()


class Skill(Record):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=64)
