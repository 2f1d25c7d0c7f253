"""From PostgreSQL to SQLite and local files, and from there to PostgreSQL and S3."""

import io

import psycopg
import pytest
from allauth.socialaccount.models import SocialAccount
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from agents.models import Daemon
from crewroom.backups.archive import Reader, Writer
from crewroom.backups.making import make_backup
from runs.models import Run
from tests.backups.conftest import admin_command, refused, rows_of, succeeded
from tests.support.all_rows import all_rows
from tests.support.authenticator import give_two_factor
from tests.support.cast import attach
from tests.support.installation import Installation
from tests.support.rest import tracker_ids
from workspace.models import DiscardedFile
from workspace.storage.bucket import Bucket

pytestmark = [pytest.mark.services, pytest.mark.repeat, pytest.mark.django_db(transaction=True)]


def on_sqlite(folder):
    installation = Installation(folder)
    del installation.env["DATABASE_URL"]
    return installation


def test_every_table_comes_through_both_ways(admin, issue, s3, tmp_path):
    tracker_ids(admin, issue, "Été 小助 \\N 'a' \"b\"")
    Run.objects.leased().update(status="succeeded")  # a restore would end them
    Daemon.objects.update(connection="")
    Session.objects.create(session_key="a", session_data="\t\\.\r\n", expire_date=timezone.now().replace(microsecond=0))
    last_id = DiscardedFile.objects.create(key="a/b").pk
    DiscardedFile.objects.all().delete()
    give_two_factor(admin)
    SocialAccount.objects.create(user=admin.member.user, provider="https://id.example", uid="1", extra_data={"a": "é"})
    before = all_rows()
    del before["workspace.Installation"]
    make_backup(tmp_path / "first", allow_gaps=False)

    def as_before(rows, audited):
        added = [row for row in rows["workspace.AuditEntry"] if row not in before["workspace.AuditEntry"]]
        rows["workspace.AuditEntry"] = [row for row in rows["workspace.AuditEntry"] if row not in added]
        assert len(rows.pop("workspace.Installation")) == 1  # which is new for each copy
        assert rows == before
        return [row["kind"].strip("'") for row in added] == audited

    small, large = on_sqlite(tmp_path / "small"), Installation(tmp_path / "large", s3.env())
    succeeded(admin_command(small, "restore", tmp_path / "first"))
    assert as_before(rows_of(small), ["server.restored"])
    succeeded(admin_command(small, "backup", tmp_path / "second"))
    succeeded(admin_command(large, "restore", tmp_path / "second"))

    assert as_before(rows_of(large), ["server.restored"] * 2)
    assert not (large.data / "files").exists()
    with psycopg.connect(large.env["DATABASE_URL"]) as database:
        new = "INSERT INTO workspace_discardedfile (key) VALUES ('a/c') RETURNING id"
        assert database.execute(new).fetchone() == (last_id + 1,)
        shape = "SELECT indexname FROM pg_indexes UNION ALL SELECT conname FROM pg_constraint ORDER BY 1"
        with connection.cursor() as cursor:
            cursor.execute(shape)
            assert database.execute(shape).fetchall() == cursor.fetchall()
        assert database.execute("SELECT 1 FROM workspace_searchentry WHERE vector @@ 'export'::tsquery").fetchone()


def test_a_restore_that_fails_leaves_database_and_bucket_empty(admin, issue, s3, tmp_path):
    attach(admin, issue)
    make_backup(good := tmp_path / "good", allow_gaps=False)
    target = Installation(tmp_path / "target", env := s3.env())
    bucket = Bucket(*env.values(), "us-east-1")

    def changed(change):
        with good.open("rb") as file, (tmp_path / "changed").open("wb") as out:
            backup = Reader(file, "it")
            writer = Writer(out, backup.manifest)
            for table, rows in backup.pieces():
                writer.add_rows(table, change(table, rows))
            for key, span in backup.files():
                writer.add(f"files/{key}", 5, [span.read(5)])
            writer.seal()
        return tmp_path / "changed"

    def with_nul(table, rows):
        return [["a\0" if value == issue.title else value for value in row] for row in rows]

    assert "rows of workspace_issue" in refused(admin_command(target, "restore", changed(with_nul)))
    for one in (target, on_sqlite(tmp_path / "small")):
        orphaned = changed(lambda table, rows: rows * (table != "workspace_issue"))
        assert "Nothing was restored" in refused(admin_command(one, "restore", orphaned))
        assert not one.data.exists()
    bucket.put("other/file", io.BytesIO())
    assert "new /prefix" in refused(admin_command(target, "restore", good))
    assert list(bucket.keys()) == ["other/file"]
    bucket.delete("other/file")

    succeeded(admin_command(target, "restore", good))
    target.data = tmp_path / "another"
    assert "DATABASE_URL is not empty" in refused(admin_command(target, "restore", good))
    assert sorted(key.partition("/")[0] for key in list(bucket.keys())) == ["attachments", "installation"]
    assert not target.data.exists()
