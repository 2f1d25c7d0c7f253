"""Issues, with their labels and projects. A second import changes only what has changed in the other tracker."""

import zlib
from collections.abc import Iterable
from functools import partial
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.utils import timezone

from crewroom.actions.history import record as record_change
from crewroom.actions.imports.target import Target, built
from crewroom.actions.imports.times import correct_issues, is_corrected
from crewroom.actions.issue_runs import call_off_assignment, release_former_assignee, release_former_team
from crewroom.actions.labels import labels_called
from crewroom.actions.repositories import MAX_REPOSITORIES
from crewroom.integrations.records import IssueRecord, LabelRecord, ProjectRecord
from crewroom.integrations.staging import Staged, ToIndex
from workspace.bulk import insert_rows
from workspace.models import HistoryEntry, Issue, Label, Project, Repository, Workspace
from workspace.models.issues import IMPORTED, KEY, Labelling, Subscription
from workspace.models.named import name_key
from workspace.search.index import HEADING, index_new, reindex
from workspace.search.words import heading_words, words_in

_HEADING = itemgetter(*HEADING)
_FOLLOWED = ("title", "description", "status", "priority", "due_date", "assignee", "project")
_COPIED = {
    "external_key",
    "external_id",
    "title",
    "description",
    "status",
    "priority",
    "due_date",
    "created_at",
    "updated_at",
}


def write_labels(target: Target, batch: list[Staged[LabelRecord]]) -> None:
    for label in (staged.record for staged in batch):
        Label.objects.get_or_create(
            workspace=target.workspace, name_key=name_key(label.name), defaults=label.model_dump()
        )


def write_projects(target: Target, batch: list[Staged[ProjectRecord]]) -> None:
    for staged in batch:
        project = staged.record
        fields = project.model_dump(exclude={"name", "lead", "repositories"})
        here = _project(target, project.name, **fields, lead=target.find(project.lead))
        for repository in project.repositories:
            defaults = {"project": here, **repository.model_dump(exclude={"id"})}
            made, is_new = Repository.objects.get_or_create(pk=target.local(repository.id), defaults=defaults)
            if is_new and not made.removed_at and here.repositories.current().count() > MAX_REPOSITORIES:
                Repository.objects.filter(pk=made.pk).update(removed_at=target.began_at)  # which keeps its diffs
                staged.note = f"A project can have at most {MAX_REPOSITORIES} repositories. The rest arrive as removed."


def wanted_key(workspace: Workspace, record: IssueRecord) -> str:
    key = f"{workspace.issue_prefix}-{record.key}" if record.key.isdigit() else record.key
    return key if KEY.fullmatch(key) else ""


def judge_issues(target: Target, batch: list[Staged[IssueRecord]]) -> set[str]:
    """Sets each one's result, and returns the keys that are taken."""
    there = target.issues.filter(uid__among=[staged.record.id for staged in batch])
    seen = {uid: (origin, at) for uid, origin, at in there.values_list("uid", "origin", "created_at")}
    wanted = [wanted_key(target.workspace, staged.record) for staged in batch]
    taken = set(target.issues.filter(key__among=wanted).values_list("key", flat=True))
    for staged, key in zip(batch, wanted, strict=True):
        if staged.record.id not in seen:
            staged.result = "created"
            staged.note = f"The key {key} is taken here, so it gets a new one." if key in taken else ""
        else:
            origin, created_at = seen[staged.record.id]
            # An export is older than what it was made from, so it never overwrites.
            same = target.is_our_own_file or origin.get("digests") == _digests(staged.record)
            staged.result = "unchanged" if same else "updated"
            if is_corrected(target, created_at, staged.record.created_at):
                target.changed.add(staged.record.id)
                staged.note = f"Its times move to the file's, read in {target.zone_name}."
    return taken


def find_words(batch: list[Staged[IssueRecord]]) -> None:
    """An issue without comments is indexed as it is written; the others, once their comments are in."""
    for staged in batch:
        if not staged.has_comments:
            staged.words = words_in(staged.record.description)


