"""What is in the database, to compare before and after a request."""

import re
from contextlib import contextmanager

from django.apps import apps
from django.db import connection

_WRITE = re.compile(r'\s*(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM) "?(\w+)', re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{32}")
MODELS = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}


def rows_in(tables=MODELS):
    """By table and primary key, each row's values."""
    return {
        (table, row[MODELS[table]._meta.pk.attname]): row
        for table in MODELS.keys() & tables
        for row in MODELS[table]._base_manager.values()
    }


def ids_in(value):
    return set(_UUID.findall(str(value).replace("-", "")))


def pointed_at(table, row):
    """The rows that its foreign keys name."""
    keys = (field for field in MODELS[table]._meta.concrete_fields if field.is_relation)
    return {(key.related_model._meta.db_table, row[key.attname]) for key in keys}


@contextmanager
def tables_written():
    tables = set()

    def note(execute, sql, *rest):
        if found := _WRITE.match(sql):
            tables.add(found[1])
        elif not sql.lstrip("( \n").upper().startswith(("SELECT", "SAVEPOINT", "RELEASE", "ROLLBACK")):
            tables.update(MODELS)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield tables
