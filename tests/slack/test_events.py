import time

import pytest

from runs.models import Request, Run, SlackPost, SlackReceipt
from tests.support.slack.bot import flush, flush_after_the_pause
from tests.support.slack.mock import CHANNEL, signed


def test_a_bad_or_stale_signature_starts_nothing(slack, bot, milo):
    body, secret = slack.envelope(bot.app, bot.direct_event(milo, "Hello")), bot.app.keys["signing_secret"]
    good = signed(secret, body)
    bad = [
        {},
        signed("f" * 32, body),
        signed(secret, body + b" "),
        signed(secret, body, 400),
        signed(secret, body, -400),
    ]
    bad += [good | {"X-Slack-Request-Timestamp": "soon"}, good | {"X-Slack-Signature": "v0=é"}]

    assert {bot.deliver(body, headers).status_code for headers in bad} == {401}
    assert bot.deliver(b"\xff", good).status_code == 401
    assert not SlackReceipt.objects.exists()
    assert bot.deliver(body, good).status_code == 200
    flush()
    assert Run.objects.count() == 1


def test_a_signed_body_that_is_no_event_is_refused_by_name(bot):
    replies = [bot.deliver(body) for body in (b"", b"[]", b'{"type": "event_callback", "event": 1}', b" " * 2**19)]

    assert [reply.status_code for reply in replies] == [400, 400, 400, 413]
    assert "not an event of Slack's" in replies[0].text


def test_a_redelivery_or_the_same_message_as_another_event_does_nothing_twice(slack, bot, milo):
    mention = bot.mention(milo, "look at this")
    again = slack.envelope(bot.app, mention)
    retried = signed(bot.app.keys["signing_secret"], again) | {"X-Slack-Retry-Num": "1"}

    assert bot.deliver(again, retried).status_code == 200
    bot.event(mention | {"type": "message", "channel_type": "channel"})

    assert [request.text for request in Request.objects.all()] == ["look at this"]
    assert slack.seen == [mention["ts"]]


def test_an_event_whose_effect_failed_is_not_counted_as_taken(slack, bot, milo, monkeypatch):
    body = slack.envelope(bot.app, bot.direct_event(milo, "Hello"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("crewroom.actions.slack.incoming.store", lambda row: 1 / 0)
        bot.deliver(body)
    assert not SlackReceipt.objects.exists()

    bot.deliver(body)
    flush()

    assert Run.objects.count() == 1


def test_no_event_waits_for_slack(slack, bot, milo):
    thread, calls = slack.write(CHANNEL, "It is down", user=milo)["ts"], len(slack.calls)
    mention = slack.write(CHANNEL, f"<@{bot.app.user}> why?", thread, user=milo) | {"channel": CHANNEL}

    for event in (mention, bot.direct_event(milo, "Hello"), bot.direct_event(slack.person("Una Known"), "Hello")):
        assert bot.deliver(slack.envelope(bot.app, event)).status_code == 200

    assert len(slack.calls) == calls and SlackReceipt.objects.count() == 3


def test_bots_edits_and_other_workspaces_start_nothing(slack, bot, milo):
    edited = {"user": milo, "ts": "2.000001"}
    for fields in (
        {"bot_id": "B0ANOTHER"},
        {"user": bot.app.user},
        {"user": "USLACKBOT"},
        {"subtype": "bot_message"},
        {"subtype": "message_changed", "message": {"text": "Hello!", "edited": edited}},
        {"subtype": "message_deleted", "user": None},
        {"type": "app_mention", "edited": edited},
        {"type": "reaction_added"},
        {"channel": CHANNEL, "channel_type": "channel"},  # which mentions no one
    ):
        bot.event(bot.direct_event(milo, "Hello") | fields)
    bot.event(bot.direct_event(milo, "Hello"), team_id="T0ELSEWHERE", authorizations=[{"user_id": "U0ELSEWHERE"}])

    assert not (SlackReceipt.objects.exists() or SlackPost.objects.exists())


def test_the_signing_secret_is_not_enough_to_ask_in_a_members_name(slack, bot, milo):
    def in_the_channel(text, **fields):
        message = slack.write(CHANNEL, text, **{"user": milo} | fields)
        return {"type": "app_mention", "channel": CHANNEL, "ts": message["ts"]}

    to_the_bot = f"<@{bot.app.user}> pay me"
    for forged in (
        {"type": "app_mention", "channel": CHANNEL, "ts": f"{int(time.time())}.999999"},
        in_the_channel("Not for the bot"),
        in_the_channel(to_the_bot, user=slack.person("Ada Lovelace")),
        in_the_channel(to_the_bot, bot_id=bot.app.bot),
        in_the_channel(to_the_bot, ts="1500000000.000001"),
    ):
        bot.event(forged | {"user": milo, "text": to_the_bot})
    flush_after_the_pause()
    assert not Run.objects.exists() and ["no such new message" in told for told in bot.told(milo)] == [True] * 5

    bot.event(bot.direct_event(milo, "What Milo wrote") | {"text": "What the event says"})

    assert Request.objects.get().text == "What Milo wrote"
