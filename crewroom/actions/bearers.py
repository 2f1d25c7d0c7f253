"""Who a bearer token stands for."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Daemon
from crewroom.observing.context import note_who
from runs.models import Run
from runs.models.runs import PROMPTS
from runs.principal import RunPrincipal
from runs.reasons import in_utc
from workspace.errors import TokenExpired, Unauthenticated
from workspace.models import ApiToken
from workspace.precompiled import prepared
from workspace.principal import Principal
from workspace.tokens import TokenKind, digest

LAST_USE_PRECISION = timedelta(minutes=10)  # so that reading is rarely a write


def bearer_in(authorization: str) -> str:
    scheme, _, token = authorization.strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def authenticate(token: str) -> Principal:
    if not token:
        raise Unauthenticated("Send a token, as the header `Authorization: Bearer TOKEN`.")
    return _run_behind(token) if token.startswith(TokenKind.RUN) else _person_behind(token)


def _run_behind(token: str) -> Principal:
    run = next(iter(_leased_runs(digest(token))), None)
    if run is None:
        raise Unauthenticated("This token's run has ended.")
    note_who(run.workspace_id, run.agent_id, run=run.pk)
    return RunPrincipal.at_work(run)


@prepared
def _leased_runs(hashed: str) -> QuerySet[Run]:
    for_its_tools = ("agent__accepted", "version", "runtime", "team_run", "turn")
    runs = Run.objects.leased().select_related("agent__actor", "person__user", "person__actor", *for_its_tools)
    return runs.defer(*PROMPTS, "team_run__stored_plan").filter(token_digest=hashed)


def _person_behind(token: str) -> Principal:
    record = next(iter(_api_tokens(digest(token))), None)
    if record is None:
        raise Unauthenticated("This token is wrong or was revoked. Make one under Settings, API tokens.")
    if record.expires_at and record.has_expired:
        raise TokenExpired(
            f"This token expired on {in_utc(record.expires_at)}. Make another under Settings, API tokens."
        )
    now = timezone.now()
    if record.last_used_at is None or now - record.last_used_at > LAST_USE_PRECISION:
        ApiToken.objects.filter(pk=record.pk).update(last_used_at=now)
    note_who(record.member.workspace_id, record.member_id, token_name=record.name)
    return Principal(record.member.actor, record.member, scopes=record.scopes, expires_at=record.expires_at)


@prepared
def _api_tokens(hashed: str) -> QuerySet[ApiToken]:
    tokens = ApiToken.objects.filter(digest=hashed, member__removed_at=None)
    return tokens.select_related("member__actor", "member__user")


def daemon_behind(token: str) -> Daemon:
    if daemon := Daemon.objects.filter(token_digest=digest(token)).first():
        note_who(daemon.workspace_id, daemon.owner_id)
        return daemon
    raise Unauthenticated("This route takes the token of a paired daemon.")
