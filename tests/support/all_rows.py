"""Every row of every model as Django reads it, which owes nothing to the code that makes backups."""

import hashlib
import json
import sys

from django.apps import apps

from crewroom import data_folder
from crewroom.cli.installation import set_up


def all_rows():
    from workspace.storage import store

    found = {}
    for model in apps.get_models(include_auto_created=True):
        rows = list(model._base_manager.order_by("pk").values())
        for row in rows:
            if row.get("stored_as"):
                row["its file"] = hashlib.sha256(b"".join(store().get(row["stored_as"]).chunks)).hexdigest()
            for field in model._meta.concrete_fields:
                if type(field).__name__ == "JSONField":  # only OrderedJSONField promises an order
                    row[field.attname] = json.dumps(row[field.attname], sort_keys=True)
        found[model._meta.label] = [{name: repr(value) for name, value in row.items()} for row in rows]
    return found


if __name__ == "__main__":
    set_up(data_folder.locate())
    json.dump(all_rows(), sys.stdout)
