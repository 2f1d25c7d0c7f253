"""No test starts systemd or launchd: scripts stand in for their commands, and systemd's own parser reads the unit."""

import json
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from crewroom import protocol
from crewroom.cli.main import app
from tests.daemon.stand_in import wait_for

AWKWARD = """say=sh -c 'echo "100% of $HOME" \\; `é`\n; ${X}'"""
RECORDER = """#!/bin/sh
echo "${0##*/} $*" >> "$HOME/asked"
case "$*" in
  *restart*|bootstrap*) : > "$HOME/running" ;;
  *disable*|bootout*) rm -f "$HOME/running" ;;
  *is-active*|print*/*/*) [ -e "$HOME/running" ] && echo "state = running" ;;
  *enable-linger*|*show-environment*) [ ! -e "$HOME/refuses-${0##*/}" ] ;;
esac
"""


@pytest.fixture
def daemon(server, tmp_path, monkeypatch):
    (tools := tmp_path / "100% $tools").mkdir()
    for name in ("systemctl", "loginctl", "launchctl"):
        (tools / name).write_text(RECORDER)
        (tools / name).chmod(0o755)
    for name in [name for name in os.environ if name.startswith(("CREWROOM_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tools}:{os.defpath}")
    monkeypatch.chdir(tmp_path)
    return lambda *words, **env: CliRunner().invoke(app, ["daemon", *words, "--state-dir", "state"], env=env)


def read_by_systemd(unit):
    """The command and PATH that it would start."""
    assert shutil.which("systemd-analyze"), "This test needs systemd-analyze (Debian: apt-get install systemd)."
    env = {"SYSTEMD_LOG_LEVEL": "debug", "PATH": os.defpath}
    dump = subprocess.run(["systemd-analyze", "verify", unit], env=env, capture_output=True, text=True, check=True)
    assert f"{unit}:" not in dump.stderr
    quoted = re.findall(r'"(?:[^"\\]|\\.)*"|\S+', re.search(r"Command Line: (.*)", dump.stdout)[1])
    words = [
        re.sub(r"\\(.)", lambda c: "\n" if c[1] == "n" else c[1], word[1:-1]) if word[0] == '"' else word
        for word in quoted
    ]
    assert not any("$" in word.replace("$$", "") for word in words)
    return [word.replace("$$", "$") for word in words], re.search(r"Environment: PATH=(.*)", dump.stdout)[1]


@pytest.mark.services
def test_the_unit_starts_the_same_daemon_and_holds_no_secret(daemon, server, tmp_path):
    (tmp_path / "show").write_text('#!/bin/sh\n[ "$SHOP_KEY" = shop-secret ] && echo has the key')
    (tmp_path / "show").chmod(0o755)
    flags = ["--command", AWKWARD, "--command", "show=./show", "--pass-env", "show=SHOP_KEY", "--deny-read", "private"]
    flags += [
        "--name",
        'Ada\'s "laptop"',
        "--no-detect",
        "--sandbox",
        "ask",
        "--max-runs",
        "3",
        "--keep-env",
        "MY_API_KEY",
    ]
    secrets = {"SHOP_KEY": "shop-secret", "MY_API_KEY": "my-secret", "OTHER_API_KEY": "other-secret"}
    installed = daemon("install", *flags, "--pair", "SPENT-CODE", **secrets)

    [unit] = (tmp_path / ".config/systemd/user").iterdir()
    argv, path = read_by_systemd(unit)
    assert installed.exit_code == 0 and "OTHER_API_KEY" in installed.stdout and "MY_API_KEY" not in installed.stdout
    assert not re.search("secret|token|SPENT", unit.read_text()) and path == os.environ["PATH"]
    assert shlex.split(next(word for word in argv if "say=" in word).split("=", 2)[2]) == shlex.split(AWKWARD[4:])
    assert f"--deny-read={tmp_path}/private" in argv
    kept = server.state / "variables.json"
    assert json.loads(kept.read_text())["MY_API_KEY"] == "my-secret" and kept.stat().st_mode & 0o077 == 0
    asked = (tmp_path / "asked").read_text()
    assert re.search(f"daemon-reload\n.* enable {unit.name}\n.* restart {unit.name}\n.*\n.*enable-linger", asked)

    server.daemons.append(started := subprocess.Popen(argv, env={"PATH": path, "HOME": str(tmp_path)}, cwd="/"))
    (tmp_path / "log").touch()
    [hello] = wait_for(lambda: server.all(protocol.Hello))
    assert (hello.name, hello.max_runs, len(hello.tools)) == ('Ada\'s "laptop"', 3, 2)
    assert server.assign("show").result().answer.strip() == "has the key"
    server.send(protocol.Dismissed(message="This computer was removed."))
    assert f"RestartPreventExitStatus={started.wait(20)}\n" in unit.read_text()

    assert server.url in daemon("status").stdout
    (tmp_path / "running").unlink()
    assert daemon("status").exit_code == 1 and daemon("restart").exit_code == 0 == daemon("status").exit_code
    assert daemon("uninstall").exit_code == 0 and not unit.exists() and not kept.exists()
    assert "No daemon is installed" in daemon("status").stderr and (server.state / "credentials.json").exists()


def test_what_would_not_last_is_said(daemon, server, tmp_path):
    server.start()
    assert "Another daemon is already using" in daemon("install").stderr
    server.daemon.terminate()
    server.daemon.wait(20)
    assert "no need of it" in daemon("install", "--keep-env", "CREWROOM_TOKEN").stderr
    assert "my-secret" not in (refused := daemon("install", "--keep-env", "KEY=my-secret").stderr) and refused
    (tmp_path / "refuses-systemctl").touch()
    assert "Can't reach your systemd" in daemon("install").stderr and not (tmp_path / ".config").exists()

    (tmp_path / "refuses-systemctl").rename(tmp_path / "refuses-loginctl")
    assert "sudo loginctl enable-linger" in daemon("install").stdout
    (server.state / "credentials.json").unlink()
    assert "isn't paired" in daemon("install").stderr


def test_on_a_mac_it_is_a_launchd_agent(daemon, server, tmp_path, monkeypatch):
    (tmp_path / "log").touch()
    daemon("status")  # loads what reads the real platform
    monkeypatch.setattr(sys, "platform", "darwin")
    shown = daemon("install", "--dry-run", "--name", "<Ada & co>", "--keep-env", "KEY", KEY="my-secret").stdout
    assert "my-secret" not in shown and not (tmp_path / "Library").exists()
    assert "goes with" in daemon("uninstall", "--dry-run").stderr
    assert daemon("install", "--name", "<Ada & co>").exit_code == 0 == daemon("status").exit_code

    [file] = (tmp_path / "Library/LaunchAgents").iterdir()
    assert file.read_text() in shown
    agent = plistlib.loads(file.read_bytes())
    assert "--name=<Ada & co>" in agent["ProgramArguments"] and agent["Label"] == file.stem
    assert agent["EnvironmentVariables"] == {"PATH": os.environ["PATH"]} and agent["RunAtLoad"]
    assert f"launchctl bootstrap gui/{os.getuid()} {file}\n" in (tmp_path / "asked").read_text()
    assert daemon("uninstall").exit_code == 0 and not file.exists() and not (tmp_path / "running").exists()
