import os

import pytest

from crewroom.cli.production.environment import faults_in_environment
from crewroom.data_folder import new_key
from tests.support.installation import free_port

KEY = new_key()
SOUND = {
    "DATABASE_URL": "postgres://crewroom:hunter2@127.0.0.1/crewroom",
    "CREWROOM_SECRET_KEY": new_key(),
    "CREWROOM_ENCRYPTION_KEY": KEY,
    "CREWROOM_PUBLIC_URL": "https://crew.example.com",
    "CREWROOM_TRUSTED_PROXIES": "127.0.0.1",
    "CREWROOM_DATA_DIR": "/srv/crewroom",
    "CREWROOM_DATA_DIR_IS_SHARED": "true",
}


@pytest.fixture
def faults(monkeypatch):
    """Besides that there is no Redis."""

    def with_changes(role="web", **changes):
        monkeypatch.setattr(os, "environ", SOUND | changes)
        return [
            fault for fault in faults_in_environment(role).values() if "REDIS_URL" in changes or "REDIS" not in fault
        ]

    return with_changes


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"role": "worker", "CREWROOM_TRUSTED_PROXIES": ""},
        {"CREWROOM_PUBLIC_URL": "http://localhost:8080", "CREWROOM_TRUSTED_PROXIES": ""},
        {"CREWROOM_ENCRYPTION_KEY": f"{new_key()}, {KEY}\r\n"},
        {"CREWROOM_TRUSTED_PROXIES": "10.0.0.0/8, ::1"},
        {"CREWROOM_S3_URL": "https://s3.example.com/files", "CREWROOM_DATA_DIR": "", "CREWROOM_DATA_DIR_IS_SHARED": ""},
        {"CREWROOM_HSTS_SECONDS": "0", "CREWROOM_DRAIN_SECONDS": "", "CREWROOM_LOG_LEVEL": "info"},
    ],
)
def test_a_sound_environment_passes(faults, changes):
    assert faults(**changes) == []


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("DATABASE_URL", "sqlite:///hunter2.db", "PostgreSQL"),
        ("DATABASE_URL", "postgres://crewroom:hunter2@127.0.0.1:port/crewroom", "PostgreSQL"),
        ("DATABASE_URL", "postgres://crewroom:hunter2/x@127.0.0.1/crewroom", "percent-encode"),
        ("DATABASE_URL", "postgres://crewroom:12/hunter2@127.0.0.1/crewroom", "percent-encode"),
        ("DATABASE_URL", "postgres://crewroom:12#hunter2@127.0.0.1/crewroom", "percent-encode"),
        ("REDIS_URL", "memory://hunter2", "Redis server"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:{free}", "Can't reach Redis"),
        ("CREWROOM_SECRET_KEY", "hunter2", "easy to guess"),
        ("CREWROOM_SECRET_KEY", "hunter2" * 10, "easy to guess"),
        ("CREWROOM_SECRET_KEY", "django-insecure-0123456789abcdefghijklmnop", "easy to guess"),
        pytest.param("CREWROOM_SECRET_KEY", KEY, "the same as", id="one key for both"),
        ("CREWROOM_ENCRYPTION_KEY", "hunter2", "not a Fernet key"),
        pytest.param("CREWROOM_ENCRYPTION_KEY", f"{KEY},hunter2", "not a Fernet key", id="a bad former key"),
        ("CREWROOM_ENCRYPTION_KEY", "A" * 43 + "=", "easy to guess"),
        ("CREWROOM_PUBLIC_URL", "http://crew.example.com", "plain HTTP"),
        ("CREWROOM_PUBLIC_URL", "https://example.com/crewroom", "no path"),
        ("CREWROOM_PUBLIC_URL", "https://ada:hunter2@example.com", "no path"),
        ("CREWROOM_ALLOWED_HOSTS", "*", "Name each host"),
        ("CREWROOM_DATA_DIR_IS_SHARED", "false", "the same files"),
        ("CREWROOM_DATA_DIR", "", "the same files"),
        ("CREWROOM_TRUSTED_PROXIES", "", "share the proxy's rate limits"),
        ("CREWROOM_TRUSTED_PROXIES", "nginx", "addresses and networks"),
        ("CREWROOM_TRUSTED_PROXIES", "0.0.0.0/0", "anyone claim"),
        ("CREWROOM_DRAIN_SECONDS", "20s", "whole number"),
        ("CREWROOM_DATABASE_CONNECTIONS", "1", "from 4"),
        ("CREWROOM_LOG_LEVEL", "loud", "one of"),
        ("EMAIL_URL", "imap://ada:hunter2@127.0.0.1", "smtp+tls"),
        ("CREWROOM_SECRET_KEY_FILE", "/run/secrets/key", "both set"),
    ],
)
def test_each_fault_is_named_without_its_secret(faults, name, value, told):
    [fault] = faults(**{name: value.format(free=free_port())})

    assert told in fault and name.removesuffix("_FILE") in fault and "hunter2" not in fault and KEY not in fault


@pytest.mark.parametrize(("before", "after"), [("", ""), ("", "\n"), ("\ufeff", "\r\n")])
def test_a_secret_comes_from_a_file_however_it_was_saved(faults, tmp_path, before, after):
    (tmp_path / "key").write_bytes(f"{before}{KEY}{after}".encode())

    assert faults(CREWROOM_ENCRYPTION_KEY="", CREWROOM_ENCRYPTION_KEY_FILE=str(tmp_path / "key")) == []
    assert os.environ["CREWROOM_ENCRYPTION_KEY"] == KEY


@pytest.mark.parametrize(
    ("content", "told"),
    [(None, "No such file"), (b"\n", "empty"), ("key".encode("utf-16"), "UTF-8"), (b"k" * 20_000, "16 KiB")],
    ids=["absent", "empty", "utf-16", "large"],
)
def test_a_file_that_holds_no_secret_is_one_fault(faults, tmp_path, content, told):
    if content:
        (tmp_path / "key").write_bytes(content)

    [fault] = faults(CREWROOM_SECRET_KEY="", CREWROOM_SECRET_KEY_FILE=str(tmp_path / "key"))
    assert told in fault
