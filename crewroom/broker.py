"""Celery's in-memory broker, made to wait for a message. Polling would delay each wake-up, or cost CPU while idle."""

from typing import Any

from kombu.transport import memory


class _Channel(memory.Channel):
    def _get_many(self: Any, queues: list[str], timeout: float | None = None) -> None:
        [queue] = queues  # every task goes to the default one
        self.connection._deliver(self._queue_for(queue).get(timeout=timeout), queue)


class InProcessTransport(memory.Transport):
    Channel = _Channel
