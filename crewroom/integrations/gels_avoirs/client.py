"""The Trésor's Registre national des gels. It has no search: one downloads it whole, and must send a User-Agent."""

import asyncio
import threading
from dataclasses import dataclass
from time import monotonic

import ijson
from django.conf import settings as server
from pydantic import JsonValue, ValidationError

from crewroom.integrations.gels_avoirs.register import Register
from crewroom.integrations.gels_avoirs.spelling import words_of
from crewroom.integrations.gels_avoirs.tools import Search
from crewroom.integrations.services.calling import Service
from crewroom.integrations.services.pace import holding
from crewroom.integrations.services.results import listing
from crewroom.integrations.sources import Settings
from workspace.errors import Invalid

FILE = "/ApiPublic/api/v1/publication/derniere-publication-fichier-json"
PAGE, KEPT_SECONDS, DOWNLOAD_SECONDS, MAX_BYTES = 5, 3600, 90, 64 * 2**20
BY_NUMBER = "Many entries have no number: search by name too."
BY_NAME = "If a part of the name could be different, try the family name or the most distinctive word alone."


@dataclass(frozen=True)
class Copy:
    register: Register
    expires: float


_copies: dict[str, Copy] = {}
_downloading, _searching = threading.Semaphore(), threading.Semaphore()


async def search(settings: Settings, asked: Search) -> JsonValue:
    if not words_of(asked.query):
        raise Invalid.at("query", "Give a name or a number.")
    register = await _current()
    async with holding(_searching):  # several at once would be no faster, and would take the loop's threads
        matches = await asyncio.to_thread(register.matches, asked.query)
    extent = (
        f"Searched all {len(register):,} entries of the register published on {register.published or 'an unknown day'}."
    )
    return listing(
        [register.record(match) for match in matches[(asked.page - 1) * PAGE :][:PAGE]],
        total=len(matches),
        page=asked.page,
        size=PAGE,
        none=f"No entry matches. {BY_NUMBER if any(map(str.isdigit, asked.query)) else BY_NAME}",
        note=extent,
    )


async def _current() -> Register:
    """An old copy is never used, even if the Trésor is down: it could clear someone who has since been listed."""
    service = Service(
        "The register of asset freezes", server.GELS_AVOIRS_URL, 1, seconds=DOWNLOAD_SECONDS, max_bytes=MAX_BYTES
    )
    async with holding(_downloading):
        if (copy := _copies.get(service.base)) and monotonic() < copy.expires:
            return copy.register
        _copies.clear()
        reply = await service.send("GET", FILE)
        try:
            register = await asyncio.to_thread(Register, reply.content)
        except ValidationError as error:
            raise service.misshapen(error) from None
        except (ValueError, ijson.JSONError):
            raise service.misshapen("not a whole register") from None
        _copies[service.base] = Copy(register, monotonic() + KEPT_SECONDS)
        return register
