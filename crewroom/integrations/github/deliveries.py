"""A webhook's delivery, read only for what it concerns. What is true is then asked of GitHub itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import gidgethub
from gidgethub import sansio

from crewroom.integrations.github import replies
from workspace.errors import Invalid, Unauthenticated

EVENTS = ("pull_request", "pull_request_review", "pull_request_review_comment", "check_run", "status")
_SIGNATURE = "X-Hub-Signature-256"


@dataclass(frozen=True)
class Concern:
    branch: str = ""
    commit: str = ""


class _Pull(replies.Reply):
    head: replies.Head


class _Run(replies.Reply):
    head_sha: replies.Word


class _Payload(replies.Reply):
    pull_request: _Pull | None = None
    check_run: _Run | None = None
    sha: replies.Word = ""


def concern_of(headers: Mapping[str, str], body: bytes, *, secret: str, github_id: int) -> Concern:
    """Raises unless it is signed."""
    signature = headers.get(_SIGNATURE, "")
    if not (signature.startswith("sha256=") and signature.isascii()):  # gidgethub would settle for SHA-1
        raise Unauthenticated(f"Send {_SIGNATURE}. On GitHub, give the webhook its secret.")
    try:
        event = sansio.Event.from_http(headers, body, secret=secret)
        payload = _Payload.model_validate(event.data if event.event in EVENTS else {})
    except gidgethub.ValidationFailure:
        raise Unauthenticated("The signature doesn't match. Make a new secret under Settings, GitHub.") from None
    except (gidgethub.BadRequest, LookupError, ValueError, RecursionError):
        raise Invalid("Send one of GitHub's events as JSON, with X-GitHub-Event and X-GitHub-Delivery.") from None
    if pull := payload.pull_request:
        return Concern(branch=pull.head.ref) if pull.head.is_of(github_id) else Concern()
    return Concern(commit=payload.check_run.head_sha if payload.check_run else payload.sha)
