"""Searching among issues that other filters have narrowed."""

from uuid import UUID

from workspace.models.issues import KEY, IssueQuerySet
from workspace.search.lookup import NO_BOUND, Lookup
from workspace.search.words import Term, terms_in

_SECOND_REACH = 2000


class Search:
    """Every word of the query must begin a word of the issue or of its comments."""

    def __init__(self, workspace_id: UUID, query: str) -> None:
        self._lookup, self._terms = Lookup(workspace_id), terms_in(query)
        self._key = query.strip().upper() if KEY.fullmatch(query.strip().upper()) else ""

    def all(self, issues: IssueQuerySet) -> IssueQuerySet:
        return issues.filter(pk__in=self._lookup.all(self._terms)) if self._terms else issues.none()

    def named(self, issues: IssueQuerySet) -> list[int]:
        """The issue whose key the query is. It comes before those that only cite it."""
        return list(issues.filter(key=self._key).values_list("pk", flat=True)) if self._key else []

    def newest(self, issues: IssueQuerySet | None, count: int, *, before: int = NO_BOUND) -> list[int]:
        """With no `issues`, among the whole workspace's."""
        return self._newest(self._terms, issues, count, before)

    def best(self, issues: IssueQuerySet, count: int) -> list[int]:
        """By key, then by title, then by anything else; the newest first within each."""
        found = self.named(issues) + self._newest([term.in_title() for term in self._terms], issues, count, NO_BOUND)
        if len(found) < count:
            found += self.newest(issues, count)
        return list(dict.fromkeys(found))[:count]

    def _newest(self, terms: list[Term], issues: IssueQuerySet | None, count: int, before: int) -> list[int]:
        if not terms:
            return []
        if issues is None:
            return self._lookup.newest(terms, limit=count, before=before)
        # Listing every match of a common word is slow, and the newest few are nearly always enough.
        in_order = issues.order_by("-pk").values_list("pk", flat=True)
        for reach in (count, max(count, _SECOND_REACH)):
            matches = self._lookup.newest(terms, limit=reach, before=before)
            found = list(in_order.filter(pk__among=matches)[:count])
            if len(found) == count or len(matches) < reach:
                return found
        return list(in_order.filter(pk__in=self._lookup.all(terms), pk__lt=before)[:count])
