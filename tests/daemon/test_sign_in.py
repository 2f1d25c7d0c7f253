import json
import os

import pytest

from crewroom.daemon.profiles.claude import ClaudeCode
from crewroom.daemon.profiles.sign_in import link_sign_in, return_sign_in


@pytest.fixture
def files(tmp_path):
    link, original = tmp_path / "home" / "auth.json", tmp_path / "auth.json"
    original.write_text("first")
    link_sign_in({link: original})
    return link, original


def save_by_renaming(path, text):
    path.unlink()
    path.write_text(text)


def test_a_sign_in_refreshed_by_renaming_goes_back_to_the_owner(files):
    link, original = files
    save_by_renaming(link, "refreshed")
    return_sign_in({link: original})

    assert original.read_text() == "refreshed"
    assert original.stat().st_mode & 0o777 == 0o600


def test_an_older_copy_never_replaces_the_owners_newer_sign_in(files):
    link, original = files
    save_by_renaming(link, "stale")
    os.utime(link, (1, 1))
    link_sign_in({link: original})

    assert original.read_text() == link.read_text() == "first"


def test_signing_out_signs_the_runs_out(files):
    link, original = files
    save_by_renaming(link, "refreshed")
    original.unlink()
    link_sign_in({link: original})

    assert not link.exists()
    assert not original.exists()


@pytest.mark.parametrize("variable", ["CLAUDE_CONFIG_DIR", "CLAUDE_SECURESTORAGE_CONFIG_DIR"])
def test_claudes_expiring_sign_in_is_seen_wherever_its_owner_keeps_it(variable, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path / "home"), variable: str(tmp_path)})
    (tmp_path / ".credentials.json").write_text(json.dumps({"claudeAiOauth": {"expiresAt": 1000}}))

    assert ClaudeCode().sign_in_is_expiring()
