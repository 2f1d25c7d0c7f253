import zlib
from collections.abc import Iterator
from typing import Self

from django.db import models

from agents.models import Agent, Daemon
from runs.models.runs import PROMPTS, Run
from runs.states import ENDED
from workspace.models import Actor, Comment, Issue, Repository
from workspace.models.base import Record
from workspace.models.files import File
from workspace.models.issues import OPEN
from workspace.principal import Principal

MAX_PATCH_BYTES = 20 * 2**20


class BranchQuerySet(models.QuerySet["Branch"]):
    def visible_to(self, principal: Principal) -> Self:
        """Like an answer, the work is for every reader of the issue."""
        return self.filter(issue__workspace=principal.workspace_id)

    def worked_on(self) -> Self:
        return self.exclude(tip=None).select_related("repository", "tip", "issue").order_by("created_at")

    def for_review_by(self, principal: Principal) -> Self:
        """Finished work of the agents that the person may run, and so may send a review to."""
        runnable = Agent.objects.runnable_by(principal.member).values("pk")
        return self.visible_to(principal).filter(
            models.Q(tip__run__team_run=None) | models.Q(tip__run__team_run__ended_at__isnull=False),
            awaits_review=True,
            issue__status__in=OPEN,
            repository__removed_at=None,
            tip__run__status__in=ENDED,
            tip__run__agent__in=runnable,
        )


class Branch(Record):
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="branches")
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="branches")
    name = models.CharField(max_length=100)
    folder = models.CharField(max_length=70)  # of its worktree
    tip = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    pushed = models.CharField(max_length=40, blank=True)  # the last commit that Crewroom pushed
    awaits_review = models.BooleanField(default=False)  # its tip has been neither pushed nor reviewed

    objects = BranchQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issue", "repository"], name="one_branch_per_repository")]
        indexes = [models.Index(fields=["issue"], condition=models.Q(awaits_review=True), name="branches_to_review")]

    @property
    def why_out_of_reach(self) -> str:
        """Of the issue's runs, which work in the repositories that its project has now."""
        repository, so = self.repository, "No agent can work on this branch until"
        if repository.removed_at:
            return f"{repository.name} was removed from its project. {so} an admin adds it again."
        if repository.project_id != self.issue.project_id:
            return f"{self.issue.key} has left the project {repository.project.name}. {so} it is moved back."
        return ""

    @property
    def last_run(self) -> Run:
        """That changed it."""
        return Run.objects.select_related("agent__actor").defer(*PROMPTS).get(revisions=self.tip_id)


class RevisionQuerySet(models.QuerySet["Revision"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(run__workspace=principal.workspace_id).select_related("branch__issue", "branch__repository")


class Revision(Record):
    """A branch as one run left it."""

    branch = models.ForeignKey(Branch, models.CASCADE, related_name="revisions")
    run = models.ForeignKey(Run, models.CASCADE, related_name="revisions")
    head = models.CharField(max_length=40)
    base = models.CharField(max_length=40)  # where the branch's own work begins
    # Counts of "files", and of lines "added" and "removed": by this run, and since `base`.
    change = models.JSONField()
    total = models.JSONField()
    conflicts = models.JSONField(default=list)  # files with git's markers left in

    objects = RevisionQuerySet.as_manager()

    def content(self, of: str) -> Iterator[bytes]:
        for pk in self.pieces.filter(of=of).order_by("number").values_list("pk", flat=True):
            yield Piece.objects.get(pk=pk).read()

    def patch(self, *, only_this_run: bool) -> bytes:
        """Empty if nothing differs, or if it is too large to keep."""
        try:
            return zlib.decompressobj().decompress(
                b"".join(self.content("change" if only_this_run else "total")), MAX_PATCH_BYTES
            )
        except zlib.error:
            return b""


class Piece(File):
    """Part of a revision's git bundle, or of one of its two compressed patches."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="pieces")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="pieces")  # null until all are here
    of = models.CharField(max_length=6)
    number = models.PositiveIntegerField()


class LineCommentQuerySet(models.QuerySet["LineComment"]):
    def drafts_of(self, principal: Principal) -> Self:
        return self.filter(author=principal.actor, sent_in=None)

    def visible_to(self, principal: Principal) -> Self:
        is_shown = models.Q(author=principal.actor) | models.Q(sent_in__isnull=False)
        return self.filter(is_shown, author__workspace=principal.workspace_id)


class LineComment(Record):
    """Its author's draft, until it is sent with their others as one comment."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="line_comments")
    only_this_run = models.BooleanField()  # which of the revision's two diffs it was written on
    author = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    path = models.TextField()
    side = models.CharField(max_length=3)  # old or new
    line = models.PositiveIntegerField()
    quote = models.TextField(blank=True)
    body = models.TextField()
    sent_in = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="line_comments")

    objects = LineCommentQuerySet.as_manager()


class Push(Record):
    """An order to a daemon, which stands until it answers or the right to it is lost."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="pushes")
    address = models.CharField(max_length=1000)  # as it was when the push was asked for
    daemon = models.ForeignKey(Daemon, models.CASCADE, related_name="pushes")
    by = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")  # that asked for it, if an agent did
    ended_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
