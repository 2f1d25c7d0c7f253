from datetime import timedelta

from django.utils import timezone

from crewroom.actions.members import add_member, remove_member
from crewroom.actions.upkeep import tidy
from runs.models import Run, SlackLink, SlackOffer, SlackPost
from tests.support.rest import Api
from tests.support.slack.bot import Bot, secret_in
from tests.support.slack.mock import CHANNEL
from workspace.models import Workspace


def offer_to(bot, user):
    bot.message(user, "Hello")
    return f"/link-slack/{secret_in(bot.told(user)[-1])}"


def test_an_unlinked_person_is_told_privately_how_to_link_and_then_runs_as_themselves(slack, bot, member, pages):
    user, browser = slack.person("Milo in Slack"), pages(member).client

    bot.mention(user, "look at this")
    bot.mention(user, "are you there?")

    [told] = bot.told(user)
    assert "send your request again" in told and not Run.objects.exists()
    assert not [message for message in slack.channels[CHANNEL] if "bot_id" in message]
    assert secret_in(told) not in str([*SlackPost.objects.values(), *SlackOffer.objects.values()])
    page = browser.get(path := f"/link-slack/{secret_in(told)}").text
    assert all(words in page for words in ("Milo in Slack", "@milo", user, "Acme Inc", "Ada Lovelace manages"))
    assert "is a guest" not in page and not SlackLink.objects.exists()

    assert browser.post(path, {"notices": "on"}).status_code == 302
    bot.message(user, "Now?")

    assert "linked to Milo Member" in bot.told(user)[1] and Run.objects.get().person == member.member
    assert browser.post(path).status_code == 404


def test_a_link_needs_a_signed_in_member_of_the_workspace_in_time(slack, bot, member, stranger, pages, client):
    path = offer_to(bot, slack.person("Gus Guest", is_restricted=True))
    with_token = client.post(path, headers={"Authorization": f"Bearer {Api.of(member).token}"})

    assert with_token.url.startswith("/sign-in?")
    assert pages(stranger).client.post(path).status_code == 403
    assert "is a guest" in pages(member).client.get(path).text
    Workspace.objects.update(requires_two_factor=True)
    assert "requires two-factor" in pages(member).client.post(path).text
    SlackOffer.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "expired" in pages(member).client.post(path).text
    tidy()
    assert not (SlackLink.objects.exists() or SlackOffer.objects.exists())


def test_a_link_holds_for_one_app_alone(slack, milo, ada, scout, owner):
    other = Bot(slack, owner, scout)

    other.message(milo, "As Milo")

    assert not Run.objects.exists() and "Link your account" in other.told(milo)[0]


def test_a_second_slack_account_replaces_the_first(slack, bot, milo, member, pages):
    path = offer_to(bot, second := slack.person("Milo Again"))

    assert "replaces your link" in pages(member).client.get(path).text
    pages(member).client.post(path)

    assert list(SlackLink.objects.values_list("slack_user", "notices")) == [(second, False)]


def test_a_member_sees_and_removes_only_their_own_links(bot, milo, member, admin, computer, pages):
    bot.message(milo, "Hello")
    [link] = Api.of(member).all("/v1/slack-links")
    path = f"/v1/slack-links/{link['id']}"
    assert link["slack_user"] == milo and "As Milo Member in Acme Inc" in pages(member).text("/settings/slack")
    assert not Api.of(admin).all("/v1/slack-links") and Api.of(admin).send("DELETE", path).status_code == 404

    assert Api.of(member).send("DELETE", path).status_code == 204
    run = computer.finish(computer.start(), "For Milo alone")

    assert bot.told(milo) == []
    assert Api.of(member).post(f"/v1/chats/{run.chat_id}/messages", body="Go on here").status_code == 201


def test_a_removed_members_link_dies_with_what_was_still_to_be_sent(bot, milo, member, owner, computer):
    bot.message(milo, "Hello")
    computer.finish(computer.start(), "Not sent yet")

    remove_member(by=owner, member=member.member)
    add_member(workspace=member.member.workspace, user=member.member.user, role="member")
    bot.message(milo, "Hello again")

    [told] = bot.told(milo)
    assert "Link your account" in told and Run.objects.count() == 1
