"""A client that writes down what it was told."""

import time
from dataclasses import dataclass, field
from uuid import uuid4

import httpx2

PATIENCE_SECONDS = 6  # for one reply


@dataclass
class Told:
    """Of one write. Its tag is in its text, and nowhere else."""

    kind: str
    tag: str
    person: str
    wakes: str = ""  # the agent that it asks for
    outcome: str = "unknown"  # or acknowledged, or refused
    replies: list = field(default_factory=list)  # each that acknowledged it
    statuses: list = field(default_factory=list)  # of each try, with 0 for no answer
    at: float = field(default_factory=time.time)

    @property
    def reply(self):
        return self.replies[0] if self.replies else None


class Client:
    def __init__(self, url, chance, told, closed):
        self.http = httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False)
        self.chance, self.told, self.closed = chance, told, closed

    def write(self, kind, person, path, body, *, tag, wakes="", method="POST"):
        headers = {"Authorization": f"Bearer {person.token}", "Idempotency-Key": uuid4().hex}
        return self.send(Told(kind, tag, person.id, wakes), method, path, lambda: {"headers": headers, "json": body})

    def send(self, told, method, path, request):
        """Mostly it sends again until it has an answer. Some clients give up, and some send again regardless."""
        gives_up, repeats = self.chance.random() < 0.15, self.chance.random() < 0.2
        self.told.append(told)
        while not self._try(told, method, path, request()) and not (gives_up or self.closed.wait(0.4)):
            pass
        if told.replies and repeats:
            self._try(told, method, path, request())
        return told.reply

    def _try(self, told, method, path, request):
        try:
            response = self.http.request(method, path, **request)
        except httpx2.TransportError:
            told.statuses.append(0)
            return False
        told.statuses.append(response.status_code)
        if response.is_success:
            told.outcome = "acknowledged"
            told.replies.append(response.json())
        elif response.status_code < 500 and not told.replies:
            # An earlier try that had no answer may still be on its way.
            told.outcome = "refused" if len(told.statuses) == 1 else "unknown"
        return response.status_code < 500
