"""Going on after the encryption key is lost. What holds a secret that no key opens can't be used, changed or moved."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from allauth.mfa.models import Authenticator
from django.db.models import Model, QuerySet

from agents.config import Secrets
from agents.models import Agent, AgentVersion, Provider, ToolSettings
from agents.setup import Setup
from crewroom.actions import audit, two_factor
from crewroom.actions.agent_versions import add_version, follow_versions
from crewroom.actions.github_links import unlink
from crewroom.actions.rotation import SEALED
from crewroom.actions.slack.apps import drop_app
from crewroom.actions.webhooks.states import hold
from crewroom.actions.writing import writing
from runs.models import Automation, GitHubLink, SlackApp
from runs.signatures import new_secret
from workspace.encryption import SEALED_IN_SECOND_FACTORS, encrypt, opens
from workspace.models import Audited, StoredReply, User, Webhook, Workspace
from workspace.models.webhooks import WebhookState
from workspace.principal import Principal


@dataclass(frozen=True)
class Lost:
    what: str
    to_do: str  # once it is erased
    erase: Callable[[], object]


def erase_lost_secrets(*, dry_run: bool) -> list[Lost]:
    found = list(_of_accounts())
    for lost in () if dry_run else found:
        lost.erase()
    for workspace in Workspace.objects.order_by("slug"):
        with writing(workspace.pk):
            found += (its := list(_of_workspace(workspace)))
            if not dry_run:
                _erase(workspace, its)
    return found


def _erase(workspace: Workspace, found: list[Lost]) -> None:
    for lost in found:
        lost.erase()
    if found:
        audit.record_of_server(workspace.pk, Audited.LOST_SECRETS_ERASED, records=len(found))
    replies = StoredReply.objects.filter(workspace=workspace)
    for pk in [pk for pk, sealed in replies.values_list("pk", "sealed_reply").iterator() if not opens(sealed)]:
        replies.filter(pk=pk).delete()


def _of_accounts() -> Iterator[Lost]:
    locked_out = {
        factor.user_id
        for factor in Authenticator.objects.all()
        if not all(opens(factor.data[name]) for name in factor.data.keys() & SEALED_IN_SECOND_FACTORS)
    }
    for user in User.objects.filter(pk__in=locked_out).order_by("email"):
        yield Lost(f"Two-factor sign-in of {user.email}", "Set it up again.", partial(two_factor.reset, user=user))


def _of_workspace(workspace: Workspace) -> Iterator[Lost]:
    by = Principal.of(workspace.members.earliest("created_at"))  # whom a command's audit entries never name

    def lost_among[M: Model](table: type[M]) -> QuerySet[M]:
        rows = table._default_manager.filter(**{SEALED[table]: workspace}).exclude(sealed_secrets="")
        return rows.filter(pk__in=[pk for pk, sealed in rows.values_list("pk", "sealed_secrets") if not opens(sealed)])

    def lost(what: str, to_do: str, erase: Callable[..., object], *given: object) -> Lost:
        return Lost(f"{workspace.slug}: {what}", to_do, partial(erase, *given))

    for agent in Agent.objects.filter(pk__in=lost_among(AgentVersion).values("agent")):
        yield lost(f"The secrets of {agent.name} ({_names_in(agent)})", "Enter them again.", _strip, agent)
    for provider in lost_among(Provider):
        yield lost(f"The key of the model API {provider.runtime.name}", "Enter it again.", _blank, provider)
    for settings in lost_among(ToolSettings):
        yield lost("The tools' keys and addresses", "Enter them again.", _blank, settings)
    for automation in lost_among(Automation):
        yield lost(f"The secret of the automation {automation.name}", "Make a new one.", _blank, automation)
    for webhook in lost_among(Webhook):
        yield lost(f"The secret of the webhook {webhook.name}", "Replace it, and resume.", _pause, webhook)
    for link in lost_among(GitHubLink):
        yield lost(f"The GitHub token of {link.full_name}", "Connect again.", unlink, by, link.repository)
    for app in lost_among(SlackApp):
        yield lost(f"The Slack keys of {app.agent.name}", "Bind it again.", drop_app, by, app, "its keys were lost")


def _names_in(agent: Agent) -> str:
    names = []
    for config in (agent.accepted_version.config, agent.config):
        names += config.env
        names += [f"{name} for {server.name}" for server in config.mcp_servers for name in server.headers + server.env]
    return ", ".join(dict.fromkeys(names)) or "none that it uses"


def _blank(row: Model) -> None:
    type(row)._default_manager.filter(pk=row.pk).update(sealed_secrets="")


def _pause(webhook: Webhook) -> None:
    """Its deliveries are held, since the receiver would refuse a secret that no one has seen."""
    webhook.sealed_secrets, webhook.former_secret_ends_at = encrypt(new_secret()), None
    webhook.state = WebhookState.PAUSED if webhook.state == WebhookState.ON else webhook.state
    webhook.save()
    hold(webhook)


def _strip(agent: Agent) -> None:
    """A change that awaits the owner goes on waiting."""
    accepted, latest = agent.accepted_version, agent.latest_version
    for version in dict.fromkeys([accepted, latest]):
        if version.sealed_secrets and not opens(version.sealed_secrets):
            setup = Setup(version.config, Secrets()).without_secrets()
        else:
            setup = version.unseal()
        changed = [name for name, value in setup.config if value != getattr(agent.latest_version.config, name)]
        author = agent.actor if version == accepted else version.author
        add_version(agent, setup, author=author, changed=changed, accepted=version == accepted)
    follow_versions(agent)
