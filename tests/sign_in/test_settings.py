import os

import pytest

from crewroom.cli.production.environment import faults_in_environment
from crewroom.sign_on_settings import faults_in_sign_on, passwords_in, sign_on_in
from tests.support.installation import Installation

GOOD = {
    "CREWROOM_OIDC_ISSUER": "https://login.example.com/realms/acme/",
    "CREWROOM_OIDC_CLIENT_ID": "crewroom",
    "CREWROOM_OIDC_CLIENT_SECRET": "hunter2",
    "CREWROOM_OIDC_DOMAINS": "Acme.example, acme.test",
    "CREWROOM_OIDC_WORKSPACE": "acme",
    "CREWROOM_PASSWORDS": " Off",
}


def test_good_settings_are_read_and_blank_ones_are_none():
    sign_on, blank = sign_on_in(GOOD), dict.fromkeys(GOOD, " ")

    assert not faults_in_sign_on(GOOD) and not passwords_in(GOOD)
    assert sign_on.domains == {"acme.example", "acme.test"} and "hunter2" not in repr(sign_on)
    assert (faults_in_sign_on(blank), sign_on_in(blank), passwords_in(blank)) == ({}, None, True)


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("OIDC_ISSUER", "", "is not set"),
        ("OIDC_ISSUER", "hunter2", "should look like"),
        ("OIDC_ISSUER", "http://login.example.com", "Plain HTTP"),
        ("OIDC_ISSUER", "https://me:hunter2@login.example.com", "should look like"),
        ("OIDC_ISSUER", "https://login.example.com:port", "should look like"),
        ("OIDC_ISSUER", "https://login.example.com/.well-known/openid-configuration", "leave out"),
        ("OIDC_ISSUER", f"https://login.example.com/{'x' * 200}", "longer than 200"),
        ("OIDC_CLIENT_ID", "", "is not set"),
        ("OIDC_CLIENT_SECRET", "", "is not set"),
        ("OIDC_LABEL", "x" * 41, "40 characters"),
        ("OIDC_DOMAINS", "*.example.com", "whole domains"),
        ("OIDC_DOMAINS", "", "is not set"),
        ("OIDC_WORKSPACE", "", "must name the workspace"),
        ("PASSWORDS", "never", "on or off"),
    ],
)
def test_a_mistake_is_named(name, value, told):
    [(at, fault)] = faults_in_sign_on(GOOD | {f"CREWROOM_{name}": value}).items()

    assert at == f"CREWROOM_{name}" and fault.startswith(at) and told in fault and "hunter2" not in fault


def test_passwords_cannot_be_off_without_a_provider():
    assert "no one could sign in" in faults_in_sign_on({"CREWROOM_PASSWORDS": "off"})["CREWROOM_PASSWORDS"]


@pytest.mark.repeat
def test_the_server_does_not_start_with_half_a_provider(tmp_path):
    with Installation(tmp_path, {"CREWROOM_OIDC_CLIENT_ID": "crewroom"}) as site:
        done = site.command("up", "--data-dir", site.data, "--port", site.port, "--no-browser")

    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "CREWROOM_OIDC_ISSUER is not set" in done.stderr and "CREWROOM_OIDC_CLIENT_SECRET is not set" in done.stderr


def test_production_reads_the_secret_from_a_file_and_names_these_faults_with_the_rest(monkeypatch, tmp_path):
    (tmp_path / "secret").write_text("from a file\n")
    env = GOOD | {"CREWROOM_OIDC_CLIENT_SECRET": "", "CREWROOM_OIDC_CLIENT_SECRET_FILE": str(tmp_path / "secret")}

    monkeypatch.setattr(os, "environ", dict(env))
    assert not faults_in_environment("web").keys() & GOOD and sign_on_in(os.environ).client_secret == "from a file"
    monkeypatch.setattr(os, "environ", env | {"CREWROOM_OIDC_WORKSPACE": ""})
    assert {"DATABASE_URL", "CREWROOM_OIDC_WORKSPACE"} <= faults_in_environment("web").keys()
