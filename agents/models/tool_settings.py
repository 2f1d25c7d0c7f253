import json
from uuid import UUID

from django.db import models

from workspace.encryption import decrypt
from workspace.models import Workspace


class ToolSettings(models.Model):
    """The keys and addresses that a workspace has given the catalogue's tools, encrypted as one."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="+")
    sealed_secrets = models.TextField(blank=True)

    @classmethod
    def of(cls, workspace_id: UUID) -> dict[str, str]:
        sealed = cls.objects.filter(pk=workspace_id).values_list("sealed_secrets", flat=True).first()
        return json.loads(decrypt(sealed)) if sealed else {}
