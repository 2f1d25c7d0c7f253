"""Tokens and links are random, shown once, and stored only as a hash."""

import hashlib
import secrets
from enum import StrEnum


class TokenKind(StrEnum):
    """The prefix says where to look a token up, and lets secret scanners spot one."""

    PERSON = "crp_"
    RUN = "crr_"
    DAEMON = "crd_"
    LINK = "crl_"


def new_token(kind: TokenKind) -> str:
    return kind + secrets.token_urlsafe(32)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
