"""Keeping and asking the index: FTS5 on SQLite, a GIN-indexed tsvector on PostgreSQL. A migration makes both."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from uuid import UUID

from django.db import connection
from django.db.models.expressions import RawSQL

from workspace.bulk import insert_rows
from workspace.models import Comment, Issue, SearchEntry
from workspace.search.words import Term, heading_words, words_in

MAX_ENTRY_BYTES = 600_000  # of distinct words in one issue; a tsvector ends at 1 MB
NO_BOUND = 2**62


def reindex(workspace_id: UUID, issue_ids: Collection[int]) -> None:
    said = defaultdict[int, set[str]](set)
    for issue_id, body in Comment.objects.filter(issue__in=issue_ids).values_list("issue", "body").iterator():
        said[issue_id] |= words_in(body)
    texts = (
        Issue.objects.filter(pk__in=issue_ids)
        .order_by("pk")
        .values_list("pk", "description", "title", "key", "external_key")
    )
    entries = [
        {
            "issue_id": pk,
            "workspace_id": workspace_id,
            "words": _joined(heading_words(*heading), words_in(description), said[pk]),
        }
        for pk, description, *heading in texts
    ]
    SearchEntry.objects.filter(pk__in=issue_ids).delete()
    insert_rows(SearchEntry, entries)


def add_words(issue_id: int, text: str) -> None:
    """For a new comment, without reading the others."""
    entry = SearchEntry.objects.filter(pk=issue_id)
    for stored in entry.values_list("words", flat=True):
        known = stored.split()
        if new := words_in(text).difference(known):
            entry.update(words=_joined(known, new))


def newest_holding(workspace_id: UUID, terms: Sequence[Term], *, limit: int, before: int = NO_BOUND) -> list[int]:
    """The ids of issues that hold every term. It stops at `limit`, however many there are."""
    select, parameters, issue_id = _holding(workspace_id, terms)
    with connection.cursor() as cursor:
        cursor.execute(f"{select} AND {issue_id} < %s ORDER BY {issue_id} DESC LIMIT %s", [*parameters, before, limit])
        return [pk for (pk,) in cursor.fetchall()]


def all_holding(workspace_id: UUID, terms: Sequence[Term]) -> RawSQL:
    select, parameters, _ = _holding(workspace_id, terms)
    return RawSQL(select, parameters)


def refresh_statistics() -> None:
    """After many new rows, so that the planner knows of them."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA analysis_limit=1000")
            cursor.execute("ANALYZE")
        else:
            cursor.execute("ANALYZE workspace_issue, workspace_searchentry, workspace_comment, workspace_issue_labels")


def _holding(workspace_id: UUID, terms: Sequence[Term]) -> tuple[str, list[str], str]:
    if connection.vendor == "sqlite":
        # CROSS JOIN makes the index the outer loop, which yields its rows in order.
        select = (
            "SELECT workspace_words.rowid FROM workspace_words"
            " CROSS JOIN workspace_searchentry ON issue_id = workspace_words.rowid"
            " WHERE workspace_words MATCH %s AND workspace_id = %s"
        )
        query = " AND ".join(f'"{term.text}"{"*" * term.is_prefix}' for term in terms)
        return select, [query, workspace_id.hex], "workspace_words.rowid"
    select = "SELECT issue_id FROM workspace_searchentry WHERE vector @@ %s::tsquery AND workspace_id = %s"
    return (
        select,
        [" & ".join(f"'{term.text}'{':*' * term.is_prefix}" for term in terms), str(workspace_id)],
        "issue_id",
    )


def _joined(*most_wanted_first: Iterable[str]) -> str:
    joined = " ".join(dict.fromkeys(chain(*most_wanted_first)))
    return joined.encode()[:MAX_ENTRY_BYTES].decode(errors="ignore").rstrip()
