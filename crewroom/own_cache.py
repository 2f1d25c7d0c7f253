"""What one process keeps in memory for a while."""

import time
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.cache.backends.locmem import LocMemCache


class OwnCache(LocMemCache):
    """Django's keeps what has expired until it is full, and then drops the oldest, expired or not."""

    def _set(self: Any, key: str, value: bytes, timeout: Any = DEFAULT_TIMEOUT) -> None:
        now = time.time()
        for expired in [name for name, end in self._expire_info.items() if end is not None and end <= now]:
            self._delete(expired)
        super()._set(key, value, timeout)  # type: ignore[misc]
