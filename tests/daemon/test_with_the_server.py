"""A real daemon and the real server, each killed in its turn."""

import json
import re
import select
import signal
import socket
import socketserver
import sys
import threading
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import pytest

from tests.daemon.stand_in import processes_in
from tests.policy.cashier import SETTINGS
from tests.support.installation import Installation, wait_for
from tests.support.scripted_model.certificate import tls_for

PUBLIC_URL = "https://crewroom.test"
SECRET = "s3cr3t-Vq7Lm2Xw9Pz4"
TOOLS = {
    "gated": "echo waiting; until [ -e go ]; do sleep 0.02; done; echo done",
    "detaches": "env -i setsid sh -c 'trap \"\" TERM; sleep 600 & echo detached' & sleep 600",
    "leaks": """echo "$MY_SECRET $CREWROOM_TOKEN"; echo "$CREWROOM_TOKEN" > token; echo "$MY_SECRET" >&2
        echo "user:$MY_SECRET" | base64
        printf 'split %.9s' "$MY_SECRET"; until [ -e go ]; do sleep 0.02; done; echo "${MY_SECRET#?????????}"
        echo "level $LEVEL" """,
    "talks": "head -c 3000000 /dev/zero | tr '\\0' '\\1'",
}


@pytest.fixture(scope="module")
def crewroom(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("crewroom")) as installation:
        yield installation.start()


@pytest.fixture(scope="module")
def ada(crewroom):
    return crewroom.person("Ada")


class Desk:
    """Ada's computer."""

    def __init__(self, crewroom, ada, state):
        self.crewroom, self.ada, self.state = crewroom, ada, crewroom.folder / state
        self.flags = ["--no-detect", *crewroom.command_tools(**TOOLS)]

    def start(self, **env):
        """With no variables it must go by what it saved."""
        self.daemon = self.crewroom.spawn("daemon", "--state-dir", self.state, *self.flags, env=env)
        self.runtimes = self.ada.runtimes(*TOOLS)

    def pair(self):
        self.start(CREWROOM_URL=self.crewroom.url, CREWROOM_TOKEN=self.ada.token)

    def stop(self, how=signal.SIGTERM):
        self.crewroom.stop(self.daemon, how)
        wait_for("offline", lambda: not TOOLS.keys() & self.online())

    def online(self):
        return {runtime["tool"] for runtime in self.ada.all("/v1/runtimes") if runtime["availability"] != "offline"}

    def mention(self, tool, until, **settings):
        self.agent = self.ada.post("/v1/agents", name=self.state.name, runtime=self.runtimes[tool]["id"], **settings)
        self.key = self.ada.new_issue()
        self.run = self.ada.mention(self.key, self.agent)
        wait_for(until, lambda: until in json.dumps(self.ada.events(self.run)))
        (self.folder,) = self.state.glob("work/*")


@pytest.fixture
def desk(crewroom, ada, tmp_path):
    desk = Desk(crewroom, ada, tmp_path.name)
    yield desk
    desk.stop()


def test_a_killed_daemon_leaves_no_orphan_and_returns_with_the_same_runtimes(desk, ada):
    desk.pair()
    runtime = desk.runtimes["detaches"]["id"]
    desk.mention("detaches", until="detached")
    assert len(processes_in(desk.folder)) >= 2
    desk.stop(signal.SIGKILL)

    wait_for("the processes to end", lambda: not processes_in(desk.folder))
    desk.start()
    assert ada.run_in(desk.run)["status"] == "interrupted"
    assert desk.runtimes["detaches"]["id"] == runtime
    assert desk.state.stat().st_mode & 0o777 == 0o700
    assert (desk.state / "credentials.json").stat().st_mode & 0o777 == 0o600


def test_a_run_that_ends_while_the_server_is_dead_is_answered_once(crewroom, desk, ada):
    desk.pair()
    desk.mention("gated", until="waiting")
    crewroom.stop(crewroom.server, signal.SIGKILL)
    (desk.folder / "go").touch()
    wait_for("the run's end", lambda: f"{desk.run} on gated: succeeded" in crewroom.output())
    crewroom.start()

    ada.succeeds(desk.run)
    assert [comment["body"] for comment in ada.comments_by(desk.key, desk.agent)] == ["waiting\ndone"]
    assert [event["kind"] for event in ada.events(desk.run)] == ["started", "stdout", "stdout", "finished"]


def test_secrets_reach_neither_the_server_nor_the_spool(crewroom, desk, ada):
    desk.pair()
    desk.mention("leaks", until="split", env={"MY_SECRET": SECRET, "LEVEL": "1"})
    spool = b"".join(path.read_bytes() for path in desk.state.glob("spool*")).decode(errors="replace")
    (desk.folder / "go").touch()

    run = ada.succeeds(desk.run)
    assert run["output"].startswith("[secret] [secret]\n")
    assert run["output"].endswith("split [secret]\nlevel 1")
    assert "split" in spool
    everything = json.dumps([run, ada.events(desk.run)]) + spool + crewroom.output()
    token = (desk.folder / "token").read_text().strip()
    for secret in (SECRET[:9], SECRET[9:], token, b64encode(f"user:{SECRET}".encode()).decode()[8:-4]):
        assert secret not in everything


def test_the_largest_answer_gets_through(desk, ada):
    desk.pair()
    desk.mention("talks", until="started")

    assert "clipped" in ada.succeeds(desk.run)["output"]


