"""Which transcripts are past a workspace's period."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Count, Min, Q
from django.utils import timezone
from pydantic import BeforeValidator

from runs.models import Run, TeamRun
from runs.models.runs import RunQuerySet
from runs.models.teams import TeamRunQuerySet
from workspace.inputs import Input

MOST_DAYS = 3650


def _as_days(given: Any) -> int | None:
    """Nothing is guessed, since a wrong number erases for good: true isn't 1, and 0 is neither "now" nor "never"."""
    text = "" if given is None else str(given).strip()
    if not text:
        return None
    if not (text.isascii() and text.isdecimal() and len(text) < 6 and 1 <= int(text) <= MOST_DAYS):
        raise ValueError(f"Give a whole number of days from 1 to {MOST_DAYS}, or nothing to keep them for ever.")
    return int(text)


Days = Annotated[int | None, BeforeValidator(_as_days)]


class Retention(Input):
    transcript_days: Days


@dataclass(frozen=True)
class Preview:
    """What a period would erase now."""

    ended_before: datetime | None = None
    runs: int = 0
    team_runs: int = 0
    oldest: datetime | None = None


def runs_past(workspace_id: UUID, cutoff: datetime) -> RunQuerySet:
    """Only a run that has ended has a `finished_at`. A team's are needed until the whole of its run has ended."""
    is_over = Q(team_run=None) | Q(team_run__ended_at__lt=cutoff)
    return Run.objects.filter(is_over, workspace=workspace_id, has_transcript=True, finished_at__lt=cutoff)


def team_runs_past(workspace_id: UUID, cutoff: datetime) -> TeamRunQuerySet:
    return TeamRun.objects.filter(workspace=workspace_id, has_transcript=True, ended_at__lt=cutoff)


def preview(workspace_id: UUID, days: int | None) -> Preview:
    if days is None:
        return Preview()
    cutoff = timezone.now() - timedelta(days=days)
    runs = runs_past(workspace_id, cutoff).aggregate(runs=Count("*"), oldest=Min("finished_at"))
    return Preview(cutoff, team_runs=team_runs_past(workspace_id, cutoff).count(), **runs)


def why_erased(erased_at: datetime | None) -> str:
    if erased_at is None:
        return ""
    return f"Its transcript was erased on {erased_at:%Y-%m-%d}, since it was older than the workspace keeps them."
