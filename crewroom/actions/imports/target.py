"""The workspace that an import writes to, and what the file's ids stand for there."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db.models import Model

from crewroom.actions.attachments import Upload
from crewroom.integrations import workspace_file
from crewroom.integrations.records import Record
from crewroom.integrations.staging import Staged
from workspace.models import Actor, Import, Issue
from workspace.portable import PortableIds
from workspace.principal import Principal


class Skip(Exception):
    """One record can't be written. The message says why."""


class Target:
    def __init__(self, job: Import, source: str) -> None:
        self.by, self.workspace = Principal.of(job.person), job.workspace
        self.is_our_own_file = source == workspace_file.SOURCE
        self.zone_name, self.began_at = job.timezone_name, job.created_at
        self.issues = Issue.objects.filter(workspace=job.workspace_id)
        self.local = PortableIds(job.workspace).local
        self.matched_people: dict[str, str] = {}
        self.unmatched_people = 0
        self.unmatched_names: list[str] = []
        self.changed: set[UUID] = set()  # issues that gained a comment or a link, or whose times move
        self.uploads: dict[UUID, Upload] = {}  # of the batch that is being written
        self._actors: dict[int, Actor] = {}

    def take_changed(self) -> set[UUID]:
        changed, self.changed = self.changed, set()
        return changed

    def find(self, portable: UUID | None) -> Actor | None:
        if portable is None:
            return None
        if (known := self._actors.get(portable.int)) is not None:
            return known
        actors = Actor.objects.select_related("linked_to").filter(workspace=self.workspace)
        for actor in actors.filter(pk=self.local(portable)):
            self._actors[portable.int] = actor.linked_to or actor
        return self._actors.get(portable.int)

    def actor(self, portable: UUID) -> UUID:
        if actor := self.find(portable):
            return actor.id
        raise Skip("It names a person, agent or team that the file lacks.")

    def actor_or_none(self, portable: UUID | None) -> UUID | None:
        return self.actor(portable) if portable else None

    def of_kind(self, kind: Actor.Kind, portable: UUID) -> UUID | None:
        actor = self.find(portable)
        return actor.pk if actor and actor.kind == kind else None

    def mentions(self, portable: Mapping[str, UUID]) -> dict[str, str]:
        return {typed: str(actor.pk) for typed, who in portable.items() if (actor := self.find(who))}

    def issue_ids(self, uids: Iterable[UUID | None]) -> dict[UUID | None, int]:
        return dict(self.issues.filter(uid__among=set(filter(None, uids))).values_list("uid", "pk"))

    def absent[R: Record](self, model: type[Model], batch: list[Staged[R]]) -> dict[UUID, Staged[R]]:
        """Those that have no row yet, by the id that each will have."""
        by_id = {self.local(getattr(staged.record, "id")): staged for staged in batch}  # noqa: B009
        there = set(model._default_manager.filter(pk__among=by_id).values_list("pk", flat=True))
        return {pk: staged for pk, staged in by_id.items() if pk not in there}

    def insert[R: Record, M: Model](
        self, model: type[M], new: Mapping[Any, Staged[R]], build: Callable[[Any, R], M]
    ) -> list[M]:
        return model._default_manager.bulk_create(built(new, build))


def built[R: Record, Row](new: Mapping[Any, Staged[R]], build: Callable[[Any, R], Row]) -> list[Row]:
    rows = []
    for key, staged in new.items():
        try:
            rows.append(build(key, staged.record))
        except Skip as skip:
            staged.skip(str(skip))
    return rows


def need[K, V](known: Mapping[K, V], key: K, what: str) -> V:
    if key not in known:
        raise Skip(f"Its {what} isn't in the file, or was skipped.")
    return known[key]
