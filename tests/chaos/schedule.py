"""Which part suffers what, and when. Pure: a seed always gives the same schedule."""

import random
from dataclasses import dataclass

WEIGHTS = {"kill": 20, "stop": 8, "pause": 70, "sleep": 2, "wipe": 25}  # a sleep is a pause that outlasts a lease


@dataclass(frozen=True)
class Fault:
    at: float  # seconds from the start
    part: str
    kind: str
    seconds: float  # until it is started again, or let go on


def plan(parts, *, faults, seed, apart, lease):
    """Two lists, to be carried out in turn. The first takes the parts in shuffled rounds, so that none is spared.

    The second kills PostgreSQL and Redis, so that no later restart can hide a connection that is never made again.
    """
    chance, planned, order, at = random.Random(seed), [], [], 0.0
    last = [Fault(0, part, "kill", 0.5) for part in ("postgres", "redis") if part in parts and faults > len(parts)]
    while len(order) < faults:
        order += chance.sample(parts, len(parts))
    for part in order[: faults - len(last)]:
        kinds = [kind for kind in WEIGHTS if kind != "wipe" or part == "redis"]
        [kind] = chance.choices(kinds, [WEIGHTS[kind] for kind in kinds])
        at += chance.uniform(0, 2 * apart)
        planned.append(Fault(round(at, 2), part, kind, round(_seconds(kind, chance, lease), 2)))
    return planned, last


def _seconds(kind, chance, lease):
    if kind == "sleep":
        return lease + chance.uniform(3, 5)  # the sweeper looks every 3 s
    return 0 if kind == "wipe" else chance.uniform(0.2, 2.5 if kind == "pause" else 1.5)
