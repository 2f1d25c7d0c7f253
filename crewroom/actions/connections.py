"""A daemon's socket, from its Hello to its close."""

from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models import Exists, QuerySet
from django.utils import timezone

from agents.availability import FLAPPING_CONNECTIONS
from agents.models import Daemon, Runtime
from agents.models.daemons import DaemonQuerySet
from agents.permissions import write_runtime_permissions
from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.approvals import release_decided
from crewroom.actions.claim import claim_for_daemon, has_work_for
from crewroom.actions.leases import drop_leases_not_held, renew_leases
from crewroom.actions.pushes import pushes_due
from crewroom.actions.writing import writing
from runs.models import Approval, Push, Run
from runs.states import UNDER_WAY, RunStatus
from workspace.errors import Conflict, Unauthenticated
from workspace.precompiled import precompiled_update, prepared
from workspace.tokens import digest

UNPAIRED = "This computer is no longer paired with Crewroom. Get a new pairing command from the Runtimes page."
REPLACED = "Another daemon connected with the same state folder. Give each daemon a --state-dir of its own."


class Overtaken(Exception):
    """The daemon gave up on this socket while its Hello was held up, and has connected again since."""


def connect_daemon(
    token: str, hello: protocol.Hello, opened_at: datetime | None = None
) -> tuple[Daemon, list[protocol.ServerMessage]]:
    paired = Daemon.objects.filter(token_digest=digest(token))
    workspace_id = paired.values_list("workspace", flat=True).first()
    if workspace_id is None:
        raise Unauthenticated(UNPAIRED)
    with writing(workspace_id):
        daemon = paired.first()
        if daemon is None:
            raise Unauthenticated(UNPAIRED)
        opened = (opened_at or timezone.now()).timestamp()
        # A time that is yet to come means only that a clock was set back.
        if any(opened < later <= timezone.now().timestamp() for later in daemon.connected_at):
            raise Overtaken
        daemon.name, daemon.max_runs, daemon.connection = hello.name, hello.max_runs, uuid4().hex
        daemon.heard_at, daemon.protocol = timezone.now(), hello.protocol
        daemon.connected_at = [*daemon.connected_at, opened][-FLAPPING_CONNECTIONS:]
        daemon.announced = daemon.availability
        daemon.save()
        offer_tools(daemon, hello.tools)
        drop_leases_not_held(daemon, hello.leases)
        events.recheck_daemon_sockets(daemon.pk)
        return daemon, [
            protocol.Welcome(allowed_hosts=daemon.allowed_hosts, heartbeat_seconds=settings.HEARTBEAT_SECONDS),
            *renew_leases(daemon, hello.leases),
            *pushes_due(daemon),
        ]


def note_other_version(token: str, version: int) -> None:
    """So that the Runtimes page can say why the computer is offline."""
    daemon = Daemon.objects.filter(token_digest=digest(token)).first()
    if daemon is None:
        raise Unauthenticated(UNPAIRED)
    if Daemon.objects.filter(pk=daemon.pk).exclude(protocol=version).update(protocol=version):
        events.daemon_changed(daemon)


def offer_tools(daemon: Daemon, tools: list[protocol.Tool]) -> None:
    with writing(daemon.workspace_id):
        for tool in tools:
            reported = tool.model_dump()
            runtime, created = Runtime.objects.update_or_create(
                workspace_id=daemon.workspace_id,
                daemon=daemon,
                tool=tool.name,
                defaults={
                    name: reported[name] for name in ("label", "kind", "state", "detail", "confinement", "is_sandboxed")
                }
                | {f"{option}_choices": reported[f"{option}s"] for option in ("model", "effort", "tier")},
            )
            if created:
                write_runtime_permissions(runtime)
        daemon.runtimes.exclude(tool__in=[tool.name for tool in tools]).update(state=Runtime.State.MISSING)
        events.tell_daemon(daemon.pk, protocol.Wake())
        events.daemon_changed(daemon)


def check_connection(daemon: Daemon) -> None:
    """Raises if this socket no longer speaks for the daemon."""
    now = Daemon.objects.values("connection", "token_digest").get(pk=daemon.pk)
    if not now["token_digest"]:
        raise Unauthenticated(UNPAIRED)
    if now["connection"] != daemon.connection:
        raise Conflict(REPLACED)


def take_heartbeat(daemon: Daemon, heartbeat: protocol.Heartbeat) -> list[protocol.ServerMessage]:
    """Renews leases, and repeats whatever a lost push should have said."""
    if not _note_heard(daemon.pk, daemon.connection, timezone.now()):
        check_connection(daemon)
    [(allowed_hosts, has_pushes, has_queued, has_asked)] = _standing_of(daemon.pk)
    orders: list[protocol.ServerMessage] = [protocol.Pulse(allowed_hosts=allowed_hosts)]
    orders += renew_leases(daemon, heartbeat.leases)
    orders += release_decided(daemon) if has_asked else []
    orders += pushes_due(daemon) if has_pushes else []
    if has_queued and has_work_for(daemon):
        orders.append(protocol.Wake())
    return orders


@precompiled_update
def _note_heard(daemon_id: UUID, connection: str, now: datetime) -> tuple[QuerySet[Daemon], dict[str, Any]]:
    return Daemon.objects.filter(pk=daemon_id, connection=connection), {"heard_at": now}


@prepared
def _standing_of(daemon_id: UUID) -> QuerySet[Daemon, Any]:
    pushes = Push.objects.filter(daemon=daemon_id, ended_at=None)
    queued = Run.objects.filter(status=RunStatus.QUEUED, agent__runtime__daemon=daemon_id)
    asked = Approval.objects.filter(closed=False, run__status__in=UNDER_WAY, run__runtime__daemon=daemon_id)
    return Daemon.objects.filter(pk=daemon_id).values_list("allowed_hosts", *map(Exists, (pushes, queued, asked)))


def take_claim(daemon: Daemon, claim: protocol.Claim) -> list[protocol.ServerMessage]:
    """Runs that were waiting for a person go first. One run at a time keeps the lock short and the frame small."""
    decisions = release_decided(daemon)
    assignment = claim_for_daemon(daemon, claim.unreported) if claim.free_slots else None
    if assignment is None:
        return [*decisions, protocol.Assign(assignments=[])]
    return [*decisions, protocol.Assign(assignments=[assignment]), protocol.Wake()]


def disconnect_daemon(daemon: Daemon, *, is_sent_away: bool = False) -> None:
    """A connection that a restarting server closed is no sign that the computer is unstable."""
    connected_at = daemon.connected_at[:-1] if is_sent_away else daemon.connected_at
    if _this_connection(daemon).update(connection="", connected_at=connected_at):
        announce_availability(daemon.pk)


def announce_availability(daemon_id: UUID) -> None:
    daemon = Daemon.objects.get(pk=daemon_id)
    Daemon.objects.filter(pk=daemon_id).update(announced=daemon.availability)
    events.daemon_changed(daemon)


def _this_connection(daemon: Daemon) -> DaemonQuerySet:
    return Daemon.objects.filter(pk=daemon.pk, connection=daemon.connection)
