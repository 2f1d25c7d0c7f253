import time
from uuid import UUID

from django.conf import settings
from django.core.cache import cache

from workspace.errors import TooFast
from workspace.tokens import digest

PAIRINGS_A_MINUTE = 30
DELIVERIES_A_MINUTE = 300
BAD_DELIVERIES_A_MINUTE = 30


def count_token_request(token: str) -> None:
    _count(f"token:{digest(token)}", limit=settings.TOKEN_REQUESTS_A_SECOND, seconds=1)


def count_pairing_attempt(address: str) -> None:
    _count(f"pairing:{address}", limit=PAIRINGS_A_MINUTE, seconds=60)


def count_delivery(automation: UUID) -> None:
    """Only one that is signed and new, so that no one else can use up its sender's allowance."""
    _count(f"delivery:{automation}", limit=DELIVERIES_A_MINUTE, seconds=60)


def count_bad_delivery(automation: UUID) -> None:
    _count(f"bad-delivery:{automation}", limit=BAD_DELIVERIES_A_MINUTE, seconds=60)


def _count(sender: str, *, limit: int, seconds: int) -> None:
    key = f"rate:{sender}:{int(time.time() // seconds)}"
    cache.add(key, 0, seconds * 2)
    if cache.incr(key) > limit:
        raise TooFast(seconds, f"{limit:,} in {seconds} s")
