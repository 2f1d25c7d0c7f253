"""Parents and blockers. One whose other end isn't here yet waits for a later file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db import connection

from crewroom.actions.imports.target import Target
from crewroom.integrations.records import LinkRecord
from crewroom.integrations.staging import Staged
from workspace.models import ImportedLink, Issue
from workspace.models.issues import Blocking
from workspace.relations import closes_a_circle


@dataclass(frozen=True)
class End:
    pk: int
    uid: UUID
    parent: int | None


@dataclass(frozen=True)
class Link:
    staged: Staged[LinkRecord]
    issue: End | None
    target: End | None


def judge_links(target: Target, batch: list[Staged[LinkRecord]]) -> list[Link]:
    """Those still to be made. One that an earlier import made is left as people have since left it."""
    records = [staged.record for staged in batch]
    names = {name for record in records for name in (record.issue, record.target)}
    ends = {}
    for column in ("external_id", "uid"):
        for name, *end in target.issues.filter(**{f"{column}__among": names}).values_list(
            column, "pk", "uid", "parent"
        ):
            ends[name] = End(*end)
    earlier = ImportedLink.objects.filter(
        workspace=target.workspace, made=True, issue__among={record.issue for record in records}
    )
    made = set(earlier.values_list("kind", "issue", "target"))
    blockings = set(
        Blocking.objects.filter(from_issue__among={end.pk for end in ends.values()}).values_list(
            "from_issue", "to_issue"
        )
    )
    due = []
    for staged, record in zip(batch, records, strict=True):
        issue, other = ends.get(record.issue), ends.get(record.target)
        if (record.kind, record.issue, record.target) in made:
            continue
        if issue and record.kind == "parent":
            is_in_place = issue.parent is not None and (
                target.is_our_own_file or (other is not None and issue.parent == other.pk)
            )
        else:
            is_in_place = bool(issue and other and (issue.pk, other.pk) in blockings)
        if not is_in_place:
            due.append(Link(staged, issue, other))
            target.changed.update([issue.uid] if issue and other else [])
    return due


def write_links(target: Target, batch: list[Staged[LinkRecord]]) -> None:
    by_kind = defaultdict(list)
    waiting = set()
    for link in judge_links(target, batch):
        record = link.staged.record
        if link.issue and link.target:
            by_kind[record.kind].append((link.issue.pk, link.target.pk, link.staged))
        else:
            waiting.add(link.staged.seq)
            link.staged.note = f"{record.about or 'A linked issue'} isn't here. It will be linked when it is imported."
    for kind, links in by_kind.items():
        _make(kind, links)
    ImportedLink.objects.bulk_create(
        [
            ImportedLink(
                workspace=target.workspace,
                made=staged.seq not in waiting,
                **staged.record.model_dump(exclude={"about"}),
            )
            for staged in batch
        ],
        update_conflicts=True,
        unique_fields=["workspace", "issue", "target", "kind"],
        update_fields=["made"],
    )


def _make(kind: str, links: list[tuple[int, int, Staged[LinkRecord]]]) -> None:
    """A link to an issue that leads nowhere can't close a circle. Most are such, and are made together."""
    targets = {other for _, other, _ in links}
    onward: Iterable[int]
    if kind == "parent":
        onward = Issue.objects.filter(pk__among=targets).exclude(parent=None).values_list("pk", flat=True)
    else:
        onward = Blocking.objects.filter(from_issue__among=targets).values_list("from_issue", flat=True)
    leads_on = {*onward, *(issue for issue, _, _ in links)}
    _save(kind, [(issue, other) for issue, other, _ in links if other not in leads_on])
    for issue, other, staged in links:
        if other not in leads_on:
            continue
        if closes_a_circle(kind, issue_id=issue, target_id=other):
            staged.note = (
                f"{staged.record.about or 'A linked issue'} is left out, since the links would go in a circle."
            )
        else:
            _save(kind, [(issue, other)])


def _save(kind: str, pairs: list[tuple[int, int]]) -> None:
    if not pairs:
        return
    if kind == "parent":
        statement = "UPDATE workspace_issue SET parent_id = pair.column2 FROM ({}) AS pair WHERE id = pair.column1"
    else:
        statement = "INSERT INTO workspace_issue_blocked_by (from_issue_id, to_issue_id) {} ON CONFLICT DO NOTHING"
    with connection.cursor() as cursor:
        cursor.execute(statement.format("VALUES " + ",".join(f"({issue:d},{other:d})" for issue, other in pairs)))
