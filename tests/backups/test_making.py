import pytest
from allauth.socialaccount.models import SocialAccount
from cryptography.fernet import Fernet
from django.apps import apps
from django.contrib.auth.models import Permission
from django.db.migrations.recorder import MigrationRecorder

from crewroom.actions.attachments import remove_attachment
from crewroom.actions.files import tend_store
from crewroom.backups import schema
from crewroom.backups.archive import Reader, Writer
from crewroom.backups.making import make_backup
from crewroom.backups.restoring import fill_tables
from tests.support.all_rows import all_rows
from tests.support.authenticator import give_two_factor
from tests.support.cast import attach, found_by, make_agent, open_issue
from tests.support.rest import tracker_ids
from workspace.errors import Conflict
from workspace.storage import store


@pytest.mark.django_db(transaction=True)
def test_it_is_one_moment_with_all_its_files_or_it_says_what_it_lacks(ada, issue, tmp_path, monkeypatch, settings):
    removed, lost = attach(ada, issue, content=b"Removed"), attach(ada, issue)
    make_agent(ada, "Keeper", env={"TOKEN": "s3cret-value"})
    add_rows, path = Writer.add_rows, tmp_path / "backup"

    def while_people_work(writer, table, rows):
        if table == "workspace_actor":  # before attachments and issues are read
            remove_attachment(by=ada, attachment=removed)
            attach(ada, open_issue(ada, "Too late").issue)
            tend_store()
        add_rows(writer, table, rows)

    with monkeypatch.context() as patch:
        patch.setattr(Writer, "add_rows", while_people_work)
        make_backup(path, allow_gaps=False)

    with path.open("rb") as file:
        backup = Reader(file, "it")
        pieces, files = dict(backup.pieces()), {key: span.read(100) for key, span in backup.files()}
    assert (len(pieces["workspace_issue"]), len(pieces["workspace_attachment"])) == (1, 2)
    assert files == {removed.stored_as: b"Removed", lost.stored_as: b"Notes"}
    assert path.stat().st_mode & 0o777 == 0o600
    tend_store()
    assert removed.stored_as not in set(store().keys())

    before = path.read_bytes()
    store().delete(lost.stored_as)
    with pytest.raises(Conflict, match=f"{lost.stored_as} is missing"):
        make_backup(path, allow_gaps=False)
    settings.ENCRYPTION_KEY = Fernet.generate_key().decode()
    with pytest.raises(Conflict, match="doesn't open all stored secrets"):
        make_backup(path, allow_gaps=False)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before
    made = make_backup(path, allow_gaps=True)
    assert (made.missing_files, made.unreadable_secrets) == ([lost.stored_as], 1)


@pytest.mark.django_db(transaction=True)
def test_every_models_rows_come_back(admin, issue, tmp_path):
    tracker_ids(admin, issue, "Été 小助 \\N 'a' \"b\"")
    give_two_factor(admin)
    SocialAccount.objects.create(user=admin.member.user, provider="https://id.example", uid="1", extra_data={"a": "é"})
    before = all_rows()
    make_backup(tmp_path / "backup", allow_gaps=False)
    open_issue(admin, "Too late")

    with (tmp_path / "backup").open("rb") as file:
        fill_tables(backup := Reader(file, "it"))

    assert all_rows() == before and sum(map(bool, before.values())) > 45
    assert backup.manifest.columns.keys() == {m._meta.db_table for m in apps.get_models(include_auto_created=True)}
    assert found_by(admin, "export") and not found_by(admin, "late")


@pytest.mark.django_db(transaction=True)
def test_a_second_factor_is_a_secret_that_the_key_must_open(ada, tmp_path, settings):
    give_two_factor(ada)
    settings.ENCRYPTION_KEY = Fernet.generate_key().decode()

    assert make_backup(tmp_path / "backup", allow_gaps=True).unreadable_secrets == 2


def test_a_start_sees_what_is_undone_or_newer(db):
    assert schema.is_current() and not schema.fault_in_database()

    recorder = MigrationRecorder(schema.connection)
    recorder.record_applied("runs", "0999_later")
    assert not schema.is_current() and "newer release" in schema.fault_in_database()
    recorder.record_unapplied("runs", "0999_later")
    recorder.record_unapplied("workspace", "0002_search_index")
    assert not schema.is_current() and not schema.fault_in_database()
    recorder.record_applied("workspace", "0002_search_index")
    Permission.objects.filter(content_type__model="agent").delete()
    assert not schema.is_current()
