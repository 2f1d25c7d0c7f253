"""An export's automations. They arrive paused and with no secret, and only their creator can resume them."""

from uuid import UUID

from agents.contract import check_nesting
from crewroom.actions.automations.changes import MAX_AUTOMATIONS
from crewroom.actions.imports.target import Skip, Target
from crewroom.actions.labels import labels_called
from crewroom.integrations.records import AutomationRecord
from crewroom.integrations.staging import Staged
from runs.automation_settings import values_to_set
from runs.models import Automation
from workspace.errors import Invalid
from workspace.models import Actor, Project
from workspace.models.issues import IMPORTED

_REASON = "It was imported. Check what it does, then resume it."


def write_automations(target: Target, batch: list[Staged[AutomationRecord]]) -> None:
    room = MAX_AUTOMATIONS - Automation.objects.filter(workspace=target.workspace).count()

    def build(pk: UUID, record: AutomationRecord) -> Automation:
        nonlocal room
        if room <= 0:
            raise Skip(f"A workspace can have at most {MAX_AUTOMATIONS} automations. Delete some, and import again.")
        automation = Automation(pk=pk, workspace=target.workspace, paused=True, paused_reason=_REASON)
        try:
            values = values_to_set(automation, record)
            check_nesting(record.input)
        except (Invalid, ValueError) as error:
            raise Skip(str(error)) from None
        automation.team = worker.team if (worker := target.find(record.agent)) and worker.is_team else None
        agent = automation.team.leader_id if automation.team else target.of_kind(Actor.Kind.AGENT, record.agent)
        if not agent or not isinstance(record.input, dict | None):
            raise Skip("Its agent or team isn't in the file, or its input is damaged.")
        for name in ("project", "filter_project"):
            values[name] = _project(target, values[name]) if values.get(name) else None
        if label := values.get("filter_label"):
            values["filter_label"] = labels_called(target.workspace.pk, [label], writers=[IMPORTED])[label]
        for name in values.keys() - {"id", "agent", "creator"}:
            setattr(automation, name, values[name])
        automation.agent_id = agent
        automation.creator_id = target.of_kind(Actor.Kind.PERSON, record.creator) or target.by.member.pk
        room -= 1
        return automation

    target.insert(Automation, target.absent(Automation, batch), build)


def _project(target: Target, name: str) -> Project:
    project = Project.objects.visible_to(target.by).called(name).first()
    if project is None:
        raise Skip("Its project isn't in the file.")
    return project
