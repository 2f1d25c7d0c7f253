"""The limits on how often. The server's wall clock is stopped, so that a slow machine meets them as a fast one does."""

import json

from tests.input.capped import Reply, eventually
from tests.input.limits.limit import Limit


def stopped_clock(folder):
    """The environment for it."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text("import time\nnow = time.time()\ntime.time = lambda: now\n")
    return {"PYTHONPATH": str(folder)}


def with_one_token(c, times):
    http = c.installation.person(f"Hasty{times}").http
    *earlier, last = (http.get("/v1/me") for _ in range(times))
    assert {reply.status_code for reply in earlier} == {200}
    return Reply(last.status_code, last.text)


def wrong_code(c):
    reply = c.post("/v1/daemons/pair", machine_key="k" * 16, name="laptop", code="WRONG")
    return Reply(200, "") if reply.status in (400, 401) and "code" in reply.text else reply


def pairing_attempts(c, times):
    """The server's own daemon makes the first."""
    eventually("its daemon", lambda: "Paired with" in c.installation.output())
    return c.up_to(times, lambda _: wrong_code(c), made=1)


LIMITS = [
    Limit("Requests with one token", "500", with_one_token),
    Limit("Pairing attempts", "30", pairing_attempts),
    Limit("A webhook's body", "300", lambda c, n: c.up_to(n, lambda at: c.deliver(json.dumps({"n": at}).encode()))),
]
