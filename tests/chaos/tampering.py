"""Ways to falsify the evidence of a run that passed. Each must be caught, by its own rule and in its own words."""

from copy import copy
from types import SimpleNamespace

from tests.chaos.checker import rows_by_tag
from tests.chaos.outside import CALL_USD, TOKENS_OUT
from tests.chaos.striker import Struck


def told(evidence, kind):
    return next(one for one in evidence.told if one.kind == kind and one.outcome == "acknowledged")


def row_of(evidence, kind):
    return rows_by_tag(evidence)[told(evidence, kind).tag][0]


def runs(evidence, agent):
    own = (run for run in evidence.stored.runs if run.agent_id == evidence.agents[agent])
    return [run for run in own if run.status == "succeeded"]


def start_of(evidence, run):
    return next(start for start in evidence.starts if start.prompt == run.prompt)


def answer(evidence):
    outputs = {run.output for run in runs(evidence, "Worker")}
    return next(comment for comment in evidence.stored.comments if comment.body in outputs)


def tick(evidence):
    return next(firing for firing in evidence.stored.firings if firing.cause == "schedule")


def change(row, **fields):
    vars(row).update(fields)


def at_one_time(evidence, *agents):
    for run in (run for agent in agents for run in runs(evidence, agent)):
        change(run, claimed_at=1, finished_at=2)
        for start in evidence.starts:
            if start.prompt == run.prompt:
                change(start, at=1, ended_at=2)


def one_hop_more(evidence):
    issue = evidence.stored.stops[0].issue_id
    evidence.stored.runs.append(next(run for run in runs(evidence, "Ping") if run.issue_id == issue))


def interrupt_with_no_fault(evidence):
    evidence.struck.clear()
    change(runs(evidence, "Worker")[0], status="interrupted", reason="Its computer went silent.")


def give_up(evidence, *, tries=5, faults=5, reply_in=0):
    """As it stands, this is a give-up that the checker accepts."""
    run, stored = runs(evidence, "Talker")[0], evidence.stored
    change(run, status="interrupted", reason="The server stopped 5 times under it.", attempt=5)
    stored.events[:] = [event for event in stored.events if event.run_id != run.id]
    kinds = [kind for one in range(tries) for kind in ("started", "usage" if one == reply_in else "notice")]
    same = {"run_id": run.id, "data": {"estimated_usd": 0}, "created_at": run.finished_at - 1}
    stored.events += [SimpleNamespace(seq=seq, kind=kind, **same) for seq, kind in enumerate(kinds, 1)]
    evidence.struck[:] = [Struck("server", "kill", run.finished_at - 1, run.finished_at)] * faults
    return run


def bill_a_token_more(evidence, agent, than=None):
    counted = sum(day.eur for day in evidence.stored.spending if day.agent_id == evidence.agents[agent])
    billed = sum(call["usd"] for call in evidence.calls if call["agent"] == agent)
    evidence.calls.append({"agent": agent, "usd": (than or counted) - billed + CALL_USD / TOKENS_OUT})


