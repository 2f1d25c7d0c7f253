import asyncio

from crewroom.daemon.gateway.registries import Registries


def test_registries_are_those_that_the_computers_package_managers_name_without_their_passwords(tmp_path, monkeypatch):
    answers = {"npm": "https://ada:hunter2@npm.example/mirror/", "go": "https://go.example:8443,direct"}
    for name, answer in answers.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho {answer}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    registries = Registries(["https://named.example"], upstream=None, ask_managers=True)

    variables = asyncio.run(registries.variables())

    assert set(registries.origins) == {"named.example:443", "npm.example:443", "go.example:8443"}
    assert variables["npm_config_registry"] == "https://npm.example/mirror/" and "hunter2" not in str(variables)
