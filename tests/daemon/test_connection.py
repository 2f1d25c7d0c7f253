"""The daemon's side of the protocol, and its starting and stopping."""

import signal
import subprocess
import sys
import time

import psutil
import pytest

from crewroom import protocol
from tests.daemon.stand_in import RunView, processes_in, wait_for

GATED = "echo waiting; until [ -e go ]; do sleep 0.02; done; echo done"
STUBBORN = "trap '' TERM; setsid sleep 600 & echo $PPID; sleep 600"


def test_a_wake_during_a_claim_causes_one_more_claim(server):
    server.ignored = {"claim"}
    server.start(hello="echo hello")
    run = server.assign("hello")
    server.send(protocol.Wake())
    server.ignored = set()
    server.send(protocol.Assign(assignments=[]))

    assert run.result().answer == "hello"


def test_a_claim_names_the_runs_that_the_server_has_not_heard_of(server):
    server.ignored = {"report"}
    server.start(gated=GATED)
    server.assign("gated")
    [lease] = wait_for(lambda: [report.lease for report in server.all(protocol.Report)])

    server.send(protocol.Wake())

    wait_for(lambda: server.all(protocol.Claim)[-1].unreported == [lease])


def test_the_server_cannot_raise_the_limit_of_runs(server):
    server.start("--max-runs", "1", gated=GATED)
    assignments = [server.assignment("gated"), server.assignment("gated")]
    first, second = (RunView(server, assignment) for assignment in assignments)
    server.send(protocol.Assign(assignments=assignments * 2))
    wait_for(lambda: first.text("stdout"))
    third = server.assign("gated")
    wait_for(lambda: server.all(protocol.Claim)[-1].free_slots == 0)
    assert not second.events()

    for run in (first, second, third):
        wait_for(run.folder.exists)
        (run.folder / "go").touch()
        assert run.result().answer == "waiting\ndone"


def test_events_are_sent_again_after_a_lost_connection_and_after_a_gap(server):
    server.start(gated=GATED)
    run = server.assign("gated")
    wait_for(lambda: run.text("stdout"))
    server.ignored = {"report"}
    (run.folder / "go").touch()
    wait_for(lambda: "done" in str(server.received))
    server.events.clear()  # as if restored from a backup
    server.socket.close()
    server.ignored = set()

    assert run.result().outcome == "succeeded"
    assert run.text("stdout") == "waiting\ndone\n"
    assert server.all(protocol.Hello)[-1].leases == [run.lease]


def test_a_half_open_socket_is_replaced_while_the_run_goes_on(server):
    server.start(gated=GATED)
    run = server.assign("gated")
    wait_for(lambda: run.text("stdout"))
    server.ignored = {"heartbeat"}

    wait_for(lambda: len(server.all(protocol.Hello)) == 2, 5 * protocol.HEARTBEAT_SECONDS)
    assert server.all(protocol.Heartbeat)[0].leases == [run.lease]
    (run.folder / "go").touch()
    assert run.result().outcome == "succeeded"


def test_a_void_lease_is_ended_and_forgotten(server):
    server.start(gated=GATED)
    run = server.assign("gated")
    wait_for(lambda: run.text("stdout"))
    run.stop(forget=True)
    wait_for(lambda: "cancelled" in server.log())
    server.socket.close()

    assert wait_for(lambda: server.all(protocol.Hello)[1:])[0].leases == []
    assert not run.events("finished")
    assert not processes_in(run.folder)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_interrupts_runs_and_reports_them(server, number):
    server.start(stubborn=STUBBORN)
    run = server.assign("stubborn")
    wait_for(lambda: run.text("stdout"))
    began = time.monotonic()
    server.daemon.send_signal(number)

    assert server.daemon.wait(10) == 0
    assert time.monotonic() - began < 4
    assert run.events("finished")[0].outcome == "interrupted"
    assert not processes_in(run.folder)


def test_the_next_start_ends_what_outlived_both_daemon_and_keeper(server):
    server.start(stubborn=STUBBORN)
    run = server.assign("stubborn")
    keeper = psutil.Process(int(wait_for(lambda: run.text("stdout"))))
    keeper.suspend()
    server.daemon.kill()
    server.daemon.wait()
    keeper.kill()
    assert len(processes_in(run.folder)) >= 3
    server.start()

    assert run.result().outcome == "interrupted"
    wait_for(lambda: not processes_in(run.folder))


def test_a_result_that_was_never_acknowledged_survives_the_daemons_death(server):
    server.start(hello="echo hello")
    server.ignored = {"report"}
    run = server.assign("hello")
    wait_for(lambda: "succeeded" in server.log())
    server.daemon.kill()
    server.daemon.wait()
    server.ignored = set()
    server.start()

    assert run.result().answer == "hello"
    assert [event.kind for event in run.events()] == ["started", "stdout", "finished"]


def test_a_dismissed_daemon_ends_its_runs_and_does_not_come_back(server):
    server.start(gated=GATED)
    run = server.assign("gated")
    wait_for(lambda: run.text("stdout"))
    server.send(protocol.Dismissed(message="This computer was removed."))
    server.socket.close()

    assert server.daemon.wait(10) == 1
    assert server.log().endswith("This computer was removed.\n")
    assert len(server.all(protocol.Hello)) == 1
    assert not processes_in(run.folder)


def test_one_daemon_for_each_state_folder_and_it_can_exit_with_its_parent(server):
    first = server.spawn("--no-detect", "--exit-with-parent", stdin=subprocess.PIPE)
    wait_for(lambda: server.all(protocol.Claim))

    assert server.spawn().wait(10) == 1
    assert "Another daemon is already using" in server.log()
    first.stdin.close()
    assert first.wait(10) == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--command", "nameless"], "--command takes NAME=CMD"),
        (["--command", "a=echo 'open"], "No closing quotation"),
        (["--command", "a=true", "--acp", "a=true"], "Two tools are named a"),
        (["--max-runs", "0"], "--max-runs"),
        (["--url", "crewroom.example"], "must look like https://"),
        (["--url", "http://127.0.0.1:1"], "isn't paired with http://127.0.0.1:1"),
    ],
)
def test_a_bad_command_line_gets_one_message(server, flags, message):
    assert server.spawn(*flags).wait(10) == 1
    assert message in server.log()
    assert server.log().count("\n") == 1


def test_starting_imports_no_large_library_that_it_may_never_need():
    large = {"django", "acp", "cryptography"}
    code = f"import sys, crewroom.cli.main, crewroom.daemon.service; print({large} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_daemon_of_another_version_says_so_keeps_its_runs_and_asks_again_seldom(server):
    server.start(wait="echo begun; sleep 60")
    run = server.assign("wait")
    wait_for(lambda: run.events("started"))

    server.send(protocol.Dismissed(message="Upgrade the server.", is_mismatch=True))
    wait_for(lambda: "Upgrade the server. Trying again within 30 s." in server.log())
    time.sleep(1)  # after any other close it would be back in a tenth of that

    assert len(server.all(protocol.Hello)) == 1 and server.daemon.poll() is None and processes_in(run.folder)
