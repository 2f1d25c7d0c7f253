"""Keeping each issue's words. A migration has each database index them: FTS5 on SQLite, GIN on PostgreSQL."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet

from workspace.bulk import insert_rows
from workspace.models import Comment, Issue, SearchEntry
from workspace.precompiled import precompiled
from workspace.search.words import heading_words, words_in

MAX_ENTRY_BYTES = 600_000  # of distinct words in one issue; a tsvector ends at 1 MB
HEADING = ("title", "key", "external_key")


def index_new(workspace_id: UUID, words: Mapping[int, Iterable[set[str]]]) -> None:
    """For issues that have no entry, by id. Each one's most wanted words come first."""
    entries = [{"issue_id": pk, "workspace_id": workspace_id, "words": _joined(*its)} for pk, its in words.items()]
    insert_rows(SearchEntry, entries)


def reindex(workspace_id: UUID, issue_ids: Collection[int]) -> None:
    said = defaultdict[int, set[str]](set)
    for issue_id, body in Comment.objects.filter(issue__among=issue_ids).values_list("issue", "body").iterator():
        said[issue_id] |= words_in(body)
    SearchEntry.objects.filter(pk__among=issue_ids).delete()
    texts = Issue.objects.filter(pk__among=issue_ids).order_by("pk").values_list("pk", "description", *HEADING)
    index_new(workspace_id, {pk: (heading_words(*heading), words_in(text), said[pk]) for pk, text, *heading in texts})


def add_words(issue_id: int, text: str) -> None:
    """For a new comment, without reading the others."""
    for stored in _words_of(issue_id):
        known = stored.split()
        if new := words_in(text).difference(known):
            SearchEntry.objects.filter(pk=issue_id).update(words=_joined(known, new))


@precompiled
def _words_of(issue_id: int) -> QuerySet[SearchEntry, str]:
    return SearchEntry.objects.filter(pk=issue_id).values_list("words", flat=True)


def file_pending_words() -> None:
    """PostgreSQL first puts new words on a list, all of which every search reads."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT gin_clean_pending_list('workspace_words')")


def _joined(*most_wanted_first: Iterable[str]) -> str:
    joined = " ".join(dict.fromkeys(chain(*most_wanted_first)))
    return joined.encode()[:MAX_ENTRY_BYTES].decode(errors="ignore").rstrip()
