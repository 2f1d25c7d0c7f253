"""An issue's project, parent, labels and blockers. Each is set inside the caller's transaction."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Model

from crewroom.actions import events
from crewroom.actions.history import record
from crewroom.actions.labels import labels_called
from crewroom.actions.tracker_events import store_event
from runs.models.automations import EventKind
from runs.trust import as_writer
from workspace.errors import Invalid
from workspace.forms import MAX_LINKED, IssueChanges
from workspace.models import HistoryEntry, Issue, Label, Project
from workspace.principal import Principal
from workspace.relations import circle_of, closes_a_circle

Field = HistoryEntry.Field


def project_with(by: Principal, project_id: UUID | None) -> Project | None:
    project = (
        Project.objects.visible_to(by).select_related("lead").filter(pk=project_id).first() if project_id else None
    )
    if project_id and project is None:
        raise Invalid.at("project", "There is no project with this id.")
    if project and project.archived_at:
        raise Invalid.at("project", f"{project.name} is archived. Restore it, or choose another.")
    return project


def issues_with(by: Principal, keys: Collection[str], *, field: str) -> list[Issue]:
    named = Issue.objects.visible_to(by).filter(key__in=keys).only("key", "project", "workspace")
    found = {issue.key: issue for issue in named}
    if missing := [key for key in keys if key not in found]:
        raise Invalid.at(field, f"There is no issue {missing[0]}.")
    return [found[key] for key in dict.fromkeys(keys)]


def parent_for(by: Principal, issue: Issue, key: str | None) -> Issue | None:
    if key is None:
        return None
    [parent] = issues_with(by, [key], field="parent")
    if issue.pk and closes_a_circle("parent", issue_id=issue.pk, target_id=parent.pk):
        circle = circle_of("parent", issue_id=issue.pk, target_id=parent.pk)
        raise Invalid.at("parent", f"{issue.key} can't be part of {key}. That makes a circle: {circle}.")
    events.issue_changed(parent)
    return parent


def change_labels(by: Principal, issue: Issue, changes: IssueChanges) -> bool:
    if not changes.model_fields_set & {"labels", "add_labels", "remove_labels"}:
        return False
    old = set(issue.labels.all())
    named = set(labels_called(by.workspace_id, [*changes.labels, *changes.add_labels], writers=as_writer(by)).values())
    new = named if "labels" in changes.model_fields_set else old | named
    new -= set(Label.objects.visible_to(by).called(*changes.remove_labels))
    if new - old:
        store_event(by, EventKind.LABEL_ADDED, issue, added=new - old)
    return _replace(by, issue, Field.LABELS, old, new)


def change_blockers(by: Principal, issue: Issue, changes: IssueChanges) -> bool:
    if not changes.model_fields_set & {"blocked_by", "add_blockers", "remove_blockers"}:
        return False
    old = set(issue.blocked_by.only("key"))
    named = set(issues_with(by, [*changes.blocked_by, *changes.add_blockers], field="blocked_by"))
    wanted = named if "blocked_by" in changes.model_fields_set else old | named
    new = {blocker for blocker in wanted if blocker.key not in changes.remove_blockers}
    for blocker in new - old:
        if closes_a_circle("blocked_by", issue_id=issue.pk, target_id=blocker.pk):
            circle = circle_of("blocked_by", issue_id=issue.pk, target_id=blocker.pk)
            raise Invalid.at("blocked_by", f"{issue.key} can't wait for {blocker.key}. That makes a circle: {circle}.")
        events.issue_changed(blocker)
    return _replace(by, issue, Field.BLOCKED_BY, old, new)


def _replace[M: Model](by: Principal, issue: Issue, field: str, old: set[M], new: set[M]) -> bool:
    if len(new) > max(MAX_LINKED, len(old)):
        raise Invalid.at(field, f"An issue can have at most {MAX_LINKED}.")
    if new != old:
        getattr(issue, field).remove(*old - new)
        getattr(issue, field).add(*new - old)
        record(by.actor, issue, field, list(old - new), list(new - old))
    return new != old
