"""A view's issues in groups: the sections of a list, or the columns of a board."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.http import HttpRequest

from crewroom.web.issue_rows import IssueRow, rows_of
from crewroom.web.pages import number_in
from workspace.filters import Grouping, IssueFilter, View
from workspace.models import Actor, Issue, Label, Priority, Project, Status
from workspace.models.issues import Labelling
from workspace.principal import Principal
from workspace.search.queries import Search
from workspace.shares import fair_share

ROWS = 60  # on a page, shared among its groups: about three screens
COUNTED = 1000  # in each status of a whole workspace, since counting on takes longer than the page
BEST_MATCHES = 50
FEWEST_ROWS = 5
MANY = 200  # issues with one label
MOST_OPEN_GROUPS = 30
MOST_ROWS = 5000  # in one group, however often more is asked for
_WORK_FIRST = [
    Status.IN_PROGRESS,
    Status.IN_REVIEW,
    Status.BLOCKED,
    Status.TODO,
    Status.BACKLOG,
    Status.DONE,
    Status.CANCELLED,
]
_COLUMNS = {Grouping.LABEL: "labels", Grouping.NONE: "workspace"}
_MODELS: dict[Grouping, Any] = {Grouping.ASSIGNEE: Actor, Grouping.PROJECT: Project, Grouping.LABEL: Label}


@dataclass
class Group:
    value: Any
    name: str
    total: int
    subject: Any = None  # the actor, project or label
    rows: list[IssueRow] = field(default_factory=list)

    @property
    def key(self) -> str:
        return str(self.value or "none")

    @property
    def drop(self) -> str:
        """What an issue that is dropped here is given."""
        return self.subject.name if isinstance(self.subject, Label) else str(self.value or "")

    @property
    def more(self) -> int | None:
        return len(self.rows) + max(len(self.rows), ROWS) if len(self.rows) < min(self.total, MOST_ROWS) else None


class Listing:
    counted_to: int | None = None  # a group with more is only known to have more

    def __init__(self, request: HttpRequest, by: Principal, view: View) -> None:
        self._view, self._column = view, _COLUMNS.get(view.group, view.group.value)
        self._of_any_status = IssueFilter.narrow(view.model_copy(update={"status": []}), by)
        issues, self.more = self._of_any_status.filter(status__in=view.statuses), None
        if view.q:
            reach = min(max(number_in(request, "show"), BEST_MATCHES), MOST_ROWS)
            found = Search(by.workspace_id, view.q).best(issues, reach + 1)
            issues, self.more = Issue.objects.filter(pk__among=found[:reach]), 2 * reach if len(found) > reach else None
        if view.group == Grouping.STATUS and not view.is_filtered:
            asked = (min(number_in(request, f"show-{status}"), MOST_ROWS) for status in view.statuses)
            self.counted_to = max([COUNTED, *asked])
            totals = self._of_any_status.count_by_status(view.statuses, up_to=self.counted_to + 1)
        else:
            totals = dict(issues.values_list(self._column).annotate(count=Count("*")))
        self.groups = self._groups(totals)
        self.total = sum(totals.values())
        self._fill(request, issues)

    def _groups(self, totals: dict[Any, int]) -> list[Group]:
        view = self._view
        if view.group == Grouping.NONE:
            return [Group(value, "Issues", total) for value, total in totals.items()]
        if view.group in _MODELS:
            subjects = _MODELS[view.group].objects.filter(pk__in=totals.keys() - {None})
            named = [
                Group(row.pk, row.name, totals[row.pk], row)
                for row in sorted(subjects, key=lambda row: row.name.lower())
            ]
            return [*named, Group(None, f"No {view.group.value}", totals.get(None, 0))]
        statuses = [status for status in (Status if view.layout == "board" else _WORK_FIRST) if status in view.statuses]
        priorities = [priority for priority in Priority if not view.priority or priority in view.priority]
        choices = statuses if view.group == Grouping.STATUS else priorities
        return [Group(choice.value, str(choice.label), totals.get(choice, 0)) for choice in choices]

    def _fill(self, request: HttpRequest, issues: Any) -> None:
        """Each group's first rows are found through an index of their own, and all are fetched together."""
        filled = [group for group in self.groups if group.total]
        totals = [group.total for group in filled[:MOST_OPEN_GROUPS]]
        share = MOST_ROWS if self._view.q else max(fair_share(totals, ROWS), FEWEST_ROWS)
        sizes = {
            group.key: min(
                max(number_in(request, f"show-{group.key}"), share if place < MOST_OPEN_GROUPS else 0), MOST_ROWS
            )
            for place, group in enumerate(filled)
        }
        if not self._view.q:
            # Naming the statuses twice would hide from SQLite that an index has these rows in order.
            within = self._of_any_status if self._view.group == Grouping.STATUS else issues
            in_order = within.order_by(*self._view.order).values("pk")
            firsts = [in_order.filter(self._is_in(group))[: sizes[group.key]] for group in filled if sizes[group.key]]
            issues = Issue.objects.filter(pk__in=_all_of(firsts)) if firsts else Issue.objects.none()
        by_group = defaultdict(list)
        for row in rows_of(list(issues.order_by(*self._view.order).values_list("pk", flat=True))):
            for value in self._values_of(row):
                by_group[value].append(row)
        for group in filled:
            group.rows = by_group[group.value][: sizes[group.key]]

    def _is_in(self, group: Group) -> Q:
        if self._view.group == Grouping.LABEL and group.total > MANY:
            # Walking the issues in order soon finds enough of these; sorting them all takes long.
            labelled = Labelling.objects.filter(issue=OuterRef("pk"))
            return Q(Exists(labelled.filter(label=group.value)) if group.value else ~Exists(labelled))
        return Q((self._column, group.value))

    def _values_of(self, row: IssueRow) -> list[Any]:
        match self._view.group:
            case Grouping.LABEL:
                return [label.pk for label in row.labels] or [None]
            case Grouping.NONE:
                return [self.groups[0].value]
            case Grouping.ASSIGNEE:
                return [row.assignee and row.assignee.pk]
            case Grouping.PROJECT:
                return [row.project and row.project.pk]
        return [getattr(row, self._column)]


def _all_of(parts: list[QuerySet[Any]]) -> RawSQL:
    """Django won't unite sliced queries on SQLite, and joined by OR they make PostgreSQL read the whole table."""
    statements, parameters = zip(*(part.query.sql_with_params() for part in parts), strict=True)
    united = " UNION ALL ".join(f"SELECT * FROM ({statement}) AS part" for statement in statements)
    return RawSQL(united, list(chain(*parameters)))
