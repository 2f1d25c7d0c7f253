"""For the queries that nearly every request makes. Django takes twice as long to write their SQL as it takes to run.

A `precompiled` function is called once, with stand-ins for its positional arguments, and its SQL is kept. So it may
only pass those to filters (a list, to `among`), never look at them. Keyword arguments may shape the query.
"""

from collections.abc import Callable, Iterator
from copy import copy
from datetime import UTC, datetime
from functools import lru_cache, wraps
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections, transaction
from django.db.models import F, Func, IntegerField, Model, QuerySet, Subquery
from django.db.models.sql import UpdateQuery

from workspace.lookups import as_one_parameter
from workspace.models import Actor, Member, User
from workspace.principal import Principal
from workspace.statements import Statement

_UNLIKELY = 2_000_000_000  # as a constant of a query


def prepared[**P, Row](build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """`precompiled`, and PostgreSQL keeps its plan too. Only where one plan suits any arguments."""
    return precompiled(build, keeps_plan=True)


def precompiled[**P, Row](
    build: Callable[P, QuerySet[Any, Row]], *, keeps_plan: bool = False
) -> Callable[P, list[Row]]:
    @lru_cache(maxsize=32)
    def compile_for(*kinds: type, **shape: object) -> _Compiled:
        stand_ins = _stand_ins(kinds)
        rows = build(*stand_ins, **shape)  # type: ignore[arg-type]
        return _Compiled(rows, list(_parameters(*stand_ins)), keeps_plan=keeps_plan)

    @wraps(build)
    def fetch(*args: P.args, **kwargs: P.kwargs) -> list[Row]:
        shape: dict[str, Any] = kwargs
        return compile_for(*map(type, args), **shape).fetch(list(_parameters(*args)))

    return fetch


def precompiled_update[**P](build: Callable[P, tuple[QuerySet[Any], dict[str, Any]]]) -> Callable[P, int]:
    """As `precompiled`, for a function that returns rows and what to set in them. The call returns how many."""

    @lru_cache(maxsize=4)
    def compile_for(*kinds: type) -> _Filled:
        stand_ins = _stand_ins(kinds)
        rows, values = build(*stand_ins)  # type: ignore[arg-type, call-arg]
        query: Any = rows.query.chain(UpdateQuery)
        query.add_update_values(values)
        sql, constants = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()
        return _Filled(sql, constants, list(_parameters(*stand_ins)), keeps_plan=True)

    @wraps(build)
    def update(*args: P.args, **_: P.kwargs) -> int:
        return _rows_changed(*compile_for(*map(type, args)).filled(list(_parameters(*args))))

    return update


def _rows_changed(sql: str, values: list[Any]) -> int:
    with transaction.mark_for_rollback_on_error(), connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, values)
        return int(cursor.rowcount)


def write_fields(row: Model, *names: str) -> None:
    """`save(update_fields=names)`, for plain values."""
    if not names:
        return
    sql, fields = _update_of(type(row), names)
    database = connections[DEFAULT_DB_ALIAS]
    values = [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]
    if not _rows_changed(sql, values):
        raise DatabaseError(f"{row!r} is no longer stored.")


def insert_row(row: Model) -> None:
    """`save(force_insert=True)`, for a row whose id the database gives and nobody needs."""
    sql, fields = _insert_of(type(row))
    database = connections[DEFAULT_DB_ALIAS]
    _rows_changed(sql, [field.get_db_prep_save(field.pre_save(row, True), database) for field in fields])


@lru_cache(maxsize=16)
def _insert_of(model: type[Model]) -> tuple[str, list[Any]]:
    meta, quote = model._meta, connection.ops.quote_name
    fields: list[Any] = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, places = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES ({places})", fields


@lru_cache(maxsize=256)
def _update_of(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    meta, quote = model._meta, connection.ops.quote_name
    fields: list[Any] = [*map(meta.get_field, names), meta.pk]
    *changes, which = (f"{quote(field.column)} = %s" for field in fields)
    return f"UPDATE {quote(meta.db_table)} SET {', '.join(changes)} WHERE {which}", fields


def partial_row[M: Model](model: type[M], **values: object) -> M:
    """As `only` would have fetched it. A new one would work out every other field's default."""
    names = [field.attname for field in model._meta.concrete_fields if field.attname in values]
    return model.from_db(DEFAULT_DB_ALIAS, names, [values[name] for name in names])


def count_of(rows: QuerySet[Any]) -> Subquery:
    """So that one query can count several things."""
    return Subquery(rows.order_by().values(count=Func(F("pk"), function="COUNT")), output_field=IntegerField())


class _Filled:
    """SQL whose stand-ins are replaced by each call's values."""

    def __init__(self, sql: str, constants: list[object], stand_ins: list[object], *, keeps_plan: bool) -> None:
        self._sql, self._constants = sql, constants
        self._places = [stand_ins.index(value) if value in stand_ins else None for value in self._constants]
        is_kept = keeps_plan and connection.vendor == "postgresql"
        self._statement = Statement(self._sql, self._constants, self._places) if is_kept else None

    def filled(self, given: list[object]) -> tuple[str, list[object]]:
        if self._statement:
            return self._statement.call(given)
        places = zip(self._constants, self._places, strict=True)
        return self._sql, [own if at is None else given[at] for own, at in places]


class _Compiled:
    def __init__(self, rows: QuerySet[Any], stand_ins: list[object], *, keeps_plan: bool) -> None:
        self._rows = rows
        self._compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, constants = self._compiler.as_sql()
        # Working these out again for each column would take longer than the query.
        converters = self._compiler.get_converters(
            [one[0] for one in self._compiler.select[: self._compiler.col_count]]
        )
        self._compiler.get_converters = lambda _: converters
        self._sql = _Filled(sql, constants, stand_ins, keeps_plan=keeps_plan)

    def fetch(self, given: list[object]) -> list[Any]:
        compiler = copy(self._compiler)
        compiler.connection, compiler.as_sql = connections[DEFAULT_DB_ALIAS], lambda: self._sql.filled(given)
        rows: Any = QuerySet.__new__(type(self._rows))  # a shallow copy; `copy` would run the query, to pickle it
        rows.__dict__ = self._rows.__dict__ | {"_query": copy(self._rows.query)}
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)


def _stand_ins(kinds: tuple[type, ...]) -> list[object]:
    return [_stand_in(kind, _UNLIKELY + 10 * place) for place, kind in enumerate(kinds)]


def _stand_in(kind: type, number: int) -> object:
    if kind is Principal:
        actor = Actor(pk=UUID(int=number), kind=Actor.Kind.PERSON)
        return Principal.of(Member(actor=actor, workspace_id=UUID(int=number + 1), user=User(pk=number + 2)))
    stand_ins = [number, f"stand-in {number}", [number], UUID(int=number), datetime.fromtimestamp(number, UTC)]
    return {type(stand_in): stand_in for stand_in in stand_ins}[kind]


def _parameters(*values: object) -> Iterator[object]:
    """As Django hands each to the database."""
    for value in values:
        match value:
            case Principal():
                assert value.is_person
                yield from _parameters(value.member.pk, value.workspace_id, value.member.user_id)
            case UUID() if connection.vendor == "sqlite":
                yield value.hex
            case datetime():
                yield connection.ops.adapt_datetimefield_value(value)
            case list():
                yield as_one_parameter(value)
            case _:
                yield value
