"""Command tools, under a real daemon."""

import psutil
import pytest

from crewroom import protocol
from tests.daemon.stand_in import RUN_TOKEN, processes_in, wait_for

DETACH = "env -i setsid sh -c 'trap \"\" TERM; sleep 600 & touch detached' & until [ -e detached ]; do sleep 0.02; done"


@pytest.fixture(scope="module")
def daemon(shared_server):
    """Its tool `sh` runs the prompt."""
    (shared_server.state / "limits.toml").write_text('allow_arg = ["--loud"]')
    flags = ["--command", "sh=sh", "--command", "echo=echo", "--command", "gone=no-such-program"]
    env = {"ANTHROPIC_API_KEY": "owners-key", "LENT": "lent-value", "PRIVATE": "kept"}
    shared_server.start(*flags, "--pass-env", "sh=LENT", "--allow-env", "PYTHON*", env=env)
    return shared_server


def test_stdout_streams_and_is_the_answer(daemon):
    run = daemon.assign("sh", prompt="echo one; until [ -e go ]; do sleep 0.02; done; echo note >&2; echo two")
    wait_for(lambda: run.text("stdout") == "one\n")
    (run.folder / "go").touch()

    assert run.result() == protocol.Finished(outcome="succeeded", answer="one\ntwo")
    assert run.text("stderr") == "note\n"
    assert run.events()[0] == protocol.Started()


def test_a_tool_that_keeps_talking_is_stopped_at_its_time_limit(daemon):
    run = daemon.assign("sh", prompt="while sleep 0.02; do echo; done", stall_seconds=1, max_seconds=1.5)

    assert (run.result().outcome, run.result().limit) == ("failed", "time")
    assert run.events("finished")[0].seconds >= 1.5 and not processes_in(run.folder)


def test_many_small_writes_make_few_events(daemon):
    run = daemon.assign("sh", prompt="i=0; while [ $i -lt 5000 ]; do echo $i; i=$((i+1)); done")
    run.result()

    assert run.text("stdout").split() == [str(number) for number in range(5000)]
    assert len(run.events()) < 50


def test_a_tool_need_not_read_its_prompt_or_say_anything(daemon):
    assert daemon.assign("echo", prompt="x" * 1_000_000).result() == protocol.Finished(outcome="succeeded")


def test_the_environment_is_minimal(daemon):
    run = daemon.assign("sh", prompt="env > env", env={"GITHUB_TOKEN": "agents-own", "PYTHONPATH": "lib"})
    run.result()

    seen = dict(line.split("=", 1) for line in (run.folder / "env").read_text().splitlines())
    expected = {"CREWROOM_URL": daemon.url, "CREWROOM_TOKEN": RUN_TOKEN, "GITHUB_TOKEN": "agents-own"}
    assert (expected | {"PYTHONPATH": "lib", "LENT": "lent-value"}).items() <= seen.items()
    assert not {"ANTHROPIC_API_KEY", "PRIVATE"} & seen.keys()


def test_an_allowed_argument_is_passed(daemon):
    assert daemon.assign("echo", args=["--loud"]).result().answer == "--loud"


@pytest.mark.parametrize(
    ("tool", "fields", "reason"),
    [
        ("sh", {"prompt": "seq 9999 >&2; echo disk full >&2; exit 3"}, "9999\ndisk full"),
        ("sh", {"prompt": "exit 3"}, "exited with status 3"),
        ("sh", {"prompt": "kill -9 $$"}, "ended by signal 9"),
        ("sh", {"prompt": "sleep 600", "stall_seconds": 0.2}, "silent for 0.2 seconds"),
        ("sh", {"env": {"LD_PRELOAD": "x.so"}}, "--allow-env=LD_PRELOAD"),
        ("sh", {"args": ["-c", "id"]}, "--allow-arg=-c"),
        ("gone", {}, "no executable no-such-program"),
        ("unknown", {}, "can't run unknown"),
    ],
)
def test_a_failure_says_why(daemon, tool, fields, reason):
    run = daemon.assign(tool, **fields)

    assert run.result().outcome == "failed"
    assert reason in run.result().reason
    assert not processes_in(run.folder)


def test_success_leaves_no_detached_grandchild(daemon):
    run = daemon.assign("sh", prompt=f"{DETACH}; echo done")

    assert run.result().answer == "done"
    assert not processes_in(run.folder)


def test_cancel_leaves_no_detached_grandchild(daemon):
    run = daemon.assign("sh", prompt=f"{DETACH}; echo ready; sleep 600")
    wait_for(lambda: run.text("stdout"))
    assert len(processes_in(run.folder)) >= 3
    run.stop()

    assert run.result().outcome == "cancelled"
    assert not processes_in(run.folder)


def test_a_tool_whose_keeper_dies_is_ended_all_the_same(daemon):
    run = daemon.assign("sh", prompt="setsid sleep 600 & echo $PPID; sleep 600")
    psutil.Process(int(wait_for(lambda: run.text("stdout")))).kill()

    assert run.result().outcome == "failed"
    wait_for(lambda: not processes_in(run.folder))


def test_bytes_that_are_not_text_are_replaced(daemon):
    run = daemon.assign("sh", prompt=r"printf 'a\000b\377\303'; sleep 0.1; printf '\251'")

    assert run.result().answer == run.text("stdout") == "ab\ufffdé"


def test_endless_output_is_bounded(daemon):
    before = psutil.Process(daemon.daemon.pid).memory_info().rss
    run = daemon.assign("sh", prompt="echo first; yes 0123456789012345678901234567890 | head -c 150000000; echo last")

    answer = run.result(60).answer
    assert (answer[:5], answer[-4:], len(answer) <= protocol.MAX_ANSWER_CHARACTERS) == ("first", "last", True)
    assert "clipped" in answer
    assert "transcript is full" in run.text("notice")
    assert len(run.text("stdout")) < 20_000_000
    assert psutil.Process(daemon.daemon.pid).memory_info().rss - before < 60_000_000
