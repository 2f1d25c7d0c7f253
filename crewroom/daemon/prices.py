"""What tokens cost, by genai-prices' list. The server prices its own model calls here too."""

from contextlib import suppress
from dataclasses import dataclass

import genai_prices
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import AbstractUsage

from crewroom.daemon.purse import Charge

BYTES_A_TOKEN = 4
DEAR_MODEL = "claude-opus-4-1"  # stands in for one that is newer than the price list


@dataclass(frozen=True)
class Tariff:
    model: str
    url: str
    is_billed: bool = True
    stated: tuple[float, float] | None = None  # by an admin: dollars for a million tokens in, and out

    def charge(self, usage: genai_prices.Usage) -> Charge:
        fresh = int(usage.input_tokens or 0) - int(usage.cache_read_tokens or 0)
        price = self._price(usage)
        assumed = self._assumed_price(usage) if price is None else 0
        return Charge(max(fresh, 0), int(usage.output_tokens or 0), price, self.is_billed, assumed)

    def _price(self, usage: genai_prices.Usage) -> float | None:
        """At the provider's price, or else at the stated one, or else at that of the model's maker."""
        with suppress(LookupError, ValueError):
            return _listed(usage, self.model, self.url)
        if self.stated:
            sent, received = int(usage.input_tokens or 0), int(usage.output_tokens or 0)
            return (self.stated[0] * sent + self.stated[1] * received) / 1e6
        with suppress(LookupError, ValueError):
            return _listed(usage, self.model.rpartition("/")[2])
        return None

    def _assumed_price(self, usage: genai_prices.Usage) -> float:
        """Nothing on a server of one's own. At a provider that charges, budgets must still bind."""
        try:
            get_snapshot().find_provider(None, None, self.url)
        except LookupError:
            return 0
        return _listed(usage, DEAR_MODEL)


def _listed(usage: AbstractUsage, model: str, url: str | None = None) -> float:
    return float(genai_prices.calc_price(usage, model, provider_api_url=url).total_price)
