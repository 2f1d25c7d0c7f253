"""A computer's owner lets its sandboxes reach an address that one of them was refused."""

from agents.models import Daemon
from crewroom import protocol
from crewroom.actions import audit, events
from crewroom.actions.writing import acting
from runs.models import Run
from workspace.errors import Forbidden, Invalid
from workspace.models import Audited
from workspace.principal import Principal


def allow_host(*, by: Principal, run: Run, address: str) -> None:
    with acting(by):
        daemon = _own(by, Daemon.objects.filter(runtimes=run.runtime_id).first() if run.runtime_id else None)
        if address not in run.blocked:
            raise Invalid.at("address", "This run wasn't refused that address.")
        _save(daemon, sorted({*daemon.allowed_hosts, address}))
        audit.record(by, Audited.HOST_ALLOWED, daemon.name, daemon.pk, host=None if run.chat_id else address)
        events.run_changed(run)


def disallow_host(*, by: Principal, daemon: Daemon, address: str) -> None:
    with acting(by):
        daemon = _own(by, Daemon.objects.get(pk=daemon.pk))
        if address in daemon.allowed_hosts:  # not named, since it may have come from a private chat
            audit.record(by, Audited.HOST_DISALLOWED, daemon.name, daemon.pk)
        _save(daemon, [allowed for allowed in daemon.allowed_hosts if allowed != address])


def _own(by: Principal, daemon: Daemon | None) -> Daemon:
    if not (daemon and by.is_person and by.signed_in and daemon.owner_id == by.member.pk):
        raise Forbidden("Only the computer's owner can change what its sandboxes reach.")
    return daemon


def _save(daemon: Daemon, addresses: list[str]) -> None:
    Daemon.objects.filter(pk=daemon.pk).update(allowed_hosts=addresses)
    events.tell_daemon(daemon.pk, protocol.Pulse(allowed_hosts=addresses))
    events.daemon_changed(daemon)