def write_issues(target: Target, batch: list[Staged[IssueRecord]]) -> None:
    taken = judge_issues(target, batch)
    correct_issues(target, (staged.record for staged in batch if staged.record.id in target.changed))
    changing = [staged for staged in batch if staged.result != "unchanged"]
    named = {name for staged in changing for name in staged.record.labels}
    labels = labels_called(target.workspace.pk, named, writers=[IMPORTED])
    named = {name for staged in changing if (name := staged.record.project)}
    known = {
        project.name_key: project for project in Project.objects.visible_to(target.by).called(*named).defer("brief")
    }
    projects = {name: known.get(name_key(name)) or _project(target, name) for name in named}
    workspace = Workspace.objects.get(pk=target.workspace.pk)
    new = {staged.record.id: staged for staged in changing if staged.result == "created"}

    def build(uid: UUID, record: IssueRecord) -> dict[str, Any]:
        people = {"assignee_id": target.actor_or_none(record.assignee), "creator_id": target.actor(record.creator)}
        key, on_top = wanted_key(workspace, record), workspace.next_position()
        if not key or key in taken:
            key = workspace.next_key()
            new[uid].note = f"Its key here is {key}, since {record.key} is taken or can't be one."
        taken.add(key)
        origin = record.origin.model_dump(exclude_defaults=True)
        return {
            "workspace_id": workspace.id,
            "uid": uid,
            "key": key,
            "position": on_top if record.position is None else record.position,
            "project_id": projects[record.project].id if record.project else None,
            "revision": 1,
            "mentions": target.mentions(record.mentions),
            "writers": [IMPORTED],
            "origin": origin if target.is_our_own_file else origin | {"digests": _digests(record)},
            **people,
            **{name: getattr(record, name) for name in _COPIED},
        }

    newest = Issue.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    insert_rows(Issue, rows := built(new, build))
    workspace.save(update_fields=["last_issue_number", "issue_count"])
    ids = dict(target.issues.filter(pk__gt=newest).values_list("key", "pk"))
    made = [(ids[row["key"]], new[row["uid"]].record) for row in rows]
    labellings = {(pk, labels[name].id) for pk, record in made for name in record.labels}
    insert_rows(Labelling, [{"issue_id": pk, "label_id": label} for pk, label in labellings])
    insert_rows(
        Subscription, [{"issue_id": pk, "actor_id": who} for pk, record in made for who in _followers(target, record)]
    )
    silent = [(row, staged) for row in rows if not (staged := new[row["uid"]]).has_comments]
    index_new(workspace.id, {ids[row["key"]]: (heading_words(*_HEADING(row)), staged.words) for row, staged in silent})
    updated = [staged.record for staged in changing if staged.result == "updated"]
    if followed := [_follow(target, record, labels, projects) for record in updated]:
        reindex(workspace.id, followed)


def index_issues(target: Target, batch: list[Staged[ToIndex]]) -> None:
    reindex(target.workspace.pk, list(target.issue_ids(staged.record.id for staged in batch).values()))


def _followers(target: Target, record: IssueRecord) -> set[UUID]:
    """From another tracker, its assignee and creator, as if it had been filed here."""
    named: Iterable[UUID | None] = record.subscribers if target.is_our_own_file else (record.assignee, record.creator)
    return {actor.id for who in named if (actor := target.find(who)) and not actor.can_be_run}


def _project(target: Target, name: str, **fields: Any) -> Project:
    defaults = {"name": name, "writers": [IMPORTED], **fields}
    return Project.objects.get_or_create(workspace=target.workspace, name_key=name_key(name), defaults=defaults)[0]


def _digests(record: IssueRecord) -> dict[str, Any]:
    return {name: zlib.crc32(str(getattr(record, name)).encode()) for name in _FOLLOWED} | {
        "labels": sorted(record.labels)
    }


def _follow(target: Target, record: IssueRecord, labels: dict[str, Label], projects: dict[str, Project]) -> int:
    """Repeats here what changed there since the last import. Other fields keep what was done to them here."""
    issue = target.issues.get(uid=record.id)
    tell = partial(record_change, target.by.actor, issue, note=f"Imported from {record.origin.source}.", imported=True)
    before, now = issue.origin.get("digests", {}), _digests(record)
    resolved = {
        "assignee": target.find(record.assignee),
        "project": projects.get(record.project or ""),
    }
    for name in _FOLLOWED:
        old, new = getattr(issue, name), resolved[name] if name in resolved else getattr(record, name)
        if before.get(name) != now[name] and old != new:
            tell(name, old, new)
            setattr(issue, name, new)
            if name == "description":
                issue.revision += 1
            if name == "assignee":
                release_former_assignee(target.by, issue, old)
                release_former_team(target.by, issue, old)
            if name == "status":
                call_off_assignment(target.by, issue)
    has = set(issue.labels.all())
    dropped = has & set(Label.objects.visible_to(target.by).called(*before.get("labels", []))) - {
        labels[name] for name in record.labels
    }
    added = {labels[name] for name in record.labels if name not in before.get("labels", [])} - has
    if dropped or added:
        issue.labels.set(has - dropped | added)
        tell(HistoryEntry.Field.LABELS, list(dropped), list(added))
    issue.origin = record.origin.model_dump(exclude_defaults=True) | {"digests": now}
    issue.writers, issue.updated_at = sorted({*issue.writers, IMPORTED}), timezone.now()
    issue.save()
    return issue.pk
