from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count

from workspace.models import Issue, Project, Status


@dataclass
class Progress:
    """Cancelled issues don't count."""

    total: int = 0
    done: int = 0

    def add(self, status: str, count: int = 1) -> None:
        self.total += count * (status != Status.CANCELLED)
        self.done += count * (status == Status.DONE)

    @property
    def percent(self) -> int:
        return 100 * self.done // max(self.total, 1)


def progress_of(projects: Iterable[Project]) -> dict[UUID, Progress]:
    progress = {project.pk: Progress() for project in projects}
    counts = (
        Issue.objects.filter(project__in=progress)
        .values_list("project", "workspace", "status")
        .annotate(count=Count("*"))
    )
    for project_id, _, status, count in counts:
        progress[project_id].add(status, count)
    return progress
