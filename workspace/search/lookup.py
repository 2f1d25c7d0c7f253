"""Asking the index for the issues that hold some terms.

Either index lists every issue with a prefix before it yields one, which is slow for a common word. So a sample of the
newest issues tells which terms are common, and those are looked for in the stored words until enough rows match.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models.expressions import RawSQL

from workspace.search.words import Term

NO_BOUND = 2**62
SAMPLE = 60  # issues
COMMON, RARE = 0.08, 0.03  # of them


class Lookup:
    def __init__(self, workspace_id: UUID) -> None:
        self._is_sqlite = connection.vendor == "sqlite"
        self._workspace = workspace_id.hex if self._is_sqlite else str(workspace_id)

    def newest(self, terms: Sequence[Term], *, limit: int, before: int = NO_BOUND) -> list[int]:
        indexed = [term for term in terms if self.share([term]) < COMMON]
        if not indexed and self.share(terms) < COMMON:
            indexed = [min(terms, key=lambda term: self.share([term]))]
        select, parameters, issue_id = self._select(indexed, [term for term in terms if term not in indexed])
        # Left to itself, PostgreSQL walks the rows in order, hoping for matches that a rare word hasn't got.
        order = "issue_id + 0" if indexed and not self._is_sqlite and self.share(terms) < RARE else issue_id
        query = f"{select} AND {issue_id} < %s ORDER BY {order} DESC LIMIT %s"
        return [pk for (pk,) in _fetch(query, *parameters, before, limit)]

    def all(self, terms: Sequence[Term]) -> RawSQL:
        select, parameters, _ = self._select(terms, [])
        return RawSQL(select, parameters)

    def share(self, terms: Sequence[Term]) -> float:
        """Of the newest issues, how many hold them all."""
        holding = self._sample
        for term in terms:
            holding = [words for words in holding if term.as_stored in words]
        return len(holding) / SAMPLE

    @cached_property
    def _sample(self) -> list[str]:
        newest = (
            "SELECT substr(words, 1, 20000) FROM workspace_searchentry"
            " WHERE workspace_id = %s ORDER BY issue_id DESC LIMIT %s"
        )
        return [f" {words} " for (words,) in _fetch(newest, self._workspace, SAMPLE)]

    def _select(self, indexed: Sequence[Term], scanned: Sequence[Term]) -> tuple[str, list[str], str]:
        issue_id, tables = "issue_id", "workspace_searchentry entry"
        conditions, parameters = ["workspace_id = %s"], [self._workspace]
        if indexed and self._is_sqlite:
            # CROSS JOIN makes the index the outer loop, which yields its rows in order.
            issue_id, tables = (
                "workspace_words.rowid",
                f"workspace_words CROSS JOIN {tables} ON issue_id = workspace_words.rowid",
            )
            conditions.append("workspace_words MATCH %s")
            parameters.append(" AND ".join(f'"{term.text}"{"*" * term.is_prefix}' for term in indexed))
        elif indexed:
            conditions.append("vector @@ %s::tsquery")
            parameters.append(" & ".join(f"'{term.text}'{':*' * term.is_prefix}" for term in indexed))
        conditions += [f"{'instr' if self._is_sqlite else 'strpos'}(' ' || entry.words || ' ', %s) > 0"] * len(scanned)
        parameters += [term.as_stored for term in scanned]
        return f"SELECT {issue_id} FROM {tables} WHERE {' AND '.join(conditions)}", parameters, issue_id


def _fetch(query: str, *parameters: str | int) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall()
