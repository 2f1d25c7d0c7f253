"""Holding every case against an agent's form and output schema, before anything runs or is saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, Q

from agents import checks
from agents.config import AgentConfig
from agents.contract import RULES_READ
from agents.models import Agent, AgentVersion
from crewroom.actions.direct import checked_input
from runs.bench.cases import Case
from runs.bench.expectations import unknown_fields
from runs.models import CaseSet, Run
from workspace.errors import Invalid, TooLarge
from workspace.models import Attachment
from workspace.models.attachments import AttachmentQuerySet
from workspace.principal import Principal


@dataclass
class Checked:
    case: Case  # with its input as the agent gets it
    files: list[Attachment] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # by the path within the case


def files_at_hand(by: Principal, agent: Agent) -> AttachmentQuerySet:
    """Also those of the agent's runs and sets, which whoever sees it can read."""
    own = Attachment.objects.visible_to(by).filter(pk=OuterRef("pk"))
    of_runs = Run.input_files.through.objects.filter(attachment=OuterRef("pk"), run__agent=agent)
    of_sets = CaseSet.files.through.objects.filter(attachment=OuterRef("pk"), caseset__agent=agent)
    return Attachment.objects.filter(Q(Exists(own)) | Exists(of_runs) | Exists(of_sets), workspace=by.workspace_id)


def check_input(by: Principal, agent: Agent, config: AgentConfig, case: Case) -> Checked:
    try:
        values, files = checked_input(by, config, case.input, among=files_at_hand(by, agent))
    except (Invalid, TooLarge) as problem:
        is_of_fields = config.input_form and isinstance(case.input, dict | None)
        named = {f"input.{name}": why for name, why in problem.fields.items()} if is_of_fields else {}
        return Checked(case, faults=named or {"input": problem.fields.get("input", problem.message)})
    return Checked(case.model_copy(update={"input": values}), files)


def staleness(by: Principal, agent: Agent, cases: Sequence[Case]) -> list[dict[str, str]]:
    """For each case, what no longer fits the version that runs use."""
    config = agent.accepted_version.config
    return [check_input(by, agent, config, case).faults | dict(unknown_fields(case, config)) for case in cases]


def check_cases(
    by: Principal,
    agent: Agent,
    cases: Sequence[Case],
    version: AgentVersion,
    against: AgentVersion | None = None,
    *,
    given_as: str = "cases",
) -> list[Checked]:
    """Raises Invalid with every fault. It asks the checker's process, so call it before taking the write lock."""
    checked = [check_input(by, agent, version.config, case) for case in cases]
    for each in checked:
        if against and not each.faults:
            faults = check_input(by, agent, against.config, each.case).faults
            each.faults = {path: f"In version {against.number}: {why}" for path, why in faults.items()}
        each.faults |= unknown_fields(each.case, version.config)
        for place, condition in enumerate(each.case.conditions):
            if fault := checks.condition_fault(condition, RULES_READ):
                each.faults[f"conditions.{place}"] = fault
    if any(each.faults for each in checked):
        raise _refusal(checked, given_as)
    return checked


def in_a_sentence(path: str, why: str) -> str:
    kind, _, name = path.partition(".")
    where = f"condition {int(name) + 1}" if kind == "conditions" else name if kind == "input" else f"expected {name}"
    return f"{where}: {why}" if where else why


def _refusal(checked: list[Checked], given_as: str) -> Invalid:
    fields, lines = {}, []
    for place, each in enumerate(checked):
        which = f"{'Input' if given_as == 'inputs' else 'Case'} {place + 1}"
        which += f" ({each.case.name})" if each.case.name else ""
        for path, why in each.faults.items():
            within = path.removeprefix("input") if given_as == "inputs" else f".{path}"
            fields[f"{given_as}.{place}{within}"] = why
            lines.append(f"{which}{':' if path == 'input' else ','} {in_a_sentence(path, why)}")
    return Invalid("\n".join(lines), fields)
