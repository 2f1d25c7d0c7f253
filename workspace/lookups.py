"""`field__among=values`: what `in` asks, in one parameter. A placeholder for each of 200 values takes milliseconds."""

import json
from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import Field, ForeignObject, Lookup


def as_one_parameter(values: Iterable[object]) -> object:
    listed = list(values)
    return json.dumps(listed, default=lambda uuid: uuid.hex) if connection.vendor == "sqlite" else listed


@Field.register_lookup
class Among(Lookup):
    """For whole numbers, text and UUIDs."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} IN (SELECT value FROM json_each(%s))", (*parameters, as_one_parameter(self.rhs))

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        kind = self.lhs.output_field.cast_db_type(connection).partition("(")[0]  # a length would cut a longer value
        return f"{column} = ANY(%s::{kind}[])", (*parameters, as_one_parameter(self.rhs))


ForeignObject.register_lookup(Among)
