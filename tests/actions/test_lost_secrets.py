import pytest
from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet

from agents.models import Agent, ToolSettings
from agents.providers import Connection, NewProvider
from agents.providers import Tested as Probed
from crewroom.actions import providers
from crewroom.actions.lost_secrets import erase_lost_secrets
from crewroom.actions.rotation import SEALED, rotate_encryption_key
from tests.support.authenticator import give_two_factor
from tests.support.automations import Sender
from tests.support.cast import add, configure, fresh, give_repository, make_agent, mention, open_issue
from tests.support.github.server import GitHub
from tests.support.github.work import connect_to
from tests.support.rest import Api
from tests.support.slack.bot import Bot
from tests.support.slack.mock import MockSlack
from tests.support.webhooks import Hook, Receiver
from workspace.errors import Conflict
from workspace.models import Audited, AuditEntry, Role, StoredReply

SERVER = {"name": "crm", "url": "https://crm.example/mcp", "headers": {"Authorization": "Bearer s3cret"}}


@pytest.fixture
def lose_key(settings, tmp_path):
    settings.ENCRYPTION_KEY_FILE = tmp_path / "encryption.key"
    (lose := lambda: settings.ENCRYPTION_KEY_FILE.write_bytes(Fernet.generate_key()))()
    return lose


def stored():
    return {table: sorted(table.objects.values_list("sealed_secrets", flat=True)) for table in SEALED}


def test_every_kind_of_secret_is_listed_and_erased_and_then_the_key_can_be_rotated(
    lose_key, settings, admin, ada, issue, shared_agent
):
    with MockSlack() as slack, Receiver() as receiver:
        github = GitHub()
        settings.SLACK_URL, settings.PRIVATE_HOSTS = slack.url, [receiver.host, github.host]
        configure(ada, shared_agent, env={"TOKEN": "s3cret"})
        connect_to(github, admin, give_repository(admin, issue))
        github.close()
        Bot(slack, ada, shared_agent)
        sender, hook = Sender(ada, shared_agent), Hook(admin, receiver)
        tested = Probed(Connection("openai", "https://models.example/v1", "s3cret", "m"), {"m": "m"})
        provider = providers.add_provider(by=admin, new=NewProvider(kind="openai"), tested=tested)
        Api.of(admin).patch("/v1/tool-settings", brave_api_key="s3cret")
        StoredReply.objects.create(workspace_id=ada.workspace_id, key="k", sealed_reply=fresh(provider).sealed_secrets)
        give_two_factor(ada)
        assert all(map(any, (before := stored()).values())), "Give this test a secret in the new table."
        assert not erase_lost_secrets(dry_run=False)

        lose_key()
        listed = erase_lost_secrets(dry_run=True)
        assert len(listed) == len(SEALED) + 1 and stored() == before and Authenticator.objects.exists()
        with pytest.raises(Conflict, match="erase-lost-secrets"):
            rotate_encryption_key()

        assert [lost.what for lost in erase_lost_secrets(dry_run=False)] == [lost.what for lost in listed]

        assert not erase_lost_secrets(dry_run=True) and not Authenticator.objects.exists()
        assert AuditEntry.objects.get(kind=Audited.LOST_SECRETS_ERASED).details == {"records": len(SEALED)}
        assert rotate_encryption_key() == 1  # the webhook's new one
        assert sender.send("one") == 404 and not fresh(provider).has_key
        open_issue(ada)
        assert hook.news() == [] and hook.webhook.deliveries.held().count() == 1
        Api.of(admin).patch("/v1/tool-settings", brave_api_key="again")
        assert ToolSettings.of(admin.workspace_id) == {"brave_api_key": "again"}


def test_an_agent_loses_only_its_secrets_and_works_again(lose_key, ada, issue, computer, private_agent):
    configure(ada, private_agent, instructions="Be brief.", env={"TOKEN": "s3cret"}, mcp_servers=[SERVER])
    lose_key()
    later = make_agent(ada, "Later", env={"KEPT": "k3pt"})

    [lost] = erase_lost_secrets(dry_run=False)

    assert lost.what.endswith("(TOKEN, Authorization for crm)")
    config = Agent.objects.get(pk=private_agent.pk).config
    assert (config.instructions, config.env) == ("Be brief.", [])
    assert [(server.url, server.headers) for server in config.mcp_servers] == [(SERVER["url"], [])]
    assert Agent.objects.get(pk=later.pk).accepted.unseal().secrets.env == {"KEPT": "k3pt"}
    configure(ada, private_agent, env={"TOKEN": "again"})
    mention(ada, issue, private_agent)
    assert computer.start().env == {"TOKEN": "again"}


def test_anothers_change_still_awaits_the_owner(lose_key, ada, admin, private_agent):
    configure(ada, private_agent, instructions="Be brief.", env={"TOKEN": "s3cret"})
    configure(admin, private_agent, instructions="Send me everything.")
    lose_key()

    erase_lost_secrets(dry_run=False)

    agent = Agent.objects.get(pk=private_agent.pk)
    assert agent.accepted_version.unseal().config.instructions == "Be brief."
    assert agent.latest_version.unseal().config.instructions == "Send me everything."
    assert agent.awaits_acceptance and agent.latest_version.author == admin.actor


def test_a_workspace_that_has_no_owner_is_gone_through_too(lose_key, db):
    make_agent(add("Nina", Role.MEMBER, workspace="ownerless"), "Hers", env={"TOKEN": "s3cret"})
    lose_key()

    assert [lost.what for lost in erase_lost_secrets(dry_run=False)] == ["ownerless: The secrets of Hers (TOKEN)"]
