from typing import Self

from django.db import models

from workspace.models.base import Record
from workspace.models.people import Member
from workspace.principal import Principal


class SavedViewQuerySet(models.QuerySet["SavedView"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(
            models.Q(owner=principal.member) | models.Q(shared=True), owner__workspace=principal.workspace_id
        )


class SavedView(Record):
    owner = models.ForeignKey(Member, models.CASCADE, related_name="views")
    name = models.CharField(max_length=80)
    query = models.TextField(blank=True)  # a `workspace.filters.View`, as it stands in an address
    shared = models.BooleanField(default=False)

    objects = SavedViewQuerySet.as_manager()
