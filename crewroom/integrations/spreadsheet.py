"""CSV for spreadsheets, in which no text can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC

from django.db.models import Prefetch

from workspace.models import Issue
from workspace.models.issues import IssueQuerySet

# A spreadsheet that expects another separator begins cells at these too. A list's "- " is left as it is there.
_FORMULA = re.compile(r"\A(?=\s*[-+=@－＋＝＠]|[\t\r])|(?<=[;\t\r\n])(?= {0,20}(?:[+=@－＋＝＠]|-[^\s-]))")
_HEADER = "Key,Title,Status,Priority,Assignee,Creator,Project,Labels,Due,Parent,Blocked by,Created,Updated,Description"


def as_csv(rows: Iterable[Sequence[object]], *, semicolons: bool = False) -> Iterator[str]:
    """A spreadsheet that expects semicolons also expects decimal commas."""
    yield "\ufeff"  # or Excel takes it for a legacy encoding
    for row in rows:
        line = io.StringIO()
        cells = (str(cell).replace(".", ",") if semicolons and type(cell) is float else _harmless(cell) for cell in row)
        csv.writer(line, quoting=csv.QUOTE_ALL, delimiter=";" if semicolons else ",").writerow(cells)
        yield line.getvalue()


def _harmless(cell: object) -> object:
    return cell if type(cell) in (int, float) else _FORMULA.sub("'", str(cell or ""))


def issue_rows(issues: IssueQuerySet) -> Iterator[Sequence[object]]:
    yield _HEADER.split(",")
    keys = Issue.objects.only("key").order_by("pk")
    linked = (Prefetch("parent", keys), Prefetch("blocked_by", keys))
    for issue in (
        issues.defer("origin").prefetch_related("assignee", "creator", "project", "labels", *linked).iterator(500)
    ):
        yield [
            issue.key,
            issue.title,
            issue.get_status_display(),
            issue.get_priority_display(),
            issue.assignee and issue.assignee.name,
            issue.creator.name,
            issue.project and issue.project.name,
            ", ".join(sorted(label.name for label in issue.labels.all())),
            issue.due_date,
            issue.parent and issue.parent.key,
            ", ".join(blocker.key for blocker in issue.blocked_by.all()),
            *(moment.astimezone(UTC).isoformat(timespec="seconds") for moment in (issue.created_at, issue.updated_at)),
            issue.description,
        ]
