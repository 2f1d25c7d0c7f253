import json

import pytest

from tests.support.installation import Installation


def admin(running, *arguments):
    return running.command("admin", *arguments, "--data-dir", running.data)


def test_add_user_works_while_the_server_runs_and_adds_no_one_twice(running, olive):
    again = running.person("Olive", "owner")

    assert (again.id, again.get("/v1/me")["role"]) == (olive.id, "owner") and again.token != olive.token
    assert again.sign_in_link.startswith("https://crew.example/sign-in/")


@pytest.mark.parametrize(("option", "value"), [("workspace", "a b"), ("email", "nina"), ("role", "boss")])
def test_add_user_names_a_bad_option(option, value, running):
    options = {"workspace": "acme", "email": "nina@example.com", "name": "Nina"} | {option: value}

    result = admin(running, "add-user", *(f"--{name}={given}" for name, given in options.items()))

    assert result.returncode == 1 and result.stderr.startswith(f"{option}: ") and "Traceback" not in result.stderr


def test_a_sign_in_link_is_only_for_an_account(running, olive):
    link = json.loads(admin(running, "sign-in-link", "--email", "OLIVE@example.com", "--json").stdout)["sign_in_link"]

    assert link.startswith("https://crew.example/sign-in/")
    assert admin(running, "sign-in-link", "--email", "no@example.com").stderr.startswith("No account has")


def test_after_the_key_is_rotated_the_running_server_still_reads_secrets(running, olive):
    agent = olive.post("/v1/agents", name="Keeper", env={"FIRST": "one"})
    former = (running.data / "encryption.key").read_text()

    assert json.loads(admin(running, "rotate-key", "--json").stdout) == {"moved": 1}

    assert former.strip() not in (running.data / "encryption.key").read_text()
    assert sorted(olive.patch(f"/v1/agents/{agent['id']}", env={"SECOND": "two"})["env"]) == ["FIRST", "SECOND"]


def test_a_lost_key_is_told_at_the_start_and_its_secrets_are_erased_only_when_the_operator_says_so(tmp_path):
    with Installation(tmp_path) as own:
        olive = own.start().person("Olive", "owner")
        agent = olive.post("/v1/agents", name="Keeper", env={"FIRST": "one"})
        assert admin(own, "erase-lost-secrets").stdout == "The encryption key opens every stored secret.\n"
        own.stop(own.server)
        assert "erase-lost-secrets" not in own.output()
        (own.data / "encryption.key").unlink()

        own.start().printed_link()
        listed, erased = (admin(own, "erase-lost-secrets", *flags).stdout for flags in ([], ["--yes"]))

        assert f"{own.program} admin erase-lost-secrets --data-dir {own.data}\n" in own.output()
        assert "Keeper (FIRST)\n" in listed and "Nothing was changed" in listed
        assert "Keeper (FIRST). Enter them again." in erased
        assert olive.patch(f"/v1/agents/{agent['id']}", env={"SECOND": "two"})["env"] == ["SECOND"]
