import json
from typing import Any
from uuid import uuid4

from django.db import models
from django.utils import timezone


class OrderedJSONField(models.JSONField):
    """Kept as text, since PostgreSQL's jsonb would reorder an object's fields. So nothing inside can be looked up."""

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value, ensure_ascii=False)


class Record(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
