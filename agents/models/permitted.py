from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef
from guardian.utils import get_group_obj_perms_model, get_user_obj_perms_model

from workspace.models import Member


class PermittedQuerySet[M: models.Model](models.QuerySet[M]):
    def permitted(self, member: Member, *any_of: str) -> Self:
        """Only object permissions count: a superuser flag or a global permission gives nothing.

        django-guardian's own query lists all that the person may reach, even to answer for one row.
        """
        model: Any = self.model
        this = {"content_object": OuterRef("pk"), "permission__codename__in": any_of}
        own = get_user_obj_perms_model(model)._default_manager.filter(user=member.user_id, **this)
        shared = get_group_obj_perms_model(model)._default_manager.filter(group__user=member.user_id, **this)
        return self.filter(Exists(own) | Exists(shared), workspace=member.workspace_id)
