"""Retries, limits on a receiver, and turning off."""

from datetime import UTC, datetime

import pytest
from cryptography.fernet import Fernet
from django.utils import timezone
from standardwebhooks import Webhook

from crewroom.actions.members import change_role, remove_member
from crewroom.actions.outgoing import prune_outgoing, send_due
from crewroom.actions.rotation import rotate_encryption_key
from crewroom.actions.webhooks import changes
from crewroom.actions.webhooks.sending import DELIVERIES
from crewroom.integrations import webhook_post
from tests.support.cast import fresh, inbox_of, open_issue, say
from tests.support.webhooks import Hook, Receiver
from workspace.errors import Conflict
from workspace.models import Notification, WebhookAttempt
from workspace.webhook_forms import SecretChange, WebhookChanges


def attempts_of(delivery):
    return [(attempt.http_status, attempt.reply, attempt.error) for attempt in delivery.log.all()]


def test_a_retry_has_the_same_id_and_body_and_the_log_has_each_attempt(hook, ada, issue, wait):
    hook.receiver.answers += [500]
    say(ada, issue, "One")
    say(ada, issue, "Two")
    assert len(hook.news()) == 2 and hook.news() == [] and hook.statuses() == ["waiting", "sent"]

    wait(seconds=6)

    assert len(hook.news()) == 1
    first, _, again = hook.receiver.received
    assert (again.id, again.body) == (first.id, first.body)
    assert int(again.headers["webhook-timestamp"]) >= int(first.headers["webhook-timestamp"]) + 6
    assert attempts_of(hook.log()[0]) == [(500, "<b>said 500</b>", "It answered 500."), (200, "<b>said 200</b>", "")]


def test_retry_after_holds_back_everything_for_that_receiver_unless_an_admin_says_otherwise(
    hook, admin, ada, issue, wait
):
    hook.receiver.answers += [(429, {"Retry-After": "100"}), 200, (503, {"Retry-After": "100"})]
    say(ada, issue, "One")
    say(ada, issue, "Two")
    assert len(hook.news()) == 1
    wait(seconds=90)
    assert hook.news() == []
    wait(seconds=11)
    assert [payload["data"]["comment"]["body"] for payload in hook.news()] == ["One", "Two"]

    changes.send_test(by=admin, webhook=hook.webhook)

    assert hook.types() == ["webhook.test"]


def test_410_turns_it_off_and_its_admins_can_send_what_it_missed(hook, owner, admin, ada, issue):
    hook.receiver.answers += [410]
    say(ada, issue, "One")
    say(ada, issue, "Two")
    assert len(hook.news()) == 1
    say(ada, issue, "While it is off")

    assert fresh(hook.webhook).state == "off" and hook.statuses() == ["failed", "failed"]
    assert inbox_of(owner) == inbox_of(admin) == [("webhook", None)] and inbox_of(ada) == []
    assert "410 Gone" in Notification.objects.visible_to(owner).get().news
    with pytest.raises(Conflict, match="Resume it first"):
        changes.resend_failed(by=owner, webhook=hook.webhook)
    changes.resume_webhook(by=owner, webhook=hook.webhook)
    assert changes.resend_failed(by=owner, webhook=hook.webhook) == 2
    assert [payload["data"]["comment"]["body"] for payload in hook.news()] == ["One", "Two"]
    assert hook.receiver.received[0].id == hook.receiver.received[1].id


@pytest.mark.parametrize(("others_arrive", "state"), [(False, "off"), (True, "on")])
def test_three_days_of_nothing_but_failure_turn_it_off(hook, admin, ada, issue, wait, others_arrive, state):
    say(ada, issue, "Refused")
    hook.receiver.usual = lambda handler: 500 if b"Refused" in hook.receiver.received[-1].body else 200

    while (delivery := hook.log()[0]).due_at:
        assert fresh(hook.webhook).state == "on"
        wait(seconds=(delivery.due_at - timezone.now()).total_seconds())
        if others_arrive:
            say(ada, issue, "Taken")
        send_due(DELIVERIES)

    assert (delivery.status, delivery.log.count(), fresh(hook.webhook).state) == ("failed", 10, state)
    assert inbox_of(admin) == [("webhook", None)] * (not others_arrive)


def test_a_failed_test_is_not_tried_again_and_turns_nothing_off(hook, admin):
    hook.receiver.usual = 410

    changes.send_test(by=admin, webhook=hook.webhook)

    assert hook.types() == ["webhook.test"] and hook.statuses() == ["failed"]
    assert (fresh(hook.webhook).state, fresh(hook.webhook).failing_since) == ("on", None)


def test_a_redirect_is_not_followed(hook, ada):
    hook.receiver.answers += [(307, {"Location": f"{hook.receiver.url}/elsewhere"})]
    open_issue(ada)

    assert len(hook.news()) == 1 and "Redirects aren't followed" in hook.log()[0].last_error


def test_the_guard_looks_at_each_attempt(hook, ada, settings):
    settings.PRIVATE_HOSTS = []
    open_issue(ada)

    assert hook.news() == [] and "127.0.0.1 is a private address" in hook.log()[0].last_error


