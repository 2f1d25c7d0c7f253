"""The limits that a team's run meets, and those of its page."""

import re
from contextlib import contextmanager

from tests.input.builders import text
from tests.input.limits.limit import Clip, Limit

PAYLOAD = {"type": "object", "properties": {"a": {"type": "string"}}}


@contextmanager
def led(c, *, with_a_message=False):
    """The leader's first turn, and a way to read the run's page."""
    leader, aide = (
        c.agent(mcp_servers=[{"name": "shop", "command": "shop"}], side_effect_policy="allow").json for _ in "ab"
    )
    messages = {"note": {"from": leader["slug"], "to": aide["slug"], "payload": PAYLOAD}} if with_a_message else {}
    team = c.team(leader=leader["id"], members=[{"member": aide["id"]}], messages=messages, limits={"max_runs": 100})
    with c.line() as line:
        id = c.post(f"/v1/teams/{team.json['id']}/runs", input="Hello").json["id"]
        yield line, line.start(), aide["slug"], lambda part="": c.page(f"/team-runs/{id}{part}")


def pass_on(c, times, length=20):
    """The length is that of its JSON."""
    with led(c, with_a_message=True) as (line, work, _, _):
        return line.repeat(work, times, lambda _, n: c.use(work, "note", a=f"{n:03}{text(length - 12)}"))


def value_shown(c, length):
    with led(c) as (_, work, aide, page):
        c.use(work, "hand_off", member=aide, task="§" * length)
        return max(map(len, re.findall("§+", page())))


def calls_shown(c, calls):
    with led(c) as (line, work, _, page):
        line.repeat(work, calls, lambda _, n: c.call_tool(work, n, f"order-{n}-"))
        return len(set(re.findall(r"order-\d+-", page())))


@contextmanager
def after_turns(c, turns, take):
    with led(c) as (line, work, aide, page):
        line.repeat(work, turns, lambda _, n: c.use(work, "hand_off", member=aide, task=f"Task {n}").json)
        line.finish(work)
        for turn in range(turns):
            take(line, work := line.start(), turn)
            line.finish(work)
        yield page


def cards_shown_whole(c, cards):
    """The leader's is one, with its calls to hand off."""

    def make_calls(_, work, turn):
        for number in range(12):
            c.call_tool(work, number)

    with after_turns(c, cards - 1, make_calls) as page:
        shown = [card.count('<details id="call-') for card in page().split(' class="turn is-')]
    assert sum(map(bool, shown)) == cards
    return shown.count(12)


def waits_shown(c, turns):
    with after_turns(c, turns, lambda _, work, turn: c.ask_question(work, f"wait-{turn}")) as page:
        return len(set(re.findall(r"wait-\d+\?", page("/card"))))


LIMITS = [
    Limit("What one member passes", "100,000", lambda c, n: pass_on(c, 1, n)),
    Limit("What one member passes", "200", pass_on),
    Clip("A team run's page", "2,000", value_shown),
    Clip("A team run's page", "12", calls_shown),
    Clip("A team run's page", "50", cards_shown_whole, left=0),
    Clip("A team run's page", "10", waits_shown),
]
