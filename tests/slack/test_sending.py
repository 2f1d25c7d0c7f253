from datetime import timedelta

import pytest
from django.utils import timezone

from runs.models import SlackPost
from tests.support.cast import fresh
from tests.support.marks import repeat
from tests.support.rest import Api
from tests.support.slack.bot import flush, flush_after_the_pause
from tests.support.slack.mock import CHANNEL

LONG = "\n\n".join(f"Part {number}: " + "word " * 400 for number in range(3))


def beginnings(texts):
    return [text[text.index("Part") :][:6] for text in texts]


def test_a_long_answer_keeps_its_order_through_a_rate_limit_and_an_outage(slack, bot, milo, computer):
    thread = bot.mention(milo, "go")["ts"]
    computer.finish(computer.start(), LONG)
    slack.next_time("chat.postMessage", None, 90, "503 Service Unavailable")

    assert beginnings(bot.replied(thread)) == ["Part 0"]
    assert SlackPost.objects.get(held_until__isnull=False).held_until > timezone.now() + timedelta(seconds=60)
    flush_after_the_pause()
    assert beginnings(bot.replied(thread)) == ["Part 0"]
    flush_after_the_pause()

    assert beginnings(bot.replied(thread)) == ["Part 0", "Part 1", "Part 2"]
    assert not SlackPost.objects.exclude(text="").exists()


@pytest.mark.parametrize("in_thread", [True, repeat(False)])
def test_a_message_whose_reply_was_lost_is_found_and_not_posted_again(slack, bot, milo, computer, in_thread):
    thread = bot.mention(milo, "go")["ts"] if in_thread else None
    channel = CHANNEL if in_thread else bot.message(milo, "go")["channel"]
    computer.finish(computer.start(), "Once")
    slack.next_time("chat.postMessage", "cut")

    for step in (flush, flush_after_the_pause):
        for _ in range(20):  # so that it is on no first page
            slack.write(channel, "Chatter", thread, user=milo)
        step()

    assert len(slack.said_by(bot.app, channel, thread)) == 1 and not SlackPost.objects.exclude(state="sent").exists()
    assert "cursor" in slack.calls[-1][1]


def test_an_agents_text_can_neither_ping_nor_unfurl_nor_flood(slack, bot, milo, computer):
    thread = bot.mention(milo, "go")["ts"]
    computer.finish(computer.start(), "<!channel> @here <@U0BOSS> https://evil.example/?data\n\n" + LONG * 20)

    first, *_, last = replies = bot.replied(thread)

    assert first.startswith(f"<@{milo}> &lt;!channel&gt; @\u200bhere &lt;@U0BOSS&gt; <https://evil.example/?data>")
    assert len(replies) == 11 and "Read all of it in Crewroom" in last
    for given in (given for method, given in slack.calls if method == "chat.postMessage"):
        assert given["unfurl_links"] is given["unfurl_media"] is given["link_names"] is False
        assert given["blocks"][0]["text"]["verbatim"] and given["parse"] == "none"


def test_an_answer_that_its_channel_refuses_is_pointed_to_privately_once(slack, bot, milo, ada, computer, pages):
    bot.mention(milo, "go")
    slack.refusing[CHANNEL] = "not_in_channel"
    computer.finish(computer.start(), LONG)

    [told] = bot.told(milo)

    assert "no longer in the channel" in told and "/w/acme/chats/" in told
    tab = pages(ada).text(f"/agents/{bot.agent.pk}/slack")
    assert "not_in_channel" in tab and "Given up" in tab and "Part 0" not in tab


def test_what_a_dead_token_held_back_goes_out_with_the_new_one(slack, bot, milo, ada, computer):
    bot.message(milo, "go")
    slack.apps = {"xoxb-after-installing-again": bot.app}
    computer.finish(computer.start(), "Kept")
    assert bot.told(milo) == [] and "no longer accepts" in fresh(bot.row).problem

    Api.of(ada).post(f"/v1/agents/{bot.agent.pk}/slack", **bot.app.keys | {"bot_token": "xoxb-after-installing-again"})

    assert bot.told(milo) == ["Kept"] and not fresh(bot.row).problem
