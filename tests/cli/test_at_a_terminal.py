"""What takes a process of its own: a terminal, a pipe, signals, a shell, and a server that goes away."""

import fcntl
import os
import pty
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.installation import CREWROOM, wait_for

CTRL_C, CTRL_D, CTRL_U = "\x03", "\x04", "\x15"
FOR_ZSH = """crewroom --show-completion > ~/.crewroom.zsh
echo 'autoload -Uz compinit && compinit; source ~/.crewroom.zsh' >> ~/.zshrc"""


class Terminal:
    def __init__(self, screen, process):
        self.screen, self.process, self.shown, self.read_to = screen, process, b"", 0

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def expect(self, text):
        """Returns what came between the last text that was expected and this one."""

        def place():
            with suppress(OSError):
                while select.select([self.screen], [], [], 0)[0] and (more := os.read(self.screen, 2**16)):
                    self.shown += more
            return self.shown.find(text.encode(), self.read_to) + 1

        start, found = self.read_to, wait_for(repr(text), place, 40) - 1
        self.read_to = found + len(text.encode())
        return self.shown[start:found].decode()


@contextmanager
def terminal(*command, env, columns=100):
    screen, theirs = pty.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    # So that it is the program's controlling terminal, and Ctrl-C a signal.
    logs_in = [sys.executable, "-ISc", "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"]
    process = subprocess.Popen([*logs_in, *command], stdin=theirs, env=env | {"TERM": "xterm"}, cwd=env["HOME"])
    os.close(theirs)
    opened = Terminal(screen, process)
    try:
        yield opened
    finally:
        print(opened.shown.decode(errors="replace"))  # pytest shows it when the test fails
        process.kill()
        process.wait()
        os.close(screen)


@pytest.fixture(scope="module")
def milo(running):
    return running.person("Milo", "owner", workspace="terminal")


@pytest.fixture
def env(running, milo, tmp_path):
    path = f"{Path(CREWROOM).parent}:{os.defpath}"
    return running.env | {
        "CREWROOM_URL": running.url,
        "CREWROOM_TOKEN": milo.token,
        "PATH": path,
        "HOME": str(tmp_path),
    }


def test_following_outlasts_a_killed_server_and_repeats_no_step(installation):
    ada, gate = installation.start().person("Ada", "owner"), installation.folder / "gate"
    script = f"echo BEFORE; until [ -e {gate} ]; do sleep 0.05; done; echo AFTER"
    installation.start_daemon(ada, "--no-detect", *installation.command_tools(slow=script))
    ada.post("/v1/agents", name="Slow", runtime=ada.runtimes("slow")["slow"]["id"])
    env = installation.env | {"CREWROOM_URL": installation.url, "CREWROOM_TOKEN": ada.token}

    with terminal(CREWROOM, "agents", "run", "slow", "--follow", env=env) as following:
        following.expect("│ BEFORE")
        installation.stop(installation.server, signal.SIGKILL)
        gate.touch()
        following.expect("The server isn't answering")
        installation.start()
        following.expect("Slow: succeeded")

        assert following.process.wait(20) == 0
        assert following.shown.count(b"BEFORE") == following.shown.count(b"AFTER") == 1


def test_ctrl_c_leaves_a_followed_run_going(milo, env):
    milo.post("/v1/agents", name="Homeless")

    with terminal(CREWROOM, "agents", "run", "homeless", "--follow", env=env) as following:
        following.expect("Homeless has no runtime.")
        following.type(CTRL_C)
        following.expect("crewroom runs cancel")

        assert following.process.wait(20) == 130 and b"Traceback" not in following.shown
    assert milo.get("/v1/runs")["results"][0]["status"] == "queued"


def test_a_chat_goes_on_until_ctrl_d_and_ctrl_c_stops_a_reply(milo, env):
    milo.new_issue(title="Giraffes fall over")
    milo.post("/v1/agents", name="Absent")

    with terminal(CREWROOM, "chat", "scout", env=env) as chat:
        chat.expect("> ")
        chat.type("about\\\n")
        chat.expect("… ")
        chat.type("giraffes\n")
        chat.expect("Giraffes fall over")
        chat.expect("> ")
        chat.type(CTRL_D)
        assert chat.process.wait(20) == 0
    assert milo.all(f"/v1/chats/{milo.all('/v1/chats')[0]['id']}/messages")[0]["body"] == "about\ngiraffes"

    with terminal(CREWROOM, "chat", "absent", env=env) as chat:
        chat.expect("> ")
        chat.type("Hello\n")
        chat.expect("Absent has no runtime.")
        chat.type(CTRL_C)
        chat.expect("Stopped.")
        chat.expect("> ")
    assert milo.get("/v1/runs")["results"][0]["status"] == "cancelled"


def test_a_table_fits_the_terminal(milo, env):
    milo.new_issue(title="導出" * 60, labels=["wide"])

    with terminal(CREWROOM, "issues", "list", "-l", "wide", env=env | {"NO_COLOR": "1"}, columns=60) as table:
        row = table.expect("just now").splitlines()[-1] + "just now"

    assert "導出…" in row or "出導…" in row
    assert len(row) + row.count("導") + row.count("出") == 60


def test_a_closed_pipe_a_full_disk_and_a_narrow_locale_give_no_traceback(milo, env):
    command = [CREWROOM, "issues", "show", milo.new_issue(title="導出")]
    reader, writer = os.pipe()
    os.close(reader)

    def run(stdout, **more):
        return subprocess.run(command, env=env | more, stdout=stdout, stderr=subprocess.PIPE, timeout=60)

    with os.fdopen(writer, "wb") as closed:
        assert run(closed).stderr == b""
    assert b" ??\n" in run(subprocess.PIPE, PYTHONIOENCODING="latin-1").stdout
    if sys.platform == "linux":
        with Path("/dev/full").open("wb") as full:
            assert run(full).stderr == b"The output: No space left on device.\n"


def test_a_daily_command_loads_nothing_of_the_server_or_the_daemon(env):
    done = subprocess.run(
        [CREWROOM, "inbox"], env=env | {"PYTHONPROFILEIMPORTTIME": "1"}, capture_output=True, text=True
    )

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "httpx2" in loaded
    assert not loaded & {"django", "rich", "psutil", "crewroom.protocol", "crewroom.daemon.service"}


@pytest.mark.parametrize("shell", ["bash", *(pytest.param(one, marks=pytest.mark.repeat) for one in ("zsh", "fish"))])
def test_tab_completes_commands_options_and_the_servers_names(shell, milo, env, tmp_path):
    if shell != "bash" and not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    key = milo.new_issue(title="\\$(touch ran) `touch ran` '; touch ran; ' [/bold]")
    for folder in (".local/share", ".cache"):  # or a new fish reads every manual page
        (tmp_path / folder / "fish" / "generated_completions").mkdir(parents=True)
    set_up = FOR_ZSH if shell == "zsh" else "crewroom --install-completion; true"
    subprocess.run([shutil.which(shell), "-c", set_up], env=env, check=True)

    with terminal(shutil.which(shell), "-i", env=env) as prompt:
        prompt.type(f"crewroom iss\tassi\t{key}\tsco\t--js\t\n")
        prompt.expect('"assignee_name": "Scout"')
        prompt.type("crewroom issues show \t")
        prompt.type(f"{CTRL_U}echo do''ne\n")
        prompt.expect("done")

    assert not (tmp_path / "ran").exists()