def test_silence_and_an_endless_reply_are_cut_short(hook, ada, monkeypatch):
    def go_on_and_on(handler):
        handler.send_response(200)
        handler.end_headers()
        while True:
            handler.wfile.write(b"\0\xff" * 5000)

    def stall_after_the_status(handler):
        handler.send_response(202)
        handler.end_headers()
        hook.receiver.hang(handler)

    for limit, answer in (
        (None, go_on_and_on),
        ("SECONDS_FOR_THE_BODY", stall_after_the_status),
        ("SECONDS", hook.receiver.hang),
    ):
        if limit:
            monkeypatch.setattr(webhook_post, limit, 0.1)
        hook.receiver.usual = answer
        open_issue(ada)
        send_due(DELIVERIES)

    assert [attempts_of(delivery) for delivery in hook.log()] == [
        [(200, "\N{REPLACEMENT CHARACTER}" * 1000, "")],
        [(202, "", "")],
        [(None, "", "It didn't answer in 0.1 s.")],
    ]


def test_what_waits_for_a_dead_address_goes_to_the_new_one(hook, admin, ada, settings):
    with Receiver() as dead:
        dead.usual = lambda handler: None  # it hangs up
        settings.PRIVATE_HOSTS += [dead.host]
        changes.update_webhook(by=admin, webhook=hook.webhook, changes=WebhookChanges(url=dead.url))
        open_issue(ada)
        assert hook.news() == [] and hook.log()[0].last_error.startswith("It can't be reached")

    changes.update_webhook(by=admin, webhook=hook.webhook, changes=WebhookChanges(url=hook.receiver.url))

    assert hook.types() == ["issue.created"]


def test_a_pause_holds_events_and_retries_until_it_is_resumed(hook, admin, ada, issue, wait):
    hook.receiver.answers += [500]
    say(ada, issue, "One")
    hook.news()
    changes.pause_webhook(by=admin, webhook=hook.webhook)
    say(ada, issue, "Two")
    changes.send_test(by=admin, webhook=hook.webhook)
    wait(seconds=60)
    assert hook.types() == ["webhook.test"] and hook.statuses() == ["held", "held", "sent"]

    changes.resume_webhook(by=admin, webhook=hook.webhook)

    assert [payload["data"]["comment"]["body"] for payload in hook.news()] == ["One", "Two"]


def test_both_secrets_sign_until_the_overlap_ends(hook, admin, ada, wait):
    first = hook.secret

    def signers(*secrets):
        open_issue(ada)
        send_due(DELIVERIES)
        return [_signs(secret, hook.receiver.received[-1]) for secret in secrets]

    _, second = changes.replace_secret(by=admin, webhook=hook.webhook, change=SecretChange())
    assert signers(first, second) == [True, True] and first not in fresh(hook.webhook).sealed_secrets
    assert hook.receiver.received[-1].verified(first) == hook.receiver.received[-1].verified(second)
    wait(hours=24)
    assert signers(first, second) == [False, True]
    _, third = changes.replace_secret(by=admin, webhook=hook.webhook, change=SecretChange(overlap_hours=0))
    assert signers(second, third) == [False, True]


def _signs(secret, request):
    """The library would refuse a time so far from its own."""
    at = datetime.fromtimestamp(int(request.headers["webhook-timestamp"]), UTC)
    return Webhook(secret).sign(request.id, at, request.body.decode()) in request.headers["webhook-signature"].split()


def test_its_secret_follows_a_new_encryption_key(admin, ada, receiver, settings, tmp_path):
    settings.ENCRYPTION_KEY_FILE = tmp_path / "encryption.key"
    settings.ENCRYPTION_KEY_FILE.write_bytes(Fernet.generate_key())
    hook = Hook(admin, receiver)

    rotate_encryption_key()
    open_issue(ada)

    assert hook.types() == ["issue.created"]


@pytest.mark.parametrize("lose", [remove_member, lambda **given: change_role(role="member", **given)])
def test_nothing_more_goes_to_the_address_of_someone_who_is_no_longer_an_admin(hook, owner, admin, ada, lose):
    open_issue(ada)
    changes.pause_webhook(by=admin, webhook=hook.webhook)

    lose(by=owner, member=admin.member)
    open_issue(ada)

    assert hook.news() == [] and hook.statuses() == ["failed"]
    assert (inbox_of(owner), inbox_of(admin)) == ([("webhook", None)], [])
    assert changes.resume_webhook(by=owner, webhook=hook.webhook).admin == owner.member


def test_the_log_is_kept_for_14_days(hook, admin, ada, wait):
    open_issue(ada)
    hook.news()
    changes.pause_webhook(by=admin, webhook=hook.webhook)
    open_issue(ada)
    wait(days=13)
    prune_outgoing()
    assert hook.statuses() == ["sent", "held"]

    wait(days=1)
    prune_outgoing()

    assert hook.log() == [] and not WebhookAttempt.objects.exists()
