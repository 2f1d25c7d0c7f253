"""Real processes behind real nginx, each of which is replaced while people and agents work."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from crewroom import protocol
from crewroom.actions.leases import MAX_ATTEMPTS
from tests.support.cluster import Cluster
from tests.support.installation import Installation, wait_for
from tests.support.mcp_bank import Bank
from tests.support.nginx import listens
from tests.support.providers import add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Forever, Reply, Say

pytestmark = [pytest.mark.services, pytest.mark.repeat]
COUNTER = 'n=0; until [ -e "{end}" ]; do n=$((n+1)); echo "line $n"; sleep 0.2; done'


@contextmanager
def commenting(person, *, writers, pause):
    """No request is sent twice, and any that fails, fails the test."""
    key, numbers, taken, is_over = person.new_issue(), itertools.count(), [], threading.Event()

    def write():
        while not is_over.wait(pause):
            taken.append(person.comment(key, f"Comment {next(numbers)}")["body"])

    with ThreadPoolExecutor(writers) as pool:
        writing = [pool.submit(write) for _ in range(writers)]
        try:
            wait_for("a comment", lambda: taken or any(writer.done() for writer in writing))
            yield
        finally:
            is_over.set()
    for writer in writing:
        writer.result()
    assert sorted(comment["body"] for comment in person.all(f"/v1/issues/{key}/comments")) == sorted(taken)


def live_socket(person):
    session = person.browser().cookies["crewroom_session"]
    url = person.installation.url
    headers = {"Cookie": f"crewroom_session={session}"}
    return connect(f"ws{url.removeprefix('http')}/w/acme/live", origin=url, additional_headers=headers, proxy=None)


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            socket.recv(20)
    return closed.value.rcvd and closed.value.rcvd.code


def start_counting(cluster, person):
    """A daemon's run that streams numbered lines. Returns what ends it, and checks that each came once."""
    end = cluster.folder / "end"
    cluster.start_daemon(person, "--no-detect", *cluster.command_tools(count=COUNTER.format(end=end)))
    counter = person.post("/v1/agents", name="Counter", runtime=person.runtimes("count")["count"]["id"])
    person.run_in(run := person.mention(key := person.new_issue(), counter), {"running"})

    def finish():
        end.touch()
        lines = person.succeeds(run)["output"].splitlines()
        assert len(lines) > 2 and lines == [f"line {n + 1}" for n in range(len(lines))]
        assert len(person.comments_by(key, counter)) == 1
        assert person.runtimes("count")["count"]["availability"] == "online"
        daemons = Installation.output(cluster)
        assert "the server is restarting" in daemons and "Traceback" not in daemons + cluster.output()

    return finish


def restart_under_runs(cluster, ada, agent, model):
    """The quick form, for a cluster that another test has started. Both web servers and a worker are stopped."""
    (old, new), may_end = cluster.webs, threading.Event()
    model.script(Forever(Reply(Say("Halfway."), until=may_end)))
    with commenting(ada, writers=2, pause=0.1):
        writing = ada.mention(key := ada.new_issue(), agent)
        assert new.stop() == 0
        finish_counting = start_counting(cluster, ada)  # so its daemon is on the old one
        new.launch()
        wait_for("the model's stream", lambda: model.requests, 90)
        holder = next(worker for worker in cluster.workers if is_connected(worker, model))
        assert holder.stop() == 0
        wait_for("the run to go on", lambda: len(model.requests) == 2, 90)
        new.wait_until_ready()
        assert old.stop() == 0
    may_end.set()
    assert ada.succeeds(writing)["output"] == "Halfway." and len(ada.comments_by(key, agent)) == 1
    finish_counting()


def is_connected(part, model):
    connections = psutil.Process(part.process.pid).net_connections()
    return any(one.status == "ESTABLISHED" and model.host.endswith(f":{one.raddr.port}") for one in connections)


def test_a_web_server_is_replaced_under_a_streaming_run_and_no_request_fails(tmp_path):
    with Cluster(tmp_path, workers=0, schedulers=0, own_services=False) as cluster:
        old, new = cluster.webs
        cluster.start_parts(cluster.services)
        assert "/first-run/" in cluster.command("migrate").stdout
        cluster.start_parts([old, cluster.nginx])
        ada = cluster.person("Ada", "owner")
        finish_counting = start_counting(cluster, ada)

        with live_socket(ada) as socket:
            new.start()
            with commenting(ada, writers=2, pause=0.1):
                assert old.stop() == 0 and close_code(socket) == protocol.RECONNECT
        finish_counting()