def test_a_code_pairs_it_and_the_same_command_works_again(crewroom, desk, ada):
    code = re.search(r"--pair (\S+?)[<\"\s]", ada.submit("/w/acme/runtimes/pair").text)[1]

    for _ in range(2):
        desk.start(CREWROOM_URL=crewroom.url, CREWROOM_PAIRING_CODE=code)
        desk.stop()
    assert "Going on with the earlier pairing" in crewroom.output()


@pytest.fixture
def public_crewroom(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation.start("--public-url", PUBLIC_URL)


def test_it_works_through_an_https_proxy(public_crewroom, tmp_path):
    crewroom, ada = public_crewroom, public_crewroom.person("Ada")
    desk = Desk(crewroom, ada, "daemon")
    tls, authority = tls_for(["crewroom.test"], tmp_path)
    tunnels = []

    class Proxy(socketserver.StreamRequestHandler):
        """Stands for both an office's proxy and the server's TLS front."""

        def handle(self):
            tunnels.append(self.rfile.readline().split()[:2])
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            far = socket.create_connection(("127.0.0.1", crewroom.port))
            with suppress(OSError), far, tls.wrap_socket(self.connection, server_side=True) as near:
                relay(near, far)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        at = f"127.0.0.1:{proxy.server_address[1]}"  # as people set them: with no scheme, and beside one for SOCKS
        through = {"HTTPS_PROXY": at, "ALL_PROXY": f"socks5://{at}", "SSL_CERT_FILE": str(authority)}
        desk.start(CREWROOM_URL=PUBLIC_URL, CREWROOM_TOKEN=ada.token, **through)
        desk.mention("gated", until="waiting")
        (desk.folder / "go").touch()
        ada.succeeds(desk.run)
        proxy.shutdown()

    assert tunnels == [[b"CONNECT", b"crewroom.test:443"]] * 2


def relay(near, far):
    while True:
        for source in select.select([near, far], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            (far if source is near else near).sendall(data)


@pytest.mark.parametrize(
    ("flags", "env", "saved_token", "message"),
    [
        ([], {"CREWROOM_TOKEN": "wrong"}, None, "The server refused to pair"),
        (["--pair", "WRONG"], {}, None, "pairing code is wrong"),
        ([], {}, None, "isn't paired"),
        ([], {}, "revoked", "no longer paired"),
    ],
)
def test_a_refusal_ends_the_daemon_with_one_message(crewroom, tmp_path, flags, env, saved_token, message):
    if saved_token:
        (tmp_path / "credentials.json").write_text(json.dumps({"url": crewroom.url, "token": saved_token}))
    ended = crewroom.command(
        "daemon", "--state-dir", tmp_path, "--url", crewroom.url, "--command=a=true", *flags, env=env
    )

    assert ended.returncode == 1
    assert message in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr


def cashier_with_a_local_server(crewroom, place):
    ada, folder = crewroom.person("Ada", "owner", workspace=place), Path(__file__).parent
    shop = {"name": "shop", "command": sys.executable, "args": [str(folder / "returns_server.py")]}
    flags = [f"--acp=obeys={sys.executable} {folder}/scripted_tool.py", "--no-detect", "--sandbox=ask"]
    daemon = crewroom.start_daemon(ada, *flags, f"--allow-mcp-command={sys.executable} {shop['args'][0]}", state=place)
    settings = SETTINGS | {"mcp_servers": [shop], "policy": SETTINGS["policy"] | {"deny": ["shop.void"]}}
    agent = ada.post("/v1/agents", name="Cashier", runtime=ada.runtimes("obeys")["obeys"]["id"], **settings)
    return ada, daemon, agent


def test_a_local_server_follows_the_policy_and_attests_from_its_whole_result(crewroom):
    ada, daemon, agent = cashier_with_a_local_server(crewroom, "desk")
    calls = [("read_mail", ""), ("refund", "A-17"), ("find_return", "A-17"), ("refund", "A-17"), ("void", "A-17")]
    steps = [("tools/list", {}), *(("tools/call", {"name": name, "arguments": {"order": to}}) for name, to in calls)]

    run = ada.mention(ada.new_issue(), agent, "\n" + json.dumps([{"mcp": ["shop", *step]} for step in steps]))

    listed, *_, voided = ada.succeeds(run)["output"].splitlines()
    crewroom.stop(daemon)
    uses = ada.all(f"/v1/runs/{run}/tool-uses")
    assert [use["outcome"] for use in uses] == ["succeeded", "refused", "succeeded", "succeeded", "refused"]
    assert uses[2]["attested"] == {"order": ['"A-17"']} and "A-17" not in uses[2]["result"]
    assert "refund" in listed and "void" not in listed and "(deny: shop.void)" in voided


@pytest.mark.parametrize(("tool", "outcome"), [("read_mail", "failed"), ("refund", "sent")])
def test_a_local_server_that_dies_fails_a_read_leaves_an_act_open_and_is_sent_no_more(crewroom, tool, outcome):
    ada, daemon, agent = cashier_with_a_local_server(crewroom, outcome)
    steps = [{"mcp": ["shop", "tools/call", {"name": tool, "arguments": {"order": to}}]} for to in ("FATAL", "A-17")]

    run = ada.mention(ada.new_issue(), agent, "\n" + json.dumps(steps))

    said = ada.succeeds(run)["output"]
    crewroom.stop(daemon)
    uses = ada.all(f"/v1/runs/{run}/tool-uses")
    assert [use["outcome"] for use in uses] == [outcome] and "The MCP server shop ended" in uses[0]["result"]
    assert said.count("shop ended") == 2 and said.count("may have acted") == 1
