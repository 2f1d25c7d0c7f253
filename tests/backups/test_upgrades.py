"""A later release is this one with made-up migrations."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest
from cryptography.fernet import Fernet

from crewroom.data_folder import DATABASE
from tests.backups.conftest import admin_command, refused, succeeded
from tests.support.installation import Installation
from tests.support.migrated import ROOT, copy_migrated_database
from workspace.storage.bucket import Bucket

pytestmark = pytest.mark.repeat

MIGRATION = """
from django.db import migrations, models

def change(apps, editor):
    {change}

class Migration(migrations.Migration):
    dependencies = [("workspace", "{after}")]
    operations = [
        migrations.AddField("workspace", "motto{number}", models.TextField(default="", db_default="")),
        migrations.RunPython(change),
    ]
"""
RENAME = 'apps.get_model("workspace", "Actor").objects.filter(name="Ada").update(name="Ada Later")'
ADD_ADA = ("add-user", "--workspace", "acme", "--email", "ada@example.com", "--name", "Ada", "--role", "owner")
START = ("sign-in-link", "--email", "ada@example.com")


def later(installation, *arguments, changes=(RENAME,), env=None):
    folder, after = installation.folder / "later_migrations", "0002_search_index"
    shutil.copytree(ROOT / "workspace/migrations", folder, dirs_exist_ok=True)
    for number, change in enumerate(changes, 900):
        (folder / f"0{number}_later.py").write_text(MIGRATION.format(change=change, after=after, number=number))
        after = f"0{number}_later"
    program = (
        f"import sys; sys.path.append({str(installation.folder)!r}); from django.conf import global_settings as s; "
        "s.MIGRATION_MODULES = {'workspace': 'later_migrations'}; from crewroom.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "admin", *map(str, arguments), "--data-dir", str(installation.data)]
    return subprocess.run(command, env=installation.env | (env or {}), capture_output=True, text=True)


def names_in(installation):
    url = installation.env.get("DATABASE_URL")
    with closing(psycopg.connect(url) if url else sqlite3.connect(installation.data / DATABASE)) as database:
        return {name for [name] in database.execute("SELECT name FROM workspace_actor")}


@pytest.fixture
def ours(tmp_path):
    installation = Installation(tmp_path / "ours")
    if "DATABASE_URL" not in installation.env:
        copy_migrated_database(installation.data / DATABASE)
    succeeded(admin_command(installation, *ADD_ADA))
    assert not (installation.data / "backups").exists()
    return installation


@pytest.mark.parametrize(("run", "name"), [(admin_command, "Ada"), (later, "Ada Later")], ids=["back", "onward"])
def test_the_backup_before_an_upgrade_restores_in_either_release(ours, tmp_path, run, name):
    said = later(ours, *START).stderr
    [backup] = (ours.data / "backups").iterdir()
    assert f"restore --data-dir NEW_FOLDER {backup}" in said and "Ada Later" in names_in(ours)

    succeeded(run(target := Installation(tmp_path / "target"), "restore", backup))

    assert name in names_in(target) and not (target.data / "backups").exists()


def test_a_newer_releases_data_is_refused(ours, tmp_path):
    succeeded(later(ours, *START, env={"CREWROOM_BACKUP_BEFORE_UPGRADE": "off"}))
    succeeded(later(ours, "backup", tmp_path / "newer"))
    target = Installation(tmp_path / "target")

    assert "newer release" in refused(ours.command("up", "--data-dir", ours.data, "--port", ours.port))
    assert "newer release" in refused(admin_command(target, "restore", tmp_path / "newer"))
    assert not target.data.exists() and not (ours.data / "backups").exists()


def test_a_failed_backup_stops_the_upgrade_and_a_failing_upgrade_keeps_few(ours):
    kept = ours.data / "backups"
    kept.write_text("in the way")
    assert "nothing was changed" in refused(later(ours, *START)) and "Ada" in names_in(ours)

    kept.unlink()
    kept.mkdir()
    earlier = [kept / f"before-upgrade-200{year}0101-000000-0000000{year}.backup" for year in (1, 2, 3)]
    for path in earlier:
        path.touch()
    for _ in range(2):
        said = refused(later(ours, *START, changes=('editor.execute("SELECT no_such_thing")',)))

    *left, backup = sorted(kept.iterdir())
    assert left == earlier[1:] and "upgrade failed" in said and f"NEW_FOLDER {backup}" in said


@pytest.mark.services
def test_with_a_bucket_it_goes_there_without_the_environments_keys(tmp_path, s3):
    keys = {"CREWROOM_SECRET_KEY": "k" * 50, "CREWROOM_ENCRYPTION_KEY": Fernet.generate_key().decode()}
    ours, back = Installation(tmp_path / "ours", (env := s3.env()) | keys), Installation(tmp_path / "back", keys)
    succeeded(admin_command(ours, *ADD_ADA))

    said = later(ours, *START).stderr

    bucket = Bucket(*env.values(), "us-east-1")
    [key] = bucket.keys("backups")
    (tmp_path / "file").write_bytes(content := b"".join(bucket.get(key).chunks))
    assert f"{bucket.place}/{key}" in said and not any(one.encode() in content for one in keys.values())
    succeeded(admin_command(back, "restore", tmp_path / "file"))
    assert "Ada" in names_in(back)
