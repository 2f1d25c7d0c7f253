"""Keeping every process of an installation on the same keys and release."""

from allauth.mfa.models import Authenticator
from django.db import connection
from django.utils.crypto import salted_hmac

from crewroom.actions.belonging import this_installation
from crewroom.actions.rotation import SEALED
from crewroom.backups import schema
from workspace.encryption import encrypt, opens
from workspace.errors import Conflict
from workspace.models import Installation, KeyProof

_OTHER_SECRET_KEY = (
    "CREWROOM_SECRET_KEY is not the key that this database was set up with. Give every process the same one. "
    "To change it, which signs everyone out, run `crewroom migrate --new-keys`."
)
_OTHER_ENCRYPTION_KEY = (
    "CREWROOM_ENCRYPTION_KEY is not the key that this database was set up with, so its secrets can't be read. "
    "Use the former one, which `crewroom up` keeps in encryption.key. If it is lost, run `crewroom migrate --new-keys`."
)


def is_set_up() -> bool:
    return KeyProof._meta.db_table in connection.introspection.table_names() and KeyProof.objects.exists()


def faults_in_shape() -> list[str]:
    if fault := schema.fault_in_database():
        return [fault]
    if not (schema.is_current() and is_set_up()):
        return ["The database isn't set up for this release. Run `crewroom migrate` first."]
    return []


def faults_in_keys() -> list[str]:
    if not is_set_up():
        return []
    proof = KeyProof.objects.get()
    faults = {
        _OTHER_SECRET_KEY: proof.signature != _signature(),
        _OTHER_ENCRYPTION_KEY: not opens(proof.sealed_secrets),
    }
    return [fault for fault, is_so in faults.items() if is_so]


def remember_keys(*, replace: bool) -> list[str]:
    """Returns what stands against them. Data that came from `crewroom up` has no proof yet, but may have secrets."""
    if replace:
        KeyProof(signature=_signature(), sealed_secrets=encrypt("")).save(force_update=is_set_up())
    elif not is_set_up() and has_unreadable_secrets():
        return [_OTHER_ENCRYPTION_KEY]
    KeyProof.objects.get_or_create(pk=1, defaults={"signature": _signature(), "sealed_secrets": encrypt("")})
    return faults_in_keys()


def note_secret_key() -> None:
    """As the one that the servers have, and so that a backup must hold."""
    Installation.objects.update(signature=_signature())


def accept_secret_key() -> None:
    note_secret_key()
    KeyProof.objects.update(signature=_signature())


def require_servers_secret_key() -> None:
    if (ours := this_installation()) and ours.signature not in ("", _signature()):
        raise Conflict(
            "No backup was made: the secret key here is not the one that the server has. "
            "Give this command the server's CREWROOM_SECRET_KEY, or none if the server has none."
        )


def _signature() -> str:
    return salted_hmac("crewroom.key-proof", "", algorithm="sha256").hexdigest()


def has_unreadable_secrets() -> bool:
    """By one of each kind."""
    tables = [table._default_manager for table in SEALED]
    of_apps = Authenticator.objects.filter(type=Authenticator.Type.TOTP).values_list("data", flat=True)[:1]
    sealed = [
        s for rows in tables for s in rows.exclude(sealed_secrets="").values_list("sealed_secrets", flat=True)[:1]
    ]
    return not all(map(opens, sealed + [data["secret"] for data in of_apps]))
