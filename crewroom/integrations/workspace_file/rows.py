from typing import Any
from uuid import UUID

from django.db.models import Model
from pydantic import BaseModel

from workspace.portable import PortableIds
from workspace.principal import Principal


class FromRows:
    """Makes records of what one person may see."""

    def __init__(self, by: Principal, ids: PortableIds) -> None:
        self._by, self._ids = by, ids

    def _record[R: BaseModel](self, kind: type[R], row: Model, **given: Any) -> R:
        """Takes each field that isn't given from the row, with ids made portable."""
        own = {name: row.serializable_value(name) for name in kind.model_fields if name not in given}
        return kind(**{name: self._out(value) for name, value in own.items()}, **given)

    def _out(self, value: Any) -> Any:
        return self._ids.portable(value) if isinstance(value, UUID) else value
