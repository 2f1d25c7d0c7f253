"""What goes wrong in the hourly clean-up is logged with its cause, and the daemon goes on."""

import json
import os

import pytest

from crewroom.daemon.git.workbench import LAST_AGENT
from crewroom.daemon.git.worktree import FOLDER_NOTE
from tests.daemon.stand_in import wait_for
from tests.support.listener import Listener


@pytest.fixture
def idle_issue(server):
    root = server.state / "issues" / ("a" * 32)
    root.mkdir(parents=True)
    (root / LAST_AGENT).touch()
    os.utime(root / LAST_AGENT, (1, 1))
    return root


def complaint_of(server):
    server.spawn("--no-detect")
    wait_for(lambda: "Can't tidy" in server.log() or server.daemon.poll() is not None)
    return server.log()


def test_a_reply_that_is_not_crewrooms_does_not_end_the_daemon(server, idle_issue):
    maintenance_page = Listener()
    (server.state / "credentials.json").write_text(json.dumps({"url": maintenance_page.url, "token": "daemon-token"}))

    log = complaint_of(server)
    maintenance_page.close()

    assert "can't read the server's reply" in log
    assert server.daemon.poll() is None and idle_issue.exists()


def test_a_worktree_that_was_deleted_by_hand_is_not_taken_for_a_missing_git(server, idle_issue):
    (idle_issue / "git/one").mkdir(parents=True)
    (idle_issue / "git/one" / FOLDER_NOTE).write_text("shop")

    assert f"{idle_issue}/work/shop is missing" in complaint_of(server)
