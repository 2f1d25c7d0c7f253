import asyncio
import time
from typing import Any

from channels.layers import InMemoryChannelLayer


class InProcessChannelLayer(InMemoryChannelLayer):
    """Channels' in-memory layer, made safe to send on from Celery's threads and cheap with many sockets."""

    _loop: asyncio.AbstractEventLoop | None = None
    _cleaned_at = 0.0

    async def group_add(self, group: str, channel: str) -> None:
        self._loop = asyncio.get_running_loop()
        await super().group_add(group, channel)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        if self._loop is asyncio.get_running_loop():
            await super().group_send(group, message)
        else:
            self.post(group, message)

    def post(self, group: str, message: dict[str, Any]) -> None:
        """From any thread. `async_to_sync` would start a thread and an event loop for each message."""
        if self._loop and not self._loop.is_closed() and self.groups.get(group):
            asyncio.run_coroutine_threadsafe(super().group_send(group, message), self._loop)

    def _clean_expired(self) -> None:
        # The scan visits every channel, and is otherwise made on each send and receive.
        if time.monotonic() - self._cleaned_at > 5:
            self._cleaned_at = time.monotonic()
            super()._clean_expired()  # type: ignore[misc]
