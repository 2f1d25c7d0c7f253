"""Whoever is quicker, a team's run has the same journal, and each member reads the same words."""

from collections import Counter
from dataclasses import dataclass, replace

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from runs.teams import standing
from tests.support.cast import Computer, make_agent
from tests.support.marks import repeat
from tests.support.teams import make_team
from tests.teams.shuffling import FACT, Shuffle

BANK = {"mcp_servers": [{"name": "bank", "command": "bank"}], "side_effect_policy": "allow"}


@dataclass(frozen=True)
class Shape:
    """Agents go by their place, and the first leads."""

    slots: list  # of each computer
    agents: list  # each one's computer and concurrency
    messages: list  # each one's senders and recipient
    delegations: list
    writers: list
    limits: dict
    behaviour: int


@st.composite
def shapes(draw):
    size, slots = draw(st.integers(3, 5)), draw(st.lists(st.sampled_from([20, 1, 2]), min_size=1, max_size=3))
    places = range(size)

    def some(of, least=1):
        return sorted(draw(st.sets(st.sampled_from(of), min_size=least)))

    limits = {"max_rounds": st.sampled_from([8, 4, 2]), "max_runs": st.sampled_from([30, 10, 5])}
    return Shape(
        slots=slots,
        agents=[(draw(st.sampled_from(range(len(slots)))), draw(st.sampled_from([1, 3]))) for _ in places],
        messages=[(sorted({0, *some(places)}), to) for to in some(places, 2)],
        delegations=[(some(places[:to]), to) for to in some(places[1:], 0)],  # downwards, so with no cycle
        writers=some(places, 2),
        limits=draw(st.fixed_dictionaries(limits | {"max_cost_eur": st.sampled_from([None, None, 4])})),
        behaviour=draw(st.integers(0, 10**6)),
    )


# Two members at once write one key and send to a third, and each delegates to the same one, who delegates in turn.
CROWDED = Shape(
    slots=[20, 1],
    agents=[(0, 1), (0, 1), (1, 1), (0, 1), (1, 1)],
    messages=[([0], 1), ([0], 2), ([1, 2], 0)],
    delegations=[([1, 2], 3), ([3], 4)],
    writers=[1, 2, 3, 4],
    limits={"max_rounds": 8, "max_runs": 24},
    behaviour=16,
)


def plays_of(shape, timings, person, issue):
    with transaction.atomic():
        computers = [Computer(person, f"computer-{n}", max_runs=slots) for n, slots in enumerate(shape.slots)]
        agents = [
            make_agent(person, f"a{n}", runtime=computers[on].runtime.pk, max_concurrent_runs=most, **BANK)
            for n, (on, most) in enumerate(shape.agents)
        ]

        def routes(word, declared, **schemas):
            return {
                f"{word}_{to}": {"from": [f"a{n}" for n in senders], "to": f"a{to}", **schemas}
                for senders, to in declared
            }

        team = make_team(
            person,
            *agents,
            limits=shape.limits,
            messages=routes("tell", shape.messages, payload=FACT),
            delegations=routes("ask", shape.delegations, input=FACT, expect=FACT),
            shared={"total": {"writers": [f"a{n}" for n in shape.writers], "schema": {"type": "integer"}}},
        )
        shuffles = [Shuffle(person, computers, behaviour=shape.behaviour, timing=timing) for timing in timings]
        plays = [shuffle.play(team, issue) for shuffle in shuffles]
        transaction.set_rollback(True)
    return plays, {tuple(filter(None, shuffle.order)) for shuffle in shuffles}


def assert_alike(first, *others):
    for other in others:
        assert other.journal == first.journal
        assert other == first


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("teams", "timings"), [(3, 2), repeat(25, 3)])
def test_any_timing_gives_the_same_journal_and_prompts(ada, issue, teams, timings):
    seen = Counter()

    @settings(
        max_examples=teams,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.explicit, Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(shapes(), st.lists(st.integers(0, 10**6), min_size=timings, max_size=timings, unique=True))
    @example(CROWDED, [0, 1])
    @example(replace(CROWDED, limits={"max_runs": 5}), [0, 1])
    def check(shape, seeds):
        plays, orders = plays_of(shape, seeds, ada, issue)
        assert_alike(*plays)
        seen.update({f"{kind} {outcome}" for _, _, _, kind, *_, outcome, _, _ in plays[0].journal})
        seen["another order"] += len(orders) > 1

    check()

    wanted = ["message delivered", "message rejected", "write written", "write stale", "result succeeded"]
    wanted += ["decision went_on", "end incomplete", "end limit", "another order"]
    assert [what for what in wanted if not seen[what]] == []


def test_an_engine_that_took_acts_as_they_came_would_be_caught(ada, issue, monkeypatch):
    in_order = standing.acts_waiting_in
    monkeypatch.setattr(standing, "acts_waiting_in", lambda run: sorted(in_order(run), key=lambda act: act.created_at))
    plays, _ = plays_of(CROWDED, [0, 1], ada, issue)

    with pytest.raises(AssertionError):
        assert_alike(*plays)