@pytest.mark.timeout(900)
def test_every_role_is_replaced_again_and_again_under_streaming_runs_and_nothing_fails(tmp_path):
    with ScriptedProvider() as model, Cluster(tmp_path, model.env, schedulers=2, own_services=False) as cluster:
        old, new = map(list, zip(cluster.webs, cluster.workers, cluster.schedulers, strict=True))
        cluster.start_parts(cluster.services)
        assert "/first-run/" in cluster.command("migrate").stdout
        cluster.start_parts([*old, cluster.nginx])
        ada, may_end = cluster.person("Ada", "owner"), threading.Event()
        finish_counting = start_counting(cluster, ada)
        provider = add_provider(ada, model, "openai_compatible", input_price_usd=1, output_price_usd=1)
        writer = ada.post("/v1/agents", name="Writer", runtime=provider["id"])
        model.script(Call("create_issue", {"title": "Only once"}), Forever(Reply(Say("Halfway."), until=may_end)))
        writing = ada.mention(written_on := ada.new_issue(), writer)
        wait_for("the model's stream", lambda: len(model.requests) == 2, 90)

        with commenting(ada, writers=6, pause=0):
            for done in range(MAX_ATTEMPTS + 2):
                with live_socket(ada) as socket:
                    cluster.start_parts(new[:2])
                    assert [part.stop() for part in reversed(old)] == [0, 0, 0]
                    assert close_code(socket) == protocol.RECONNECT
                # With no scheduler there is no sweep, so it was the stopping worker that sent the run on.
                wait_for("the run to go on", lambda done=done: len(model.requests) == 3 + done)
                new[2].start()
                old, new = new, old

        may_end.set()
        assert ada.succeeds(writing)["output"] == "Halfway." and len(ada.all("/v1/issues?q=once")) == 1
        assert len(ada.comments_by(written_on, writer)) == 1
        finish_counting()


def test_a_drain_waits_for_what_is_under_way_and_says_that_it_is_not_ready(tmp_path):
    with ScriptedProvider() as model, Cluster(tmp_path, model.env, webs=1, own_services=False) as cluster:
        [web], (worker, other), may_pay = cluster.webs, cluster.workers, threading.Event()
        web.env, worker.env = {"CREWROOM_DRAIN_DELAY_SECONDS": "2"}, {"CREWROOM_DRAIN_SECONDS": "120"}
        ada, bank = cluster.start().person("Ada", "owner"), Bank(model)
        other.stop()
        answer = model.routes["/mcp"]
        model.routes["/mcp"] = lambda asked: [answer(asked), asked.body["method"] != "tools/call" or may_pay.wait(60)][
            0
        ]
        runtime = add_provider(ada, model, "openai_compatible", input_price_usd=1, output_price_usd=1)["id"]
        tools = {"mcp_servers": [{"name": "bank", "url": f"{model.url}/mcp"}], "side_effect_policy": "allow"}
        payer = ada.post("/v1/agents", name="Payer", runtime=runtime, **tools)
        model.script(Call("bank__pay", {}), Forever(Say("Paid.")))
        paying = ada.mention(ada.new_issue(), payer)
        wait_for("the payment", lambda: bank.calls, 90)
        other.start()

        worker.process.terminate()
        wait_for("the drain", lambda: worker.readiness().json()["status"] == "draining")
        assert cluster.command("ready", "--port", worker.port).returncode == 1
        time.sleep(6)  # longer than `crewroom up` would wait for it
        may_pay.set()
        assert ada.succeeds(paying)["output"] == "Paid." and len(bank.calls) == 1 and worker.process.wait(20) == 0

        def slowly():
            yield b'{"title": '
            web.process.terminate()
            wait_for("the drain", lambda: web.readiness().status_code == 503)
            wait_for("its port to close", lambda: not listens("127.0.0.1", web.port))
            time.sleep(1)
            yield b'"Sent during a drain"}'

        assert httpx2.post(
            f"{web.url}/v1/issues", content=slowly(), headers=ada.http.headers, trust_env=False
        ).is_success
        assert web.process.wait(20) == 0