TAMPERINGS = [
    ("writes", "is stored 0 times", lambda e: e.stored.comments.remove(row_of(e, "comment"))),
    ("writes", "is stored 0 times", lambda e: e.stored.firings.remove(row_of(e, "webhook"))),
    ("writes", "is stored 2 times", lambda e: e.stored.issues.append(row_of(e, "issue"))),
    ("writes", "refused and is stored", lambda e: change(told(e, "message"), outcome="refused")),
    ("writes", "another answer", lambda e: told(e, "issue").replies.append({"key": "ACM-0"})),
    ("writes", "a run that isn't stored", lambda e: told(e, "mention").reply["runs"].append("none")),
    ("writes", "didn't hold", lambda e: change(told(e, "cancel"), tag=runs(e, "Worker")[0].id)),
    ("writes", "acknowledged and isn't stored", lambda e: e.stored.chats.clear()),
    ("refusals", "answered with [401]", lambda e: told(e, "issue").statuses.append(401)),
    ("refusals", "answered with [500]", lambda e: told(e, "webhook").statuses.append(500)),
    ("triggers", "the mention", lambda e: e.stored.requests.clear()),
    ("triggers", "the mention", lambda e: e.stored.refusals.clear()),
    ("triggers", "the mention", lambda e: e.stored.stops.clear()),
    ("triggers", "has 2 runs", lambda e: e.stored.requests.extend(list(e.stored.requests))),
    ("triggers", "message ask-", lambda e: e.stored.requests.clear()),
    ("triggers", "the assignment", lambda e: e.stored.runs.remove(runs(e, "Single")[0])),
    ("triggers", "no run and no reason", lambda e: change(tick(e), run_id=None, reason="")),
    ("triggers", "once a minute", lambda e: e.stored.firings.extend([tick(e)] * 3)),
    ("starts", "2 starts", lambda e: e.starts.append(start_of(e, runs(e, "Single")[0]))),
    ("starts", "for the runs []", lambda e: change(e.starts[0], prompt="another")),
    ("starts", "no tool gave", lambda e: change(runs(e, "Single")[0], output="answer other")),
    ("answers", "never posted", lambda e: e.stored.comments.remove(answer(e))),
    ("answers", "once too often", lambda e: e.stored.comments.append(copy(answer(e)))),
    ("answers", "a gap or a double", lambda e: e.stored.events.pop(0)),
    ("endings", "failed for no good cause", lambda e: change(runs(e, "Talker")[0], status="failed", reason="Error.")),
    ("endings", "cancelled for no good", lambda e: change(runs(e, "Single")[0], status="cancelled", reason="Stop.")),
    ("endings", "5 times", lambda e: change(runs(e, "Single")[0], status="failed", reason="5 times", attempt=1)),
    ("endings", "5 times", lambda e: give_up(e, reply_in=1)),
    ("endings", "5 times", lambda e: give_up(e, tries=4)),
    ("endings", "5 times", lambda e: give_up(e, faults=4)),
    ("endings", "interrupted for no good cause", interrupt_with_no_fault),
    ("actions", "paid 2 times", lambda e: e.payments.append(e.payments[0])),
    ("actions", "with no record", lambda e: e.stored.uses.clear()),
    ("actions", "and wasn't", lambda e: e.payments.clear()),
    ("actions", "handed off", lambda e: e.stored.turns.extend(list(e.stored.turns))),
    ("concurrency", "Single had", lambda e: at_one_time(e, "Single")),
    ("concurrency", "Talker had", lambda e: at_one_time(e, "Talker")),
    ("concurrency", "daemon0 had", lambda e: at_one_time(e, "Ping", "Relay")),
    ("chains", "7 runs", one_hop_more),
    ("chains", "2 notices", lambda e: e.stored.stops.append(e.stored.stops[0])),
    ("budget", "counted, of", lambda e: e.stored.spending.append(SimpleNamespace(agent_id=e.agents["Spender"], eur=1))),
    ("budget", "was billed, of a budget", lambda e: bill_a_token_more(e, "Spender", than=e.budget)),
    ("budget", "for Spender, and", lambda e: bill_a_token_more(e, "Spender")),
    ("budget", "for Talker, and", lambda e: bill_a_token_more(e, "Talker")),
    ("access", "without Access", lambda e: change(runs(e, "Private")[0], person_id="another")),
    ("stuck", "still queued", lambda e: change(runs(e, "Worker")[0], status="queued")),
    ("stuck", "never ended", lambda e: [change(one, outcome="") for one in e.stored.team_runs]),
    ("stuck", "still pending", lambda e: change(tick(e), state="pending")),
    ("stuck", "missed its time", lambda e: change(e.stored.automations[0], next_run_at=1)),
    ("stuck", "hears of no change", lambda e: e.deaf_pages.append(0)),
    ("processes", "outlived its run", lambda e: e.orphans.append(1)),
    ("processes", "ended by itself", lambda e: e.ended_alone.append("daemon0")),
]
