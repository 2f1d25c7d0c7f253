import json
import signal
from contextlib import suppress
from pathlib import Path

import httpx2

from tests.support.installation import Installation, wait_for
from tests.support.webhooks import Receiver

_KILLING = str(Path(__file__).parents[1] / "support/killing")


def test_a_server_that_is_killed_before_or_while_it_sends_still_delivers_and_waits_for_no_silent_receiver(tmp_path):
    with Receiver() as good, Receiver() as silent:
        env = {"CREWROOM_PRIVATE_HOSTS": f"{good.host},{silent.host}"}
        with Installation(tmp_path, env=env) as installation:
            kill_at = {"sql": 'INSERT INTO "workspace_webhookdelivery"', "holding": "Stored, and not sent"}
            installation.launch(env={"PYTHONPATH": _KILLING, "KILL_AT": json.dumps(kill_at)})
            wait_for("the server", installation.is_ready, 60)
            olive, silent.usual = installation.person("Olive", "owner"), silent.hang
            for _ in range(5):  # more than the worker has threads
                olive.post("/v1/webhooks", url=silent.url, events=["issue.created"])
            made = olive.post("/v1/webhooks", url=good.url, events=["issue.created", "comment.created"])

            key = olive.new_issue()
            wait_for("every receiver", lambda: len(silent.received) == 5 and good.received, seconds=14)
            log = f"/v1/webhooks/{made['id']}/deliveries?status=sent"
            wait_for("the first to be recorded", lambda: olive.all(log))
            with suppress(httpx2.TransportError):
                olive.comment(key, "Stored, and not sent")
            assert installation.server.wait(20) == -signal.SIGKILL and len(good.received) == 1

            silent.usual = 200
            installation.start()
            wait_for("the one that was stored", lambda: len(olive.all(log)) == 2)
            if not installation.own_database:  # or another server might hold their leases, which last a minute
                wait_for("those that were on their way", lambda: len(silent.received) >= 10)

    assert good.received[1].verified(made["secret"])["data"]["comment"]["body"] == "Stored, and not sent"
    assert len(good.received) == 2 and len({request.id for request in silent.received}) == 5
    assert "Traceback" not in installation.output()
