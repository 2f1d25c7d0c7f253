from typing import Self

from django.db import models
from django.utils import timezone

from agents.availability import Availability, judge
from workspace.models import Member, Workspace
from workspace.models.base import Record
from workspace.models.credentials import SingleUse, SingleUseQuerySet
from workspace.principal import Principal


class DaemonQuerySet(models.QuerySet["Daemon"]):
    def paired(self) -> Self:
        return self.exclude(token_digest="")

    def visible_to(self, principal: Principal) -> Self:
        return self.paired().filter(owner=principal.member)


class Daemon(Record):
    """A computer that dials in. Its tools are runtimes."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Member, models.CASCADE, related_name="daemons")
    name = models.CharField(max_length=100)
    machine_digest = models.CharField(max_length=64)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)  # blank once unpaired
    is_local = models.BooleanField(default=False)  # the one that `crewroom up` starts
    protocol = models.PositiveIntegerField(null=True)  # the version that it last spoke
    max_runs = models.PositiveIntegerField(default=20)
    allowed_hosts = models.JSONField(default=list)  # host:port, which its sandboxes may also reach
    connection = models.CharField(max_length=32, blank=True)  # names its open socket
    heard_at = models.DateTimeField(null=True)
    connected_at = models.JSONField(default=list)  # the last few, as Unix times
    announced = models.CharField(max_length=10, choices=Availability, default=Availability.OFFLINE)

    objects = DaemonQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "machine_digest"], name="one_daemon_per_state_folder")]

    @property
    def availability(self) -> Availability:
        return judge(
            connected=bool(self.connection), heard_at=self.heard_at, connected_at=self.connected_at, now=timezone.now()
        )


class PairingCodeQuerySet(SingleUseQuerySet["PairingCode"]):
    pass


class PairingCode(SingleUse):
    member = models.ForeignKey(Member, models.CASCADE, related_name="pairing_codes")
    is_local = models.BooleanField(default=False)

    objects = PairingCodeQuerySet.as_manager()
