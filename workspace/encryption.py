"""Encryption at rest, under keys that are kept outside the database. The first encrypts, and any decrypts."""

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from workspace.errors import Conflict

SEALED_IN_SECOND_FACTORS = {"secret", "seed"}  # names in allauth's JSON. Other tables have a column, `sealed_secrets`.


def current_keys() -> list[str]:
    """The file is read each time, so that a running server follows a rotation."""
    return (settings.ENCRYPTION_KEY or settings.ENCRYPTION_KEY_FILE.read_text()).replace(",", " ").split()


def encrypt(text: str) -> str:
    return Fernet(current_keys()[0]).encrypt(text.encode()).decode()


def decrypt(sealed: str) -> str:
    try:
        return MultiFernet(map(Fernet, current_keys())).decrypt(sealed).decode()
    except InvalidToken:
        raise Conflict(
            "Stored secrets can't be read: the server's encryption key is not the one they were saved with. "
            "Put the former encryption.key or CREWROOM_ENCRYPTION_KEY back. If it is lost, erase them on the server "
            "with: crewroom admin erase-lost-secrets"
        ) from None


def opens(sealed: str) -> bool:
    try:
        decrypt(sealed)
    except Conflict:
        return False
    return True
