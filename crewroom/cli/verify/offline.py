"""An installation that lasts as long as the command, and shares nothing with the person's own."""

import gc
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import django
from django.apps import apps
from django.db import connection

from agents import checks


@contextmanager
def throw_away_installation() -> Iterator[None]:
    for name in list(os.environ):
        if name.startswith(("CREWROOM_", "CELERY_")) or name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL"):
            del os.environ[name]
    threading.Thread(target=checks.schema_faults, args=[{}], daemon=True).start()  # it loads while Django does
    gc.set_threshold(200_000)  # loading makes many objects, and little garbage
    with tempfile.TemporaryDirectory(prefix="crewroom-verify-") as folder:
        os.environ.update(DJANGO_SETTINGS_MODULE="crewroom.cli.verify.settings", CREWROOM_DATA_DIR=folder)
        django.setup()
        _make_tables()
        gc.freeze()
        yield
        gc.freeze()  # or leaving would take a tenth of the time


def _make_tables() -> None:
    """Straight from the models, which is several times as quick as migrating."""
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        import_module("workspace.migrations.0002_search_index").make_index(apps, editor)
    for app in apps.get_app_configs():
        if app.label in ("agents", "workspace"):
            import_module("django.contrib.auth.management").create_permissions(app, verbosity=0)
