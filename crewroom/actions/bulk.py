"""One change to many issues: to all of them, or to none."""

from dataclasses import dataclass

from django.db import transaction

from crewroom.actions.issue_links import issues_with
from crewroom.actions.issues import SavedIssue, update_issue
from crewroom.actions.writing import acting
from runs.models import Run, TeamRun
from runs.triggers import Outcome
from workspace.errors import Invalid
from workspace.filters import has_open_blocker
from workspace.forms import BulkEdit
from workspace.models import Issue
from workspace.principal import Principal


@dataclass(frozen=True)
class Edited:
    saved: list[SavedIssue]
    starting: int  # new runs
    blocked: int  # those of them that wait for a blocker

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for saved in self.saved for outcome in saved.outcomes]

    @property
    def joining(self) -> int:
        return sum(outcome.joined for outcome in self.outcomes)

    @property
    def still_running(self) -> list[Run]:
        return [run for saved in self.saved for run in saved.still_running]

    @property
    def teams_still_running(self) -> list[TeamRun]:
        return [team_run for saved in self.saved for team_run in saved.teams_still_running]


def edit_issues(*, by: Principal, edit: BulkEdit) -> Edited:
    """A dry run is the real one, rolled back, so what it says is exactly what would happen."""
    if edit.changes.model_fields_set & {"title", "description"}:
        raise Invalid.at("changes", "Change a title or description on its own issue.")
    with acting(by):
        issues = issues_with(by, edit.keys, field="keys")
        saved = [update_issue(by=by, issue=issue, changes=edit.changes) for issue in issues]
        started = [each.issue.pk for each in saved for outcome in each.outcomes if outcome.run and not outcome.joined]
        blocked = Issue.objects.filter(has_open_blocker("pk"), pk__in=started).count()
        transaction.set_rollback(edit.dry_run)
    return Edited(saved, len(started), blocked)
