"""A branch as its reader may act on it."""

from dataclasses import dataclass
from functools import cached_property

from crewroom.actions.pushes import daemon_to_push_with, pull_request_of
from runs.models import Branch, Push, Revision
from workspace.principal import Principal


@dataclass
class BranchCard:
    by: Principal
    branch: Branch
    revision: Revision  # the one that Push would push

    @cached_property
    def last_push(self) -> Push | None:
        pushes = Push.objects.filter(revision__branch=self.branch).select_related("daemon", "by")
        return pushes.order_by("created_at").last()

    @property
    def is_pushing(self) -> bool:
        return bool(self.last_push and not self.last_push.ended_at)

    @property
    def is_pushed(self) -> bool:
        return self.branch.pushed == self.revision.head

    @cached_property
    def may_push(self) -> bool:
        is_wanted = not (self.is_pushed or self.is_pushing or self.branch.repository.removed_at)
        return is_wanted and self.revision.pk == self.branch.tip_id and bool(daemon_to_push_with(self.by, self.branch))

    @property
    def pull_request(self) -> str:
        return pull_request_of(self.branch)
