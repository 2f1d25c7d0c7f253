"""Holding every case against an agent's form and output schema, before anything runs or is saved."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from agents import checks
from agents.config import AgentConfig
from agents.contract import RULES_READ, FieldType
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


def files_in(by: Principal, agent: Agent, config: AgentConfig, cases: Iterable[Case]) -> dict[str, Attachment]:
    """Those at hand that the cases name, by their ids."""
    fields, ids = [each for each in config.input_form if each.type == FieldType.FILE], set()
    for value in (case.input.get(each.name) for case in cases if isinstance(case.input, dict) for each in fields):
        with suppress(ValueError):
            ids.add(UUID(str(value)))
    return {str(file.uid): file for file in files_at_hand(by, agent).filter(uid__in=ids)}


def check_input(by: Principal, config: AgentConfig, case: Case, among: dict[str, Attachment]) -> Checked:
    try:
        values, files = checked_input(by, config, case.input, among)
    except (Invalid, TooLarge) as problem:
        is_of_fields = config.input_form and isinstance(case.input, dict | None)
        named = {f"input.{name}": why for name, why in problem.fields.items()} if is_of_fields else {}
        return Checked(case, faults=named or {"input": problem.fields.get("input", problem.message)})
    return Checked(case.model_copy(update={"input": values}), files)


def staleness(
    by: Principal, config: AgentConfig, cases: Sequence[Case], files: dict[str, Attachment]
) -> list[dict[str, str]]:
    """For each case, what no longer fits."""
    return [check_input(by, config, case, files).faults | dict(unknown_fields(case, config)) for case in cases]


def staleness_of_sets(by: Principal, agent: Agent, sets: Sequence[CaseSet]) -> list[list[dict[str, str]]]:
    """Against the version that runs use."""
    config, cases = agent.accepted_version.config, [saved.cases for saved in sets]
    files = files_in(by, agent, config, chain.from_iterable(cases))
    return [staleness(by, config, its_cases, files) for its_cases in cases]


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
    files = files_in(by, agent, version.config, cases)
    checked = [check_input(by, version.config, case, files) for case in cases]
    files_against = files_in(by, agent, against.config, [each.case for each in checked]) if against else {}
    for each in checked:
        if against and not each.faults:
            faults = check_input(by, against.config, each.case, files_against).faults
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
