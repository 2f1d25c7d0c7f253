"""The mechanism that all kinds of outgoing rows share, tried on webhooks' rows."""

import pytest
from django.db import connection

from crewroom import celery
from crewroom.actions import outgoing
from crewroom.actions.outgoing import Failed, Later, Sent, Subject
from crewroom.actions.upkeep import sweep
from crewroom.actions.writing import writing
from tests.support.races import at_once
from workspace.models import WebhookDelivery


@pytest.fixture
def store(hook):
    def store(*names, receiver="one", order_key=""):
        own = {"workspace_id": hook.webhook.workspace_id, "webhook": hook.webhook, "order_key": order_key}
        with writing(hook.webhook.workspace_id):
            outgoing.store(*(WebhookDelivery(about=name, receiver=receiver, **own) for name in names))

    return store


def send_with(send, **options):
    """Returns the rows that were tried."""
    tried = []
    outgoing.send_due(
        Subject(WebhookDelivery.objects.all(), lambda row: tried.append(row.about) or send(row), **options)
    )
    return tried


def states():
    return dict(WebhookDelivery.objects.values_list("about", "state"))


def test_a_row_that_waits_holds_up_only_those_with_its_key_and_only_until_it_ends(store, wait):
    store("a1", "a2", order_key="a")
    store("b1", order_key="b")
    store("other's a", receiver="two", order_key="a")

    assert sorted(send_with(lambda row: Later("Busy") if row.about == "a1" else Sent())) == ["a1", "b1", "other's a"]
    wait(seconds=6)
    assert send_with(lambda row: Failed("No") if row.about == "a1" else Sent()) == ["a1", "a2"]


def test_an_error_in_sending_is_tried_again_and_says_nothing_of_itself(store, wait):
    store("a")
    for _ in range(3):
        send_with(lambda row: {}["s3cret"], pauses=[1])
        wait(seconds=2)

    row = WebhookDelivery.objects.get()
    assert (row.state, row.attempts) == ("failed", 2) and "server's log" in row.last_error


def test_a_lease_keeps_others_off_until_it_ends_and_a_late_outcome_is_ignored(store, wait):
    store("a", "b")

    def stall(row):
        assert send_with(lambda row: Sent()) == []
        wait(seconds=61)
        assert send_with(lambda row: Sent()) == ["a", "b"]
        return Failed("Too late")

    assert send_with(stall) == ["a"] and states() == {"a": "sent", "b": "sent"}


def test_a_row_that_kills_every_worker_is_given_up(store):
    def die(row):
        raise SystemExit

    store("a")
    for _ in range(2):
        with pytest.raises(SystemExit):
            send_with(die, pauses=[1])
        outgoing.end_leases()

    assert send_with(die, pauses=[1]) == [] and states() == {"a": "failed"}


def test_the_sweeper_wakes_a_worker_only_when_something_is_due(store, wait, monkeypatch):
    def wakes():
        woken = []
        monkeypatch.setattr(celery, "wake", lambda task, arguments: woken.append(task))
        sweep()
        return celery.SWEEP_OUTGOING in woken

    assert not wakes()
    store("a")
    assert wakes()
    send_with(lambda row: Later("Busy"))
    assert not wakes()
    wait(seconds=6)
    assert wakes()


@pytest.mark.django_db(transaction=True)
def test_workers_that_race_send_each_row_once_in_order_and_outside_any_transaction(store):
    names, sent = list("abcdefgh"), []
    store(*names)

    def send(row):
        sent.append((row.about, connection.in_atomic_block))
        return Sent()

    at_once(*[lambda: send_with(send)] * 4)

    assert sent == [(name, False) for name in names]
