from typing import Self, cast

from django.db import models
from guardian.shortcuts import get_objects_for_user

from workspace.models import Member


class PermittedQuerySet[M: models.Model](models.QuerySet[M]):
    def permitted(self, member: Member, *any_of: str) -> Self:
        """Only object permissions count: a superuser flag or a global permission gives nothing."""
        within = self.filter(workspace=member.workspace_id)
        rows = get_objects_for_user(
            member.user, list(any_of), within, any_perm=True, with_superuser=False, accept_global_perms=False
        )
        return cast(Self, rows)
