"""The choices for one property of one issue or many, narrowed by what is typed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone

from crewroom.web.pages import in_workspace, show
from crewroom.web.roster import pickable_agents, pickable_people, pickable_teams
from workspace.dates import days_meant
from workspace.forms import MAX_BULK
from workspace.inputs import MAX_LABEL
from workspace.models import Issue, Label, Priority, Project, Status
from workspace.models.issues import KEY, Blocking, IssueQuerySet, Labelling
from workspace.principal import Principal
from workspace.search.queries import Search
from workspace.text import fold_for_search, holds_words

MOST_OFFERED = 50
ISSUES_OFFERED = 8


@dataclass(frozen=True)
class Choice:
    """Choosing it posts `field=value`. The template draws its subject according to `look`."""

    field: str
    value: Any
    text: str
    look: str
    subject: Any = None
    is_current: bool = False


@dataclass(frozen=True)
class Asked:
    by: Principal
    issues: IssueQuerySet
    keys: list[str]
    typed: str

    def shared(self, field: str) -> Any:
        """The value that all the issues have, if they agree."""
        values = set(self.issues.values_list(field, flat=True))
        return values.pop() if len(values) == 1 else ...

    def narrowed(self, choices: Iterable[Choice]) -> list[Choice]:
        """What is typed in full comes first, then what begins with it."""
        typed = fold_for_search(self.typed)
        kept = [choice for choice in choices if holds_words(choice.text, typed)]
        return sorted(
            kept, key=lambda c: (fold_for_search(c.text) != typed, not fold_for_search(c.text).startswith(typed))
        )

    def found(self, but: Iterable[int] = ()) -> list[Issue]:
        others = (
            Issue.objects.visible_to(self.by)
            .exclude(key__in=self.keys)
            .exclude(pk__in=but)
            .only("key", "title", "status")
        )
        if not self.typed:
            return list(others.order_by("-pk")[:ISSUES_OFFERED])
        typed = f"{self.by.member.workspace.issue_prefix}-{self.typed}" if self.typed.isdecimal() else self.typed
        ids = Search(self.by.workspace_id, typed).named(others) + Search(self.by.workspace_id, self.typed).best(
            others, ISSUES_OFFERED
        )
        return sorted(others.filter(pk__in=ids), key=lambda issue: ids.index(issue.pk))


@in_workspace("GET")
def picker(request: HttpRequest, by: Principal, field: str) -> HttpResponse:
    if field not in _PICKERS:
        raise Http404
    keys = [key for key in request.GET.getlist("key")[: MAX_BULK + 1] if KEY.fullmatch(key)]
    typed = " ".join(request.GET.get("find", "")[:MAX_LABEL].replace("\0", "").split())
    asked = Asked(by, Issue.objects.visible_to(by).filter(key__in=keys), keys, typed)
    return show(request, by, "issues/picker.html", keys=keys, choices=_PICKERS[field](asked)[:MOST_OFFERED])


def _states(field: str, states: type[Status] | type[Priority]) -> Callable[[Asked], list[Choice]]:
    def offer(asked: Asked) -> list[Choice]:
        now = asked.shared(field)
        return asked.narrowed(
            Choice(field, state, str(state.label), "state", is_current=state == now) for state in states
        )

    return offer


def _assignees(asked: Asked) -> list[Choice]:
    now, me = asked.shared("assignee"), asked.by.actor
    people = sorted(pickable_people(asked.by), key=lambda person: person != me)
    return asked.narrowed(
        [
            *(Choice("assignee", p.pk, f"{'me ' * (p == me)}{p.name}", "person", p, p.pk == now) for p in people),
            *(
                Choice("assignee", s.agent.pk, f"{s.agent.name} {s.agent.slug}", "agent", s, s.agent.pk == now)
                for s in pickable_agents(asked.by)
            ),
            *(
                Choice("assignee", t.team.pk, f"{t.team.name} {t.team.slug} team", "team", t, t.team.pk == now)
                for t in pickable_teams(asked.by)
            ),
            Choice("assignee", "", "No assignee", "circle-user"),
        ]
    )


def _projects(asked: Asked) -> list[Choice]:
    now, projects = asked.shared("project"), Project.objects.visible_to(asked.by).active().only("name").order_by("name")
    choices = [Choice("project", project.pk, project.name, "box", is_current=project.pk == now) for project in projects]
    return asked.narrowed([*choices, Choice("project", "", "No project", "x")])


def _labels(asked: Asked) -> list[Choice]:
    """A label that all the issues have is taken off; any other is put on."""
    counts = dict(Labelling.objects.filter(issue__in=asked.issues).values_list("label").annotate(Count("pk")))
    labels = sorted(Label.objects.visible_to(asked.by), key=lambda label: (label.pk not in counts, label.name.lower()))
    choices = asked.narrowed(
        Choice("remove_labels" if has else "add_labels", label.name, label.name, "label", label, has)
        for label in labels
        for has in [counts.get(label.pk) == len(asked.keys)]
    )
    is_new = asked.typed and not Label.objects.visible_to(asked.by).called(asked.typed).exists()
    return [
        *choices[: MOST_OFFERED - 1],
        *([Choice("add_labels", asked.typed, f"New label “{asked.typed}”", "plus")] if is_new else []),
    ]


def _due_dates(asked: Asked) -> list[Choice]:
    days = [
        Choice("due_date", day.isoformat(), name, "day", day)
        for name, day in days_meant(asked.typed, timezone.localdate())
    ]
    return days + asked.narrowed([Choice("due_date", "", "No due date", "x")])


def _parents(asked: Asked) -> list[Choice]:
    none = asked.narrowed([Choice("parent", "", "No parent", "x")] if asked.shared("parent") else [])
    return [*(Choice("parent", issue.key, issue.title, "issue", issue) for issue in asked.found()), *none]


def _blockers(asked: Asked) -> list[Choice]:
    has = Issue.objects.filter(pk__in=Blocking.objects.filter(from_issue__in=asked.issues).values("to_issue")).order_by(
        "pk"
    )
    current = [
        Choice("remove_blockers", issue.key, f"{issue.key} {issue.title}", "issue", issue, True) for issue in has
    ]
    others = asked.found(but=[issue.pk for issue in has] if len(asked.keys) == 1 else [])
    offered = [Choice("add_blockers", issue.key, issue.title, "issue", issue) for issue in others]
    # Enter adds what was searched for; it takes off only what was named in full, or chosen.
    return [*(c for c in current if not asked.typed or c.value == asked.typed.upper()), *offered]


_PICKERS: dict[str, Callable[[Asked], list[Choice]]] = {
    "status": _states("status", Status),
    "priority": _states("priority", Priority),
    "assignee": _assignees,
    "project": _projects,
    "labels": _labels,
    "due": _due_dates,
    "parent": _parents,
    "blockers": _blockers,
}
