from collections.abc import Mapping
from functools import cached_property

from django.db.models import F

from agents.models import Agent
from agents.models.agents import AgentQuerySet
from runs.models import Approval, Run
from runs.states import RunStatus
from workspace.models import Member, Notification, SavedView
from workspace.principal import Principal


class Frame:
    """What the sidebar shows."""

    def __init__(self, by: Principal) -> None:
        self._by = by

    @cached_property
    def workspaces(self) -> list[Mapping[str, object]]:
        memberships = Member.objects.filter(user=self._by.member.user_id, removed_at=None)
        return list(memberships.values(name=F("workspace__name"), slug=F("workspace__slug")).order_by("name"))

    @cached_property
    def unread_count(self) -> int:
        return Notification.objects.visible_to(self._by).unread().count()

    @cached_property
    def views(self) -> list[SavedView]:
        return list(SavedView.objects.visible_to(self._by).order_by("name"))

    @cached_property
    def review_count(self) -> int:
        # Every page asks, and the query with the permissions in it takes several times as long to build.
        any_waits = Run.objects.filter(workspace=self._by.workspace_id, status=RunStatus.WAITING).exists()
        approvals = Approval.objects.for_decision_by(self._by).count() if any_waits else 0
        return approvals + agents_awaiting(self._by).count()


def agents_awaiting(by: Principal) -> AgentQuerySet:
    """The person's own agents that someone else has changed."""
    return Agent.objects.filter(owner=by.member).active().exclude(latest=F("accepted"))
