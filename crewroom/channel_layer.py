import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from channels.layers import InMemoryChannelLayer, get_channel_layer

type Message = dict[str, Any]
MISSED = "pushes.missed"  # to listeners: some messages may never have arrived


class InProcessChannelLayer(InMemoryChannelLayer):
    """Channels' in-memory layer, made safe to send on from any thread and cheap with many sockets."""

    _loop: asyncio.AbstractEventLoop | None = None
    _cleaned_at = 0.0

    def __init__(self, **config: Any) -> None:
        super().__init__(**config)
        self._listeners: dict[str, Callable[[Message], None]] = {}

    def listen(self, group: str, listener: Callable[[Message], None]) -> None:
        """For a group of many sockets: one call for each message, where each member would be woken."""
        self._serve()
        self._listeners[group] = listener

    def stop_listening(self, group: str) -> None:
        self._listeners.pop(group, None)

    async def group_add(self, group: str, channel: str) -> None:
        self._serve()
        await super().group_add(group, channel)

    async def group_send(self, group: str, message: Message) -> None:
        self.post(group, message)

    def post(self, group: str, message: Message) -> None:
        """From any thread, without waiting. `async_to_sync` would start a thread and an event loop for each message."""
        self._post_here(group, message)

    def put(self, channel: str, message: Message) -> bool:
        """From the event loop. False if the channel is too far behind to take it."""
        queue = self.channels.setdefault(channel, asyncio.Queue(maxsize=self.capacity))
        if queue.full():
            return False
        queue.put_nowait((time.time() + self.expiry, deepcopy(message)))
        return True

    def _serve(self) -> None:
        self._loop = asyncio.get_running_loop()

    def _post_here(self, group: str, message: Message) -> None:
        if self._loop and (group in self._listeners or self.groups.get(group)):
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._deliver, group, message)

    def _deliver(self, group: str, message: Message) -> None:
        if listener := self._listeners.get(group):
            listener(message)
        for channel in self.groups.get(group, ()):
            self.put(channel, message)

    def _clean_expired(self) -> None:
        # The scan visits every channel, and is otherwise made on each send and receive.
        if time.monotonic() - self._cleaned_at > 5:
            self._cleaned_at = time.monotonic()
            super()._clean_expired()  # type: ignore[misc]


def channel_layer() -> InProcessChannelLayer:
    layer = get_channel_layer()
    assert isinstance(layer, InProcessChannelLayer)
    return layer
