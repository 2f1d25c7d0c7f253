"""How a database's migrations compare with this release's. Every start asks, so it loads none of them."""

import pkgutil
from collections.abc import Iterable
from importlib.util import find_spec

from django.apps import apps
from django.contrib.auth.models import Permission
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from workspace.errors import Conflict

RESTORING = "crewroom_restoring"  # a table that is there from a restore's first step to its last

type Migration = tuple[str, str]


def is_current() -> bool:
    done = applied()
    return done >= _on_disk() and not unknown_among(done) and _has_permissions() and not _is_half_restored()


def applied() -> set[Migration]:
    recorder = MigrationRecorder(connection)
    return set(recorder.migration_qs.values_list("app", "name")) if recorder.has_table() else set()


def unknown_among(migrations: Iterable[Migration]) -> set[Migration]:
    """Those of a newer release."""
    if unknown := set(migrations) - _on_disk():
        unknown -= {old for new in MigrationLoader(None).disk_migrations.values() for old in map(tuple, new.replaces)}
    return unknown


def require_usable() -> None:
    if fault := fault_in_database():
        raise Conflict(fault)


def fault_in_database() -> str:
    if _is_half_restored():
        return (
            "A restore into this database was cut off, so it holds only part of the data. "
            "Restore again, into an empty data folder, database and bucket."
        )
    if unknown := unknown_among(applied()):
        return (
            f"This data is from a newer release of Crewroom: it has the migration {'.'.join(max(unknown))}. "
            "Nothing was changed. Install that release again. Or, to go back, restore the backup that was made before "
            "the upgrade, which is in backups/ in the data folder or bucket, with `crewroom admin restore`."
        )
    return ""


def _on_disk() -> set[Migration]:
    found = set()
    for app in apps.get_app_configs():
        package = MigrationLoader.migrations_module(app.label)[0]
        spec = find_spec(package) if package else None
        modules = pkgutil.iter_modules(spec.submodule_search_locations or []) if spec else ()
        found |= {(app.label, module.name) for module in modules if not module.ispkg and module.name[0] not in "_~"}
    return found


def _has_permissions() -> bool:
    """They are made after the last migration, so a start that was killed can have left them out."""
    there = set(Permission.objects.values_list("content_type__app_label", "content_type__model").order_by())
    wanted = (model._meta for model in apps.get_models() if model._meta.default_permissions or model._meta.permissions)
    return all((meta.app_label, meta.model_name) in there for meta in wanted)


def _is_half_restored() -> bool:
    return RESTORING in connection.introspection.table_names()
