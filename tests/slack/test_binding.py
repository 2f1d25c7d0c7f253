import json

from crewroom.actions.members import remove_member
from crewroom.actions.rotation import rotate_encryption_key
from crewroom.actions.slack.apps import keys_of
from runs.models import SlackApp, SlackLink
from tests.support.cast import fresh, make_agent
from tests.support.rest import Api
from tests.support.slack.bot import Bot
from tests.support.slack.mock import signed
from workspace.models import AuditEntry

CHALLENGE = json.dumps({"type": "url_verification", "token": "unused", "challenge": "3eZbrw1aB"}).encode()


def test_the_manifest_names_the_public_address_and_fits_slacks_limits(settings, ada):
    settings.BASE_URL = "https://crew.example"
    agent = make_agent(ada, "Çağrı the very thorough reviewer of all our code", description="Long " * 40)

    manifest = Api.of(ada).get(f"/v1/agents/{agent.pk}/slack").json()["manifest"]

    assert manifest["settings"]["event_subscriptions"]["request_url"] == f"https://crew.example/hooks/slack/{agent.pk}"
    assert (
        len(manifest["display_information"]["name"]) <= 35
        and len(manifest["display_information"]["description"]) <= 140
    )
    assert manifest["features"]["bot_user"]["display_name"].startswith("cagri-the-")


def test_keys_are_checked_sealed_audited_and_never_returned(slack, ada, shared_agent, settings, tmp_path):
    app, api, path = slack.install(), Api.of(ada), f"/v1/agents/{shared_agent.pk}/slack"

    bound = api.post(path, **app.keys)

    assert (
        bound.json()["app"] | {"team_name": "Acme Inc", "slack_id": app.id, "verified_at": None} == bound.json()["app"]
    )
    stored = bound.text + str([*SlackApp.objects.values(), *AuditEntry.objects.values()])
    assert "slack.bound" in stored and not [key for key in app.keys.values() if key in stored]
    (tmp_path / "key").write_text(settings.ENCRYPTION_KEY_FILE.read_text())
    settings.ENCRYPTION_KEY_FILE = tmp_path / "key"
    rotate_encryption_key()
    assert keys_of(SlackApp.objects.get()).model_dump() == app.keys
    assert api.send("DELETE", path).status_code == 204 and api.get(path).json()["app"] is None


def test_keys_that_cannot_work_are_refused_with_the_cause(slack, bot, ada, private_agent):
    api, good = Api.of(ada), slack.install().keys

    def refusal(**keys):
        return api.post(f"/v1/agents/{private_agent.pk}/slack", **good | keys).json()["error"]["message"]

    assert "begins xoxb-" in refusal(bot_token="xoxp-a-persons-token")
    assert "Signing Secret" in refusal(signing_secret="short")
    assert "doesn't accept the bot token" in refusal(bot_token="xoxb-unknown-to-slack")
    assert "scopes app_mentions:read, channels:history" in refusal(**slack.install(scopes=["chat:write"]).keys)
    assert "bound to another agent" in refusal(**bot.app.keys)
    slack.next_time("auth.test", 30, "503 Service Unavailable", "200 from a proxy", "cut")
    for cause in ("no more requests", "answered 503", "Slack answered", "can't be reached"):
        assert cause in (message := refusal()) and "Try again" in message
    assert SlackApp.objects.count() == 1


def test_only_those_who_may_change_the_agent_bind_it(slack, admin, member, shared_agent, private_agent):
    keys, outsider = slack.install().keys, Api.of(member)

    for method in ("GET", "POST", "DELETE"):
        paths = [f"/v1/agents/{agent.pk}/slack" for agent in (shared_agent, private_agent)]
        assert [outsider.send(method, path, keys).status_code for path in paths] == [403, 404]
    assert not slack.calls
    assert Api.of(admin).post(f"/v1/agents/{private_agent.pk}/slack", **keys).status_code == 200


def test_the_page_says_whether_events_have_proved_the_keys(slack, bot, ada, pages):
    def tab():
        return pages(ada).text(f"/agents/{bot.agent.pk}/slack")

    assert "Send the app a message" in tab() and "has no public address" in tab()
    assert bot.deliver(CHALLENGE, signed("0" * 32, CHALLENGE)).status_code == 401
    assert "Check the signing secret" in tab()
    assert bot.deliver(CHALLENGE).json() == {"challenge": "3eZbrw1aB"}
    bot.deliver(CHALLENGE, signed("0" * 32, CHALLENGE))  # now a stranger can't spoil it
    assert "Connected" in tab()
    bot.event({"type": "tokens_revoked", "tokens": {"oauth": ["U0SOMEONE"]}})
    assert "Connected" in tab()
    bot.event({"type": "tokens_revoked", "tokens": {"bot": [bot.app.user]}})
    assert "no longer accepts the bot token" in tab()
    bot.event({"type": "app_uninstalled"}, api_app_id="A0OTHER")
    assert "two different apps" in tab()


def test_before_it_has_keys_the_address_only_answers_slacks_first_check(client, shared_agent):
    address = f"/hooks/slack/{shared_agent.pk}"

    assert client.post(address, CHALLENGE, "application/json").json() == {"challenge": "3eZbrw1aB"}
    assert client.post(address, {"type": "event_callback"}, "application/json").status_code == 404


def test_links_outlast_only_the_same_persons_new_keys_for_the_same_app(slack, bot, milo, ada, admin, member):
    path = f"/v1/agents/{bot.agent.pk}/slack"

    Api.of(ada).post(path, **bot.app.keys | {"signing_secret": "a" * 32})
    assert SlackLink.objects.count() == 1 and keys_of(fresh(bot.row)).signing_secret == "a" * 32
    Api.of(admin).post(path, **bot.app.keys)
    assert not SlackLink.objects.exists()
    Bot(slack, admin, bot.agent).linked(member)
    Bot(slack, admin, bot.agent)
    assert not SlackLink.objects.exists()


def test_an_app_is_unbound_when_the_person_who_holds_its_keys_is_removed(slack, owner, admin, shared_agent):
    bot = Bot(slack, admin, shared_agent)

    remove_member(by=owner, member=admin.member)

    assert bot.deliver(slack.envelope(bot.app, {"type": "app_mention"})).status_code == 404
    assert "no longer in the workspace" in AuditEntry.objects.get(kind="slack.unbound").details["because"]
