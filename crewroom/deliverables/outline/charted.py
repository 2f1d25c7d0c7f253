"""Charts for a dashboard that was given only tables."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from crewroom.deliverables.content import MAX_CHARTS
from crewroom.deliverables.parts import Grid, Heading, Part, Plot, one_line
from crewroom.deliverables.values import MAX_EXACT, is_quantity

MAX_BARS, MAX_POINTS, MAX_LABEL = 24, 400, 80
CHARTS_A_TABLE = 2


def with_charts(parts: list[Part]) -> list[Part]:
    found: list[Part] = []
    left = MAX_CHARTS
    for part in parts:
        plots = list(_plots(part))[: min(CHARTS_A_TABLE, left)] if isinstance(part, Grid) else []
        if plots and isinstance(part, Grid) and found and isinstance(heading := found[-1], Heading):
            found.pop()
            part = replace(part, title=heading.text)  # so that it stays with its table, below the charts
        found += [*plots, part]
        left -= len(plots)
    return found


def _plots(grid: Grid) -> Iterator[Plot]:
    """One for each column of quantities, if the first column tells the rows apart."""
    labels = [one_line(row[0].text) for row in grid.rows]
    is_timeline = all(isinstance(row[0].typed, date) for row in grid.rows) and labels == sorted(labels)
    most = MAX_POINTS if is_timeline else MAX_BARS
    if not 1 < len(set(labels)) == len(labels) <= most or max(map(len, labels)) > MAX_LABEL:
        return
    for at, name in enumerate(grid.header[1:], 1):
        amounts = [row[at].number for row in grid.rows]
        filled = [row[at] for row in grid.rows if row[at].text]
        units = {value.unit for value in filled}
        all_numbers = all(value.number is not None and abs(value.number) < MAX_EXACT for value in filled)
        if all_numbers and len(units) == 1 and is_quantity(name, [amount for amount in amounts if amount is not None]):
            title = f"{name} by {grid.header[0].lower()}" if grid.header[0] else name
            yield Plot("line" if is_timeline else "bar", title[:200], labels, [(name, amounts)], units.pop())
