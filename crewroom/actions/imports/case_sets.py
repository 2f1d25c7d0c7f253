"""An export's saved sets of test cases."""

from uuid import UUID

from django.db.models import Q

from crewroom.actions.imports.target import Skip, Target
from crewroom.integrations.records import CaseSetRecord
from crewroom.integrations.staging import Staged
from runs.bench.cases import MOST_SETS, stored
from runs.models import CaseSet
from workspace.models import Actor, Attachment


def write_case_sets(target: Target, batch: list[Staged[CaseSetRecord]]) -> None:
    def build(pk: UUID, record: CaseSetRecord) -> CaseSet:
        if not (agent := target.of_kind(Actor.Kind.AGENT, record.agent)):
            raise Skip("Its agent isn't in the file.")
        if CaseSet.objects.filter(agent=agent, name=record.name).exists():
            raise Skip(f"Its agent has a set called {record.name} already.")
        if CaseSet.objects.filter(agent=agent).count() >= MOST_SETS:
            raise Skip(f"An agent can have {MOST_SETS} sets. Delete some, and import again.")
        author = target.find(record.author) or target.by.actor
        plain = record.model_dump(include={"name", "created_at", "updated_at"})
        return CaseSet(id=pk, agent_id=agent, author=author, stored_cases=stored(record.cases), **plain)

    # A file's id alone must not open someone's draft.
    files = Attachment.objects.filter(Q(issue__isnull=False) | Q(imported=True), workspace=target.workspace)
    for pk, staged in target.absent(CaseSet, batch).items():
        for saved in target.insert(CaseSet, {pk: staged}, build):
            saved.files.add(*files.filter(uid__in=staged.record.files))
