"""A later release is this one with made-up migrations."""

import subprocess
import sys

import pytest
from cryptography.fernet import Fernet

from tests.backups.conftest import admin_command, needs_services, refused, rows_of, succeeded
from tests.support.installation import Installation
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
    folder, after = installation.folder / f"migrations-{abs(hash(changes))}", "0002_search_index"
    folder.mkdir(exist_ok=True)
    for number, change in enumerate(changes, 900):
        (folder / f"0{number}_later.py").write_text(MIGRATION.format(change=change, after=after, number=number))
        after = f"0{number}_later"
    program = (
        f"import workspace.migrations as m; m.__path__.append({str(folder)!r}); import crewroom.cli.main as c; c.main()"
    )
    command = [sys.executable, "-c", program, "admin", *map(str, arguments), "--data-dir", str(installation.data)]
    return subprocess.run(command, env=installation.env | (env or {}), capture_output=True, text=True)


def names_in(installation):
    return {row["name"].strip("'") for row in rows_of(installation)["workspace.Actor"]}


def test_an_upgrade_has_a_way_back_and_releases_dont_mix(tmp_path):
    ours, back, onward = (Installation(tmp_path / name) for name in ("ours", "back", "onward"))
    succeeded(admin_command(ours, *ADD_ADA))
    kept = ours.data / "backups"
    assert not kept.exists()

    kept.write_text("in the way")
    assert "nothing was changed" in refused(later(ours, *START)) and "Ada" in names_in(ours)
    kept.unlink()
    for _ in range(2):
        said = refused(later(ours, *START, changes=('editor.execute("SELECT no_such_thing")',)))
    [backup] = kept.iterdir()
    assert "upgrade failed" in said and f"restore --data-dir NEW_FOLDER {backup}" in said

    assert "Backing it up" in later(ours, *START).stderr and "Ada Later" in names_in(ours)
    [backup] = kept.iterdir()
    assert later(ours, *START).stderr == ""
    assert "newer release" in refused(ours.command("up", "--data-dir", ours.data, "--port", ours.port))
    succeeded(later(ours, "backup", tmp_path / "newer"))
    assert "newer release" in refused(admin_command(back, "restore", tmp_path / "newer")) and not back.data.exists()

    succeeded(admin_command(back, "restore", backup))
    assert "Ada" in names_in(back)
    succeeded(later(onward, "restore", backup))
    assert "Ada Later" in names_in(onward) and not (onward.data / "backups").exists()

    for count in (2, 3, 4):
        succeeded(later(ours, *START, changes=(RENAME,) * count))
    assert len(three := set(kept.iterdir())) == 3 and backup not in three
    succeeded(later(ours, *START, changes=(RENAME,) * 5, env={"CREWROOM_BACKUP_BEFORE_UPGRADE": "off"}))
    assert set(kept.iterdir()) == three


@needs_services
def test_with_a_bucket_it_goes_there_without_the_environments_keys(tmp_path, s3):
    keys = {"CREWROOM_SECRET_KEY": "k" * 50, "CREWROOM_ENCRYPTION_KEY": Fernet.generate_key().decode()}
    ours, back = Installation(tmp_path / "ours", (env := s3.env()) | keys), Installation(tmp_path / "back", keys)
    succeeded(admin_command(ours, *ADD_ADA))

    said = later(ours, *START).stderr

    bucket = Bucket(*env.values(), "us-east-1")
    [key] = bucket.keys()
    (tmp_path / "file").write_bytes(content := b"".join(bucket.get(key).chunks))
    assert f"{bucket.place}/{key}" in said and not any(one.encode() in content for one in keys.values())
    succeeded(admin_command(back, "restore", tmp_path / "file"))
    assert "Ada" in names_in(back)
