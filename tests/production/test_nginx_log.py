import subprocess

import httpx2
import pytest

from tests.support.installation import free_port, wait_for
from tests.support.nginx import listens, nginx_command

pytestmark = pytest.mark.services


def test_the_proxys_access_log_has_no_link_and_no_query(tmp_path):
    port, log = free_port(), tmp_path / "access.log"
    paths = ["/sign-in/SECRET", "/first-run/SECRET", "/join/SECRET", "/v1/issues?q=SECRET"]
    with subprocess.Popen(nginx_command(tmp_path, "127.0.0.1", port, [free_port()], https=False)) as nginx:
        try:
            wait_for("nginx", lambda: listens("127.0.0.1", port))
            for path in paths:
                httpx2.get(f"http://127.0.0.1:{port}{path}", headers={"Referer": "/join/SECRET"}, trust_env=False)
            wait_for("its log", lambda: len(log.read_text().splitlines()) == len(paths))
        finally:
            nginx.terminate()

    assert "SECRET" not in log.read_text() and '"/join/-"' in log.read_text() and '"/v1/issues"' in log.read_text()


def test_plain_http_is_sent_to_https(tmp_path):
    port = free_port()
    command = nginx_command(tmp_path, "127.0.0.1", free_port(), [free_port()], https=False, redirect_port=port)
    with subprocess.Popen(command) as nginx:
        try:
            wait_for("nginx", lambda: listens("127.0.0.1", port))
            reply = httpx2.get(f"http://127.0.0.1:{port}/join/SECRET?a=b", trust_env=False)
            logged = wait_for("its log", (tmp_path / "access.log").read_text)
        finally:
            nginx.terminate()

    assert (reply.status_code, reply.headers["Location"]) == (301, "https://127.0.0.1/join/SECRET?a=b")
    assert "SECRET" not in logged
