"""A branch as its reader may act on it."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet

from crewroom.actions.pull_requests import may_open
from crewroom.actions.pushes import daemon_to_push_with, pull_request_of
from crewroom.web.pull_cards import PullCard
from runs.models import Branch, GitHubLink, PullRequest, Push, Revision
from runs.models.pull_requests import UNSETTLED, PullState
from workspace.precompiled import precompiled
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

    @cached_property
    def pull(self) -> PullRequest | None:
        return next(iter(_pulls_of(self.branch.pk)), None)

    @property
    def pull_card(self) -> PullCard | None:
        return PullCard(self.by, self.branch, self.pull) if self.pull else None

    @property
    def may_open(self) -> bool:
        is_wanted = self._state == PullState.NONE and self.revision.pk == self.branch.tip_id
        return is_wanted and self._is_connected and may_open(self.by, self.revision)

    @property
    def form_elsewhere(self) -> str:
        """The host's own form: with no connection, or for a second pull request, which Crewroom never opens."""
        has_more = self.pull and self.pull.head != self.branch.pushed and self._state not in UNSETTLED
        is_wanted = not self._is_connected if self._state == PullState.NONE else has_more
        return pull_request_of(self.branch) if is_wanted else ""

    @property
    def _state(self) -> str:
        return self.pull.state if self.pull else PullState.NONE

    @cached_property
    def _is_connected(self) -> bool:
        return bool(_links_of(self.branch.repository_id))


@precompiled
def _pulls_of(branch_id: UUID) -> QuerySet[PullRequest]:
    return PullRequest.objects.filter(branch=branch_id).defer("replies")


@precompiled
def _links_of(repository_id: UUID) -> QuerySet[GitHubLink, UUID]:
    return GitHubLink.objects.filter(repository=repository_id).values_list("pk", flat=True)
