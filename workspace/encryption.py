"""Encryption at rest, under a key that is kept outside the database."""

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings

from workspace.errors import Conflict


def encrypt(text: str) -> str:
    return Fernet(settings.ENCRYPTION_KEY).encrypt(text.encode()).decode()


def decrypt(sealed: str) -> str:
    try:
        return Fernet(settings.ENCRYPTION_KEY).decrypt(sealed).decode()
    except InvalidToken:
        raise Conflict(
            "Stored secrets can't be read: the server's encryption key is not the one they were saved with. "
            "Put the former encryption.key back in the data folder."
        ) from None
