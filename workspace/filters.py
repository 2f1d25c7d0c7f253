"""Which issues a view shows, and how. All of it lives in the address, and a saved view is such an address."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Literal, Self
from urllib.parse import urlencode
from uuid import UUID

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.expressions import OrderBy
from django.db.models.functions import Lower
from django.http import QueryDict
from django.utils import timezone
from pydantic import Field

from workspace.forms import AnyPriority, AnyStatus
from workspace.inputs import AnySpelling, Input, LabelName, OneLine, parse
from workspace.models import Issue, Label, Project, Status
from workspace.models.issues import CLOSED, OPEN, Blocking, IssueQuerySet, Labelling
from workspace.principal import Principal

NO_PROJECT = "(none)"
_FEW = Field(max_length=50)


class Due(models.TextChoices):
    OVERDUE = "overdue"
    WEEK = "week", "Within a week"
    ANY = "any", "Any date"
    NONE = "none", "No date"


class Grouping(models.TextChoices):
    STATUS = "status"
    PRIORITY = "priority"
    ASSIGNEE = "assignee"
    PROJECT = "project"
    LABEL = "label"
    NONE = "none", "No grouping"


class Sort(models.TextChoices):
    PRIORITY = "priority"
    MANUAL = "manual"
    UPDATED = "updated", "Last updated"
    NEWEST = "newest"
    OLDEST = "oldest"
    DUE = "due", "Due date"
    TITLE = "title"


_ORDERS: dict[Sort, Sequence[str | OrderBy]] = {
    Sort.PRIORITY: ["urgency", "-pk"],
    Sort.MANUAL: ["position", "-pk"],
    Sort.UPDATED: ["-updated_at", "-pk"],
    Sort.NEWEST: ["-created_at", "-pk"],
    Sort.OLDEST: ["created_at", "pk"],
    Sort.DUE: [F("due_date").asc(nulls_last=True), "urgency", "-pk"],
    Sort.TITLE: [Lower("title").asc(), "-pk"],
}


class IssueFilter(Input):
    """An issue must pass every filter, by any one of its values."""

    q: Annotated[str, Field(max_length=2000), OneLine] = Field(
        "", description="Words that the issue or its comments hold."
    )
    status: Annotated[list[AnyStatus], _FEW] = []
    priority: Annotated[list[AnyPriority], _FEW] = []
    assignee: Annotated[list[UUID | Literal["me", "none"]], _FEW] = Field([], description="Ids, `me` or `none`.")
    creator: Annotated[list[UUID | Literal["me"]], _FEW] = Field([], description="Ids, or `me`.")
    label: Annotated[list[LabelName], _FEW] = Field([], description="Names.")
    project: Annotated[list[LabelName], _FEW] = Field([], description="Names.")
    due: Annotated[Due, AnySpelling] | None = None
    blocked: bool | None = Field(None, description="Whether it has an open blocker.")
    parent: Annotated[str, Field(max_length=30)] = Field("", description="The key of the issue that they are part of.")

    @classmethod
    def read(cls, query: QueryDict, *, ignoring: Sequence[str] | None = None) -> Self:
        """With no `ignoring`, every parameter that isn't a field is ignored."""
        given: dict[str, object] = {}
        for name, values in query.lists():
            field, filled = cls.model_fields.get(name), [value for value in values if value]
            if filled and (field or (ignoring is not None and name not in ignoring)):
                given[name] = filled if field and field.default == [] else filled[-1]
        return parse(cls, given)

    def address(self, **changes: object) -> str:
        fields = self.model_copy(update=changes).model_dump(exclude_defaults=True, warnings=False)
        return urlencode(fields, doseq=True)

    @property
    def is_filtered(self) -> bool:
        """By anything but status."""
        return bool(
            self.model_dump(include=IssueFilter.model_fields.keys() - {"status"}, exclude_defaults=True, warnings=False)
        )

    def narrow(self, by: Principal) -> IssueQuerySet:
        """By all but `q`, which a `Search` answers."""
        issues = Issue.objects.visible_to(by)
        conditions = [Q((f"{name}__in", values)) for name in ("status", "priority") if (values := getattr(self, name))]
        conditions += [_among(name, getattr(self, name), by) for name in ("assignee", "creator") if getattr(self, name)]
        if self.label:
            labels = Label.objects.visible_to(by).called(*self.label)
            conditions.append(Q(pk__in=Labelling.objects.filter(label__in=labels).values("issue")))
        if self.project:
            # Fetched first, so that the database knows how few they are.
            named = Q(
                project__in=list(Project.objects.visible_to(by).called(*self.project).values_list("pk", flat=True))
            )
            conditions.append(named | Q(project=None) if NO_PROJECT in self.project else named)
        if self.due:
            conditions.append(_due(self.due))
        if self.blocked is not None:
            conditions.append(Q(has_open_blocker("pk") if self.blocked else ~has_open_blocker("pk")))
        if self.parent:
            conditions.append(Q(parent__in=issues.with_key(self.parent)))
        return issues.filter(*conditions)


class View(IssueFilter):
    tab: Literal["open", "closed", "all"] | None = None
    layout: Literal["list", "board"] = "list"
    group: Grouping = Grouping.STATUS
    sort: Sort = Sort.PRIORITY

    @property
    def current_tab(self) -> str:
        """A board has a column to drop finished work in, and a search or a chosen status finds closed issues too."""
        return self.tab or ("all" if self.q or self.status or self.layout == "board" else "open")

    @property
    def statuses(self) -> list[Status]:
        in_tab = {"open": OPEN, "closed": CLOSED, "all": tuple(Status)}[self.current_tab]
        return [status for status in in_tab if not self.status or status in self.status]

    @property
    def order(self) -> Sequence[str | OrderBy]:
        return _ORDERS[self.sort]

    def link(self, **changes: object) -> str:
        """It always names its layout, which tells a saved view's page that it has been changed."""
        layout = changes.get("layout", self.layout)
        return "?" + "&".join(filter(None, [self.address(**changes | {"layout": "list"}), f"layout={layout}"]))

    def narrow(self, by: Principal) -> IssueQuerySet:
        return super().narrow(by).filter(status__in=self.statuses)


def has_open_blocker(issue_field: str) -> Exists:
    return Exists(Blocking.objects.filter(from_issue=OuterRef(issue_field), to_issue__status__in=OPEN))


def _among(field: str, chosen: list[UUID | str], by: Principal) -> Q:
    named = Q((f"{field}__in", [by.actor.pk if who == "me" else who for who in chosen if who != "none"]))
    return named | Q((field, None)) if "none" in chosen else named


def _due(due: Due) -> Q:
    today = timezone.localdate()
    return {
        Due.OVERDUE: Q(due_date__lt=today, status__in=OPEN),
        Due.WEEK: Q(due_date__lte=today + timedelta(days=7), status__in=OPEN),
        Due.ANY: Q(due_date__isnull=False),
        Due.NONE: Q(due_date=None),
    }[due]
