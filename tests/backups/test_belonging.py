"""A database is used only with its own data folder or bucket, and backed up only with its own key."""

import io
import shutil

import pytest
from django.db import connection

from crewroom import marks
from crewroom.actions import belonging
from crewroom.actions.deployment import note_secret_key, require_servers_secret_key
from crewroom.backups.archive import installation_in
from crewroom.backups.making import make_backup, missing_files
from crewroom.cli.installation import check_kind_of_database, require_installation
from crewroom.data_folder import DATABASE
from tests.support.cast import attach
from tests.support.rest import Api
from workspace.errors import Conflict, NotFound
from workspace.models import Installation
from workspace.storage import store

POSTGRESQL = "PostgreSQL (db:5432/crewroom)"


@pytest.fixture
def folder(db, settings, tmp_path):
    """Makes the one of that name the data folder."""

    def use(name):
        settings.DATA_DIR = tmp_path / name
        settings.DATA_DIR.mkdir(exist_ok=True)
        return settings.DATA_DIR

    use("own")
    belonging.leave_marks()
    return use


@pytest.mark.parametrize(
    ("marked", "has_sqlite", "has_url", "told"),
    [
        (POSTGRESQL, False, False, r"on PostgreSQL \(db:5432/crewroom\). Set DATABASE_URL"),
        (POSTGRESQL, True, False, "Set DATABASE_URL"),
        (marks.SQLITE, True, True, "a SQLite database of its own"),
        (None, True, True, "a SQLite database of its own"),
        (marks.SQLITE, False, False, "has lost its database"),
    ],
)
def test_a_folder_refuses_the_other_kind_of_database(tmp_path, monkeypatch, marked, has_sqlite, has_url, told):
    monkeypatch.setenv("DATABASE_URL", "postgres:///crewroom" * has_url)
    if marked:
        (tmp_path / marks.FILE).write_text(marks.Mark("one", "copy", marked).text())
    if has_sqlite:
        (tmp_path / DATABASE).touch()

    for check in (check_kind_of_database, require_installation):
        with pytest.raises(Conflict, match=told):
            check(tmp_path)


def test_a_folder_with_no_mark_or_a_damaged_one_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    check_kind_of_database(tmp_path)
    with pytest.raises(NotFound, match="--data-dir, or set DATABASE_URL"):
        require_installation(tmp_path)
    (tmp_path / marks.FILE).write_text("[]")
    with pytest.raises(Conflict, match="is damaged"):
        check_kind_of_database(tmp_path)


def test_a_copied_folder_passes_and_another_only_when_adopted(folder, monkeypatch, tmp_path):
    monkeypatch.setattr(belonging, "database_in_words", lambda: POSTGRESQL)
    shutil.copytree(folder("own"), folder("copy"), dirs_exist_ok=True)
    belonging.require_own_places()

    folder("typo")
    with pytest.raises(Conflict, match=f"were last in {tmp_path}/own/files. Check .* mounted"):
        belonging.require_own_places()
    belonging.take_over_places()
    belonging.require_own_places()
    folder("own")
    with pytest.raises(Conflict, match="another copy of this installation"):
        belonging.require_own_places()


def test_another_installations_folder_is_refused_and_never_adopted(folder):
    Installation.objects.all().delete()
    with pytest.raises(Conflict, match="holds none"):
        belonging.require_own_places()

    folder("second")
    belonging.leave_marks()
    before = marks.in_folder(folder("own"))
    for act in (belonging.require_own_places, belonging.take_over_places):
        with pytest.raises(Conflict, match="belongs to another installation"):
            act()
    assert marks.in_folder(folder("own")) == before


def test_a_first_start_that_was_cut_off_goes_on(folder):
    Installation.objects.update(files_at="")
    belonging.require_own_places()
    (folder("own") / marks.FILE).unlink()
    belonging.require_own_places()


@pytest.mark.services
def test_a_bucket_is_marked_too(folder, s3, settings):
    settings.S3_URL, settings.S3_ACCESS_KEY, settings.S3_SECRET_KEY = s3.env().values()
    with pytest.raises(Conflict, match="Check CREWROOM_S3_URL"):
        belonging.require_own_places()
    belonging.take_over_places()
    belonging.require_own_places()

    own = settings.S3_URL
    for settings.S3_URL in (f"{own}/typo", ""):
        with pytest.raises(Conflict, match=f"in {own}.* Check CREWROOM_S3_URL"):
            belonging.require_own_places()

    settings.S3_URL, settings.ENCRYPTION_KEY = own, ""
    folder("on another computer")
    if connection.vendor == "postgresql":
        with pytest.raises(Conflict, match="is not the data folder"):  # which holds the keys
            belonging.require_own_places()
    settings.ENCRYPTION_KEY = "from the environment"
    belonging.require_own_places()


def test_a_backup_needs_the_servers_secret_key(folder, settings):
    note_secret_key()
    require_servers_secret_key()
    settings.SECRET_KEY = "another"
    with pytest.raises(Conflict, match="CREWROOM_SECRET_KEY"):
        require_servers_secret_key()


@pytest.mark.django_db(transaction=True)
def test_a_backup_says_whose_it_is_and_a_lost_file_is_found_and_logged(folder, ada, issue, tmp_path, caplog):
    lost, _ = attach(ada, issue), attach(ada, issue)
    make_backup(tmp_path / "backup", allow_gaps=False)
    content = (tmp_path / "backup").read_bytes()
    assert installation_in(io.BytesIO(content)) == Installation.objects.get().uid
    assert installation_in(io.BytesIO(content[:600])) is None

    store().delete(lost.stored_as)
    assert missing_files() == [lost.stored_as]
    assert Api.of(ada).get(f"/v1/issues/{issue.key}/attachments/{lost.uid}").status_code == 404
    assert [(r.levelname, r.message) for r in caplog.records if r.name.startswith("workspace")] == [
        ("ERROR", f"The file {lost.stored_as} is missing from {store().place}.")
    ]
