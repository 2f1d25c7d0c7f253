"""PostgreSQL stores streaming text in one statement, which must do just what the general path does."""

from dataclasses import asdict, replace
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.cancel import cancel_run
from crewroom.actions.reports import record_report
from tests.support.cast import fresh


def said(letters, kind="message"):
    return [protocol.Text(kind=kind, text=f"{letter}'é%s") for letter in letters]


def stored(run):
    return [(event.seq, event.kind, event.data["text"][0]) for event in run.events.filter(seq__gt=1).order_by("seq")]


def test_text_is_stored_once_and_in_order_despite_resends_and_gaps(run, work, computer):
    sent = [(2, "a"), (3, "bc"), (3, "bc"), (4, "cd"), (8, "g"), (6, "efg")]

    acks = [computer.report(work, *said(letters), first_seq=seq).seq for seq, letters in sent]

    assert acks == [2, 4, 4, 5, 5, 8]
    assert stored(run) == [(seq, "message", letter) for seq, letter in enumerate("abcdefg", start=2)]
    assert run.events.get(seq=8).data == said("g")[0].model_dump()


def test_more_of_a_text_takes_one_statement_and_is_announced(run, work, computer, monkeypatch):
    computer.report(work, *said("a"))
    run.update(last_seq=12, carried=asdict(replace(run.before, seq=10)))  # as after it was parked
    announced = []
    monkeypatch.setattr(events, "announce_to", lambda *what: announced.append(what))

    with CaptureQueriesContext(connection) as queries:
        assert computer.report(work, *said("b"), first_seq=3).seq == 3

    assert stored(run)[-1] == (13, "message", "b")
    assert announced == [(run.workspace_id, run.agent_id, f"steps:{run.pk}")]
    assert sum("SAVEPOINT" not in query["sql"] for query in queries) == (1 if connection.vendor == "postgresql" else 3)


def test_another_kind_of_text_changes_the_card_but_not_once_it_has_ended(ada, run, work, computer):
    computer.report(work, *said("a"))
    computer.report(work, *said("b", "thought"))
    assert fresh(run).step == "Thinking"

    cancel_run(by=ada, run=run)
    computer.report(work, *said("c", "thought"))
    assert (fresh(run).step, stored(run)[-1]) == ("", (4, "thought", "c"))


@pytest.mark.parametrize("wrong", ["attempt", "daemon"])
def test_only_the_holder_of_the_lease_can_add_text(run, work, computer, wrong):
    computer.report(work, *said("a"))
    lease = work.lease.model_copy(update={"attempt": work.lease.attempt + (wrong == "attempt")})
    daemon_id = uuid4() if wrong == "daemon" else computer.daemon.pk

    report = protocol.Report(lease=lease, first_seq=3, events=said("b"))

    assert record_report(report, workspace_id=run.workspace_id, daemon_id=daemon_id).forget
    assert len(stored(run)) == 1
