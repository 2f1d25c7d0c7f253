"""Stacked bars, a day each. Their measures are in percent, so that an SVG of any width can draw them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    title: str
    parts: list[tuple[str, float, float]]  # each one's class, top and height


@dataclass(frozen=True)
class Chart:
    name: str
    series: Sequence[tuple[str, str]]  # class and name, from the bottom up
    bars: list[Bar]
    top: str
    first: date
    last: date


def chart(
    name: str, series: Sequence[tuple[str, str]], values: Mapping[date, Sequence[float]], spell: Callable[[float], str]
) -> Chart:
    top, step, bars = _round_up(max(map(sum, values.values()))), 100 / len(values), []
    for place, (day, amounts) in enumerate(values.items()):
        heights = [100 * amount / top for amount in amounts]
        parts = [
            (kind, 100 - sum(heights[: at + 1]), heights[at]) for at, (kind, _) in enumerate(series) if heights[at]
        ]
        told = ", ".join(
            f"{spell(amount)} {label.lower()}" for (_, label), amount in zip(series, amounts, strict=True) if amount
        )
        bars.append(Bar((place + 0.15) * step, 0.7 * step, f"{day:%b} {day.day}: {told or 'nothing'}", parts))
    return Chart(name, series, bars, spell(top), min(values), max(values))


def _round_up(highest: float) -> float:
    if highest <= 0:
        return 1
    unit = max(10 ** math.floor(math.log10(highest)), 0.01)
    return next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= highest)
