"""How much of each kind of work got through. A run in which little did proves little."""

from collections import Counter

from tests.chaos.checker import was_given_up

WRITES = ("issue", "comment", "mention", "assignment", "message", "cancel", "webhook")


def tally(evidence):
    stored, names = evidence.stored, {id: name for name, id in evidence.agents.items()}
    written = Counter(told.kind for told in evidence.told if told.outcome == "acknowledged")
    succeeded = [run for run in stored.runs if run.status == "succeeded"]
    return {
        **{f"acknowledged: {kind}": written[kind] for kind in WRITES},
        "writes begun during a fault": sum(
            any(fault.at <= told.at <= fault.over_at for fault in evidence.struck) for told in evidence.told
        ),
        "writes sent again": sum(len(told.statuses) > 1 for told in evidence.told),
        "answers by a command": sum(start.ended_at is not None for start in evidence.starts),
        "answers by a model": sum(names[run.agent_id] in ("Talker", "Payer", "Spender") for run in succeeded),
        "answers in a chat": sum(run.chat_id is not None for run in succeeded),
        "payments": len(evidence.payments),
        "teams that summed up": sum(team_run.outcome == "done" for team_run in stored.team_runs),
        "chains stopped": len(stored.stops),
        "refused for Access": sum(refusal.code == "no_access" for refusal in stored.refusals),
        "stopped by the budget": sum(run.limit == "month" for run in stored.runs)
        + sum(refusal.code == "budget" for refusal in stored.refusals),
        "webhooks run": sum(firing.cause == "webhook" and bool(firing.run_id) for firing in stored.firings),
        "ticks run": sum(firing.cause == "schedule" and bool(firing.run_id) for firing in stored.firings),
    }


def shortfalls(evidence):
    """One of each at least, and one more for every 200 faults."""
    least = 1 + len(evidence.struck) // 200
    return [f"{name}: {count}, of at least {least}" for name, count in tally(evidence).items() if count < least]


def figures(evidence):
    days = [day for day in evidence.stored.spending if day.agent_id == evidence.agents["Spender"]]
    return {
        "faults": dict(Counter(fault.kind for fault in evidence.struck)),
        "writes": dict(Counter(told.outcome for told in evidence.told)),
        "replies": dict(Counter(status for told in evidence.told for status in told.statuses)),
        "runs": dict(Counter(run.status for run in evidence.stored.runs)),
        "runs claimed again": sum(run.attempt > 1 and not run.team_run_id for run in evidence.stored.runs),
        "runs given up": sum(was_given_up(run, evidence) for run in evidence.stored.runs),
        "Spender's euros": {
            "budget": evidence.budget,
            "billed": round(sum(call["usd"] for call in evidence.calls if call["agent"] == "Spender"), 4),
            "counted": round(sum(day.eur for day in days), 4),
            "of which estimated": round(sum(day.estimated_eur for day in days), 4),
        },
        "seconds": round(evidence.at - evidence.began_at),
        **tally(evidence),
    }
