"""From an uploaded sheet to a batch that is ready to start. Sheets are read before the write lock is taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.utils import timezone

from agents.contract import FieldType
from agents.models import Agent, AgentVersion
from crewroom.actions.batches.news import announce, wake
from crewroom.actions.contracts import what_tools_lack
from crewroom.actions.direct import checked_input
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.start import raise_if_refused
from crewroom.actions.writing import acting, require_person
from crewroom.integrations.reading import Broken
from crewroom.integrations.sheets.inputs import sheet_in
from runs.batch_forms import SheetCheck, SheetPlan, Start, fields_of, form_of
from runs.budgets import budget_refusal
from runs.models import Batch
from runs.models.batches import BatchState
from workspace.errors import Conflict, Forbidden, Invalid
from workspace.models import Attachment
from workspace.principal import Principal
from workspace.text import counted


@dataclass(frozen=True)
class Checked:
    file: Attachment
    version: AgentVersion
    plan: SheetPlan
    found: SheetCheck


def check_sheet(*, by: Principal, agent: Agent, file: Attachment | None, plan: SheetPlan) -> Checked:
    """It writes nothing."""
    require_person(by, "run a batch")
    raise_if_refused(refusal_to_run(agent, by.member))
    if file is None:
        raise Invalid.at("file", "There is no such file. Upload it again.")
    version = agent.accepted_version
    form = form_of(version.config)
    try:
        found = sheet_in(file, form, plan).check()
    except Broken as broken:
        raise Invalid.at("file", str(broken)) from None
    if found.preview and any(field.type == FieldType.FILE for field in form):
        files = [field for field in form if field.type == FieldType.FILE]
        only_files = version.config.model_copy(update={"input_form": files})
        checked_input(by, only_files, {field.name: plan.fixed.get(field.name) for field in files})
    return Checked(file, version, plan, found)


def draft_batch(*, by: Principal, checked: Checked) -> Batch:
    with acting(by):
        batch = Batch(workspace_id=by.workspace_id, agent_id=checked.version.agent_id, person=by.member)
        batch.name = checked.file.name
        return _keep(batch, checked)


def check_again(*, by: Principal, batch: Batch, plan: SheetPlan) -> Batch:
    _require_own_draft(by, batch)
    checked = check_sheet(by=by, agent=batch.agent, file=batch.file, plan=plan)
    with own_draft(by, batch) as batch:
        return _keep(batch, checked)


def discard_draft(*, by: Principal, batch: Batch) -> None:
    with own_draft(by, batch) as batch:
        announce(batch)
        batch.delete()


def start_batch(*, by: Principal, batch: Batch, start: Start) -> Batch:
    with own_draft(by, batch) as batch:
        batch.cap_eur, batch.row_limit_eur = start.cap_eur, start.row_limit_eur
        begin(batch, skip_faulty=start.skip_faulty)
        return batch


def begin(draft: Batch, *, skip_faulty: bool) -> None:
    agent, found = draft.agent, draft.sheet_check
    raise_if_refused(refusal_to_run(agent, draft.person))
    if obstacle := budget_refusal(agent) or what_tools_lack(agent):
        raise Conflict(obstacle)
    if form_of(agent.accepted_version.config) != form_of(draft.version.config):
        raise Conflict(f"{agent.name}'s form has changed since this sheet was checked. Check it again.")
    if not found.is_mapped:
        raise Invalid(found.problem) if found.problem else Invalid.of(found.unmapped)
    if found.faulty_rows and not (skip_faulty and found.good_rows):
        first = found.faults[0]
        advice = "Mend them, or leave them out." if found.good_rows else "No row is left to run."
        raise Invalid(f"There are faults in {counted(found.faulty_rows, 'row')}. {advice} Row {first.row}: {first}")
    draft.state, draft.version, draft.titles = BatchState.LOADING, agent.accepted_version, found.titles
    draft.output_fields, draft.due_at = fields_of(draft.version.config), timezone.now()
    draft.save()
    announce(draft)
    wake(draft.pk)


@contextmanager
def own_draft(by: Principal, batch: Batch) -> Iterator[Batch]:
    with acting(by):
        if (fresh := Batch.objects.with_details().filter(pk=batch.pk).first()) is None:
            raise Conflict("This draft was discarded.")
        _require_own_draft(by, fresh)
        yield fresh


def _require_own_draft(by: Principal, batch: Batch) -> None:
    if batch.state != BatchState.DRAFT:
        raise Conflict("This batch has already started.")
    if not by.is_person or batch.person_id != by.member.pk:
        raise Forbidden("This draft is someone else's.")


def _keep(batch: Batch, checked: Checked) -> Batch:
    batch.file, batch.version = checked.file, checked.version
    batch.stored_plan, batch.stored_check = checked.plan.model_dump(), checked.found.model_dump()
    batch.save()
    announce(batch)
    return batch
