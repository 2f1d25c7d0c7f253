"""Keeping each issue's words. A migration has each database index them: FTS5 on SQLite, GIN on PostgreSQL."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from uuid import UUID

from workspace.bulk import insert_rows
from workspace.models import Comment, Issue, SearchEntry
from workspace.search.words import heading_words, words_in

MAX_ENTRY_BYTES = 600_000  # of distinct words in one issue; a tsvector ends at 1 MB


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


def _joined(*most_wanted_first: Iterable[str]) -> str:
    joined = " ".join(dict.fromkeys(chain(*most_wanted_first)))
    return joined.encode()[:MAX_ENTRY_BYTES].decode(errors="ignore").rstrip()
