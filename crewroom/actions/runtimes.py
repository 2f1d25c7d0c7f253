"""What a person does with their computers: pair, share, install an adapter, unpair."""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any

from django.utils import timezone

from agents.availability import Availability
from agents.models import Daemon, PairingCode, Runtime
from agents.permissions import write_runtime_permissions
from crewroom import protocol
from crewroom.actions import audit, events
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.writing import acting, require_person
from crewroom.observing.context import note_who, now_doing
from runs.models import Run
from runs.models.runs import RunQuerySet
from runs.states import RunStatus
from workspace.errors import Conflict, Forbidden, Unauthenticated
from workspace.inputs import Filled, Input, OneLine, Storable, parse
from workspace.models import Audited
from workspace.principal import Principal
from workspace.scopes import Scope
from workspace.tokens import TokenKind, digest, new_token

PAIRING_CODE_LIFE = timedelta(minutes=15)
_UNMISTAKABLE = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # it may be read off a phone and typed
_BAD_CODE = "This pairing code is wrong, used or more than 15 minutes old. Get a new one from the Runtimes page."


class _Computer(Input):
    name: Annotated[str, OneLine, Storable, Filled]


@dataclass(frozen=True)
class PairedDaemon:
    daemon: Daemon
    token: str


def make_pairing_code(*, by: Principal, is_local: bool = False) -> str:
    require_person(by, "pair a computer")
    by.require(Scope.PAIR)
    groups = ["".join(secrets.choice(_UNMISTAKABLE) for _ in range(4)) for _ in range(3)]
    with acting(by):
        PairingCode.objects.create(
            member=by.member,
            digest=digest("".join(groups)),
            expires_at=timezone.now() + PAIRING_CODE_LIFE,
            is_local=is_local,
        )
    return "-".join(groups)


def pair_with_code(request: protocol.PairRequest) -> PairedDaemon:
    code = PairingCode.objects.opened_by(re.sub(r"[\s-]", "", request.code).upper()).first()
    if code is None:
        raise Unauthenticated(_BAD_CODE)
    by = Principal.of(code.member)
    with acting(by):
        if not code.delete()[0]:
            raise Unauthenticated(_BAD_CODE)
        note_who(by.workspace_id, by.actor.pk)
        now_doing().by_pairing_code = True
        return pair_daemon(by=by, request=request, is_local=code.is_local)


def pair_daemon(*, by: Principal, request: protocol.PairRequest, is_local: bool = False) -> PairedDaemon:
    """The same person and state folder get the same daemon, and so the same runtimes, with a new token.

    One that shows its present token keeps that, and its socket: the request may be one that it has given up on.
    """
    require_person(by, "pair a computer")
    name = parse(_Computer, {"name": request.name}).name
    with acting(by):
        same: dict[str, Any] = {"workspace_id": by.workspace_id, "owner": by.member}
        same["machine_digest"] = digest(request.machine_key)
        kept = Daemon.objects.filter(**same, token_digest=digest(request.held)).first() if request.held else None
        token = request.held if kept else new_token(TokenKind.DAEMON)
        daemon, _ = Daemon.objects.update_or_create(
            **same,
            defaults={
                "name": name,
                "token_digest": digest(token),
                "is_local": is_local,
                "connection": kept.connection if kept else "",
                "protocol": request.protocol,
            },
        )
        audit.record(by, Audited.PAIRED, name, daemon.pk)
        _rights_changed(daemon)
    return PairedDaemon(daemon, token)


def unpair_daemon(*, by: Principal, daemon: Daemon) -> None:
    with acting(by):
        _require_owner(by, daemon, "unpair it")
        audit.record(by, Audited.UNPAIRED, daemon.name, daemon.pk)
        disconnect_for_good(daemon, f"{by.actor.name} unpaired {daemon.name} while it ran.")


def disconnect_for_good(daemon: Daemon, reason: str) -> None:
    _take_off_the_computer(Run.objects.filter(runtime__daemon=daemon), reason)
    daemon.pushes.filter(ended_at=None).update(ended_at=timezone.now(), problem=f"{daemon.name} was unpaired.")
    daemon.runtimes.update(is_default=False)
    daemon.token_digest = daemon.connection = ""
    daemon.announced = Availability.OFFLINE
    daemon.save(update_fields=["token_digest", "connection", "announced"])
    _rights_changed(daemon)


def share_runtime(*, by: Principal, runtime: Runtime, shared: bool) -> None:
    with acting(by):
        daemon = _require_owner(by, runtime.daemon, "share its runtimes")
        if Runtime.objects.filter(pk=runtime.pk).exclude(shared=shared).exists():
            audit.record(by, Audited.SHARED if shared else Audited.UNSHARED, runtime.name, runtime.pk)
        runtime.shared = shared
        runtime.save(update_fields=["shared"])
        write_runtime_permissions(runtime)
        if not shared:
            runtime.is_default = False
            runtime.save(update_fields=["is_default"])
            others = Run.objects.filter(runtime=runtime).exclude(agent__owner=by.member)
            _take_off_the_computer(others, f"{by.actor.name} stopped sharing {runtime.name}.")
        events.announce(by.workspace_id, "runtimes")
        events.daemon_changed(daemon)
        events.wake(runtime)


def install_adapter(*, by: Principal, runtime: Runtime) -> None:
    with acting(by):
        daemon = _require_owner(by, runtime.daemon, "install anything on it")
        if daemon.availability == Availability.OFFLINE:
            raise Conflict(f"{daemon.name} is offline. Start `crewroom daemon` there, then try again.")
        events.tell_daemon(daemon.pk, protocol.InstallAdapter(tool=runtime.tool))


def _take_off_the_computer(runs: RunQuerySet, reason: str) -> None:
    """Those that were queued again go on waiting, but a late start can no longer take them back."""
    runs.filter(status=RunStatus.QUEUED).update(lease_expires_at=None)
    cancel_runs(runs.exclude(status=RunStatus.QUEUED), reason)


def _require_owner(by: Principal, daemon: Daemon | None, to: str) -> Daemon:
    if daemon is None or not by.is_person or daemon.owner_id != by.member.pk:
        raise Forbidden(f"Only the computer's owner can {to}.")
    return daemon


def _rights_changed(daemon: Daemon) -> None:
    for runtime in daemon.runtimes.all():
        write_runtime_permissions(runtime)
    events.recheck_daemon_sockets(daemon.pk)
    events.daemon_changed(daemon)
