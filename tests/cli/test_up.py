import signal
import socket
from contextlib import suppress

import httpx2
import psutil
import pytest
from websockets.sync.client import connect

from crewroom import protocol
from tests.support.installation import free_port, wait_for


def refusal(result):
    """A failure is one message, with no traceback."""
    assert result.returncode != 0 and len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def up(installation, *arguments, env=None):
    own = ("--data-dir", installation.data, "--port", free_port(), "--no-browser")
    return installation.command("up", *own, *arguments, env=env)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_the_first_start_prints_a_first_run_link_on_the_public_address(running):
    link = running.printed_link()

    assert link.startswith("https://crew.example/first-run/crl_")


def test_the_data_folder_is_private(running):
    assert running.data.stat().st_mode & 0o777 == 0o700
    assert [(running.data / name).stat().st_mode & 0o777 for name in ("secret.key", "encryption.key")] == [0o600] * 2


def test_it_listens_on_loopback_alone(running):
    listening = [c.laddr for c in psutil.Process(running.server.pid).net_connections() if c.status == "LISTEN"]

    assert listening == [("127.0.0.1", running.port)]


@pytest.mark.parametrize(("host", "status"), [("localhost", 200), ("crew.example", 200), ("elsewhere.example", 400)])
def test_a_wrong_host_is_refused(host, status, olive):
    assert olive.http.get("/v1/me", headers={"Host": host}).status_code == status


def test_a_body_of_unstated_length_is_limited_too(olive):
    assert olive.http.post("/v1/issues", content=iter([b" " * 1_000_000] * 5)).status_code == 413


def test_scout_answers_through_celery(olive):
    scout = next(agent for agent in olive.all("/v1/agents") if agent["slug"] == "scout")
    known, key = olive.new_issue(title="Payroll totals are wrong"), olive.new_issue(title="Wrong payroll totals")

    olive.succeeds(olive.mention(key, scout))

    [answer] = olive.comments_by(key, scout)
    assert f"- {known} Payroll totals" in answer["body"]


def test_a_second_server_on_one_folder_is_refused(running):
    assert "already running" in refusal(up(running))


def test_a_taken_port_is_refused(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in refusal(up(installation, "--port", taken.getsockname()[1]))


@pytest.mark.parametrize(
    "url", ["crew.example", "ftp://crew.example", "https://crew.example/a", "https://a:b", "https://a b", "https://*"]
)
def test_a_bad_public_url_is_refused(url, installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:  # so that it ends even if the address passes
        assert "--public-url" in refusal(up(installation, "--public-url", url, "--port", taken.getsockname()[1]))


def test_a_data_folder_that_is_a_file_is_refused(installation):
    installation.data.write_text("")

    assert "as the data folder" in refusal(up(installation))


@pytest.mark.parametrize(
    ("name", "url", "says"),
    [
        ("DATABASE_URL", "postgres://crewroom:hunter2@127.0.0.1:{port}/crewroom", "Can't open the database"),
        ("DATABASE_URL", "sqlite:///hunter2.db", "DATABASE_URL should"),
        ("DATABASE_URL", "hunter2", "DATABASE_URL should"),
        ("DATABASE_URL", "postgres://crewroom:hunter2/@127.0.0.1:{port}/crewroom", "DATABASE_URL should"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:{port}/0", "Can't reach Redis"),
        ("REDIS_URL", "redis://:hunter2/@127.0.0.1:{port}", "REDIS_URL should"),
    ],
)
def test_a_service_that_cannot_be_reached_is_named_without_its_password(name, url, says, installation):
    with socket.socket() as closed:  # bound and not listening, so that nothing else can be there
        closed.bind(("127.0.0.1", 0))
        message = refusal(up(installation, env={name: url.format(port=closed.getsockname()[1])}))

    assert says in message and "hunter2" not in message


@pytest.mark.parametrize("name", ["CREWROOM_HEARTBEAT_SECONDS", "CREWROOM_ENCRYPTION_KEY"])
def test_a_variable_that_makes_no_sense_is_named(name, installation):
    person = ("--workspace", "acme", "--email", "ada@example.com", "--name", "Ada")
    result = installation.command("admin", "add-user", "--data-dir", installation.data, *person, env={name: "fast"})

    assert refusal(result).startswith(name)


def test_any_stop_leaves_no_process_behind_and_a_restart_keeps_everything(installation):
    olive = installation.person("Olive", "owner")
    for number, how in enumerate((signal.SIGINT, signal.SIGKILL, signal.SIGTERM)):
        server = installation.start().server
        assert len(olive.all("/v1/issues")) == number
        olive.new_issue()
        wait_for("the local daemon", lambda n=number: installation.output().count("Connected to") > n, 60)
        children = psutil.Process(server.pid).children(recursive=True)
        address = f"ws://127.0.0.1:{installation.port}{protocol.SOCKET_PATH}"

        with connect(address, proxy=None), socket.create_connection(("127.0.0.1", installation.port)):
            server.send_signal(how)
            assert server.wait(20) == (-how if how == signal.SIGKILL else 0)

        assert children
        wait_for("its daemon to end", lambda children=children: not any(map(is_alive, children)))
    assert "/sign-in/" in installation.printed_link() and "Traceback" not in installation.output()
    with pytest.raises(httpx2.ConnectError):
        olive.get("/v1/me")
