"""What a model call can cost, and what it did, read from the provider's own reply."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import genai_prices

from crewroom.daemon.calls import dig
from crewroom.daemon.gateway.hosts import Origin
from crewroom.daemon.gateway.wire import Request
from crewroom.daemon.prices import BYTES_A_TOKEN, Tariff
from crewroom.daemon.purse import Charge

# The ending of a path → how genai-prices knows that API.
APIS = {
    "/messages": ("anthropic", "default"),
    "/responses": ("openai", "responses"),
    "/responses/compact": ("openai", "responses"),
    "/chat/completions": ("openai", "chat"),
    ":generateContent": ("google", "default"),
    ":streamGenerateContent": ("google", "default"),
}
LONGEST_REPLY = 128_000  # tokens, where a request sets no limit
FEWEST_BYTES_A_TOKEN = 2
_OUTPUT_LIMITS = ("max_tokens", "max_output_tokens", "max_completion_tokens")


def api_at(path: str) -> tuple[str, str] | None:
    return next((api for ending, api in APIS.items() if path.endswith(ending)), None)


@dataclass
class Meter:
    """Of one call."""

    origin: Origin
    request: Request
    is_billed: bool
    _seen: dict[str, Any] = field(default_factory=dict)
    _unread: bytearray = field(default_factory=bytearray)
    _events: int = 0

    def __post_init__(self) -> None:
        self._asked = _object_in(self.request.body)
        in_path = re.search(r"/models/([^/:]+):", self.request.path)
        self._model = in_path[1] if in_path else str(self._asked.get("model", ""))

    def dearest(self) -> Charge:
        limits = [*map(self._asked.get, _OUTPUT_LIMITS), dig(self._asked, "generationConfig", "maxOutputTokens")]
        output = next((limit for limit in limits if isinstance(limit, int) and 0 < limit < 10**7), LONGEST_REPLY)
        sent = len(self.request.body) // FEWEST_BYTES_A_TOKEN
        charge = self._charge(genai_prices.Usage(input_tokens=sent, cache_write_tokens=sent, output_tokens=output))
        # A request that hides its model must still ask: the reply will name it.
        return charge if self._model else Charge(sent, output, 1.0, self.is_billed)

    def read(self, chunk: bytes, *, is_stream: bool) -> None:
        self._unread += chunk
        if is_stream and b"\n" in chunk:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                self._events += line.startswith(b"data:")
                if line.startswith(b"data:") and b'"usage' in line:
                    self._take(_object_in(line[5:]))

    def charge(self, *, is_whole: bool) -> Charge:
        """A reply that was cut off or tells no usage is charged by its size, so that the limits still bind."""
        self._take(_object_in(self._unread.removeprefix(b"data:")))
        provider, flavor = api_at(self.request.path) or ("", "")
        self._model = str(self._seen.pop("model", None) or self._seen.pop("modelVersion", None) or self._model)
        received = self._events or len(self._unread) // BYTES_A_TOKEN
        try:
            usage = genai_prices.extract_usage(self._seen, provider_id=provider, api_flavor=flavor).usage
        except (ValueError, TypeError, LookupError):
            usage = genai_prices.Usage()
        if not usage.input_tokens:
            usage = genai_prices.Usage(input_tokens=len(self.request.body) // BYTES_A_TOKEN, output_tokens=received)
        elif not is_whole:
            usage.output_tokens = max(usage.output_tokens or 0, received)
        return self._charge(usage)

    def _take(self, event: dict[str, Any]) -> None:
        """Later counts replace earlier ones: all these APIs send running totals."""
        inner = next((event[key] for key in ("message", "response") if isinstance(event.get(key), dict)), event)
        for key in ("usage", "usageMetadata"):
            if isinstance(inner.get(key), dict):
                self._seen.setdefault(key, {}).update((k, v) for k, v in inner[key].items() if v is not None)
        self._seen |= {key: inner[key] for key in ("model", "modelVersion") if inner.get(key)}

    def _charge(self, usage: genai_prices.Usage) -> Charge:
        url = f"{self.origin.scheme}://{self.origin.host}{self.request.path}"
        return Tariff(self._model, url, self.is_billed).charge(usage)


def seconds_to_reset(headers: Mapping[str, str], body: bytes) -> float | None:
    """From a 429, in whichever way its provider tells."""
    error, now = dig(_object_in(body), "error"), time.time()
    delay = re.search(rb'"retryDelay":\s*"([\d.]+)s"', body)
    readings = (
        lambda: float(headers["anthropic-ratelimit-unified-reset"]) - now,
        lambda: float(error["resets_at"]) - now,
        lambda: float(error["resets_in_seconds"]),
        lambda: float(headers["retry-after"]),
        lambda: (parsedate_to_datetime(headers["retry-after"]) - datetime.now().astimezone()).total_seconds(),
        lambda: float(delay[1] if delay else ""),
    )
    for read in readings:
        with suppress(KeyError, TypeError, ValueError):
            if 0 <= (seconds := read()) < 40 * 86_400:
                return seconds
    return None


def _object_in(text: bytes | bytearray) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    value = value[-1] if value and isinstance(value, list) else value
    return value if isinstance(value, dict) else {}
