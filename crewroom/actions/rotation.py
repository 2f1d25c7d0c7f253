"""Moving every stored secret to a new encryption key, while the server runs."""

from collections.abc import Iterator
from uuid import UUID

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet
from django.conf import settings
from django.db import transaction

from agents.models import AgentVersion, Provider, ToolSettings
from crewroom import data_folder
from crewroom.actions import audit
from crewroom.actions.writing import writing
from runs.models import Automation, GitHubLink, SlackApp
from workspace.encryption import SEALED_IN_SECOND_FACTORS, current_keys, decrypt, encrypt
from workspace.errors import Conflict
from workspace.models import Audited, KeyProof, User, Webhook, Workspace


def rotate_encryption_key() -> int:
    """Returns how many sets of secrets it moved. If it is cut off, both keys stay, and it can be run again."""
    if settings.ENCRYPTION_KEY:
        if len(current_keys()) < 2:
            raise Conflict(
                "The key comes from CREWROOM_ENCRYPTION_KEY. Set that to NEW,OLD for the server and this command, "
                "run it again, and then remove OLD."
            )
        return _encrypt_again()
    new = Fernet.generate_key().decode()
    data_folder.replace_keys(settings.ENCRYPTION_KEY_FILE, [new, *current_keys()])
    moved = _encrypt_again()
    data_folder.replace_keys(settings.ENCRYPTION_KEY_FILE, [new])
    return moved


def _encrypt_again() -> int:
    moved = _encrypt_second_factors_again()
    for workspace_id in list(Workspace.objects.values_list("pk", flat=True)):
        with writing(workspace_id):  # so that no secret is being saved under the former key
            for row in _with_secrets(workspace_id):
                row.sealed_secrets = encrypt(decrypt(row.sealed_secrets))
                row.save(update_fields=["sealed_secrets"])
                moved += 1
            audit.record_of_server(workspace_id, Audited.KEY_ROTATED)
    KeyProof.objects.update(sealed_secrets=encrypt(""))  # last, so that no process starts without the former key before
    return moved


@transaction.atomic
def _encrypt_second_factors_again() -> int:
    """They belong to accounts, so those are what is locked."""
    list(User.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    rows = list(Authenticator.objects.all())
    for row in rows:
        row.data |= {name: encrypt(decrypt(row.data[name])) for name in row.data.keys() & SEALED_IN_SECOND_FACTORS}
        row.save(update_fields=["data"])
    return len({row.user_id for row in rows})


def _with_secrets(
    workspace_id: UUID,
) -> Iterator[AgentVersion | Provider | ToolSettings | Automation | Webhook | SlackApp | GitHubLink]:
    yield from GitHubLink.objects.filter(repository__project__workspace=workspace_id)
    yield from SlackApp.objects.filter(agent__workspace=workspace_id)
    yield from AgentVersion.objects.filter(agent__workspace=workspace_id).exclude(sealed_secrets="")
    yield from Provider.objects.filter(runtime__workspace=workspace_id).exclude(sealed_secrets="")
    yield from ToolSettings.objects.filter(workspace=workspace_id).exclude(sealed_secrets="")
    yield from Automation.objects.filter(workspace=workspace_id).exclude(sealed_secrets="")
    yield from Webhook.objects.filter(workspace=workspace_id)
