"""Starting and stopping a test."""

from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from agents.models import Agent, AgentVersion
from crewroom.actions.bench.checking import check_cases, files_at_hand
from crewroom.actions.bench.sets import set_called
from crewroom.actions.cancel import cancel_runs, may_cancel
from crewroom.actions.direct import request_direct_run
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.start import raise_if_refused, run_or_raise
from crewroom.actions.writing import acting, require_person
from runs.bench.cases import Case, NewTest, stored
from runs.models import BenchRun, BenchTest, CaseSet, Run
from runs.states import TriggerKind
from runs.triggers import Trial
from workspace.errors import Forbidden, Invalid
from workspace.principal import Principal


@dataclass(frozen=True)
class PlannedTest:
    agent: Agent
    cases: list[Case]
    saved: CaseSet | None
    version: AgentVersion
    against: AgentVersion | None


def start_test(*, by: Principal, agent: Agent, new: NewTest) -> BenchTest:
    return start_planned_test(by=by, plan=plan_test(by=by, agent=agent, new=new))


def plan_test(*, by: Principal, agent: Agent, new: NewTest) -> PlannedTest:
    """It checks the cases, so call it before taking the write lock."""
    require_person(by, "test an agent")
    agent = Agent.objects.with_details().get(pk=agent.pk)
    raise_if_refused(refusal_to_run(agent, by.member))
    version = _version(agent, "version", new.version) or agent.accepted_version
    against = _version(agent, "against", new.against)
    if against == version:
        raise Invalid.at("against", f"Version {version.number} is the one being tested. Choose another.")
    saved = set_called(agent, new.set) if new.set else None
    cases = saved.cases if saved else new.cases or [Case(input=given) for given in new.inputs or ()]
    checked = check_cases(by, agent, cases, version, against, given_as="inputs" if new.inputs else "cases")
    return PlannedTest(agent, [each.case for each in checked], saved, version, against)


def start_planned_test(*, by: Principal, plan: PlannedTest) -> BenchTest:
    """All its runs start, or none does."""
    with acting(by):
        agent = Agent.objects.with_details().get(pk=plan.agent.pk)
        test = BenchTest.objects.create(
            agent=agent,
            person=by.member,
            case_set=agent.case_sets.filter(pk=plan.saved.pk).first() if plan.saved else None,
            stored_cases=stored(plan.cases),
            version=plan.version,
            against=plan.against,
        )
        run_cases(by, agent, test, BenchRun.Part.TESTED, Trial(plan.version))
        if plan.against:
            run_cases(by, agent, test, BenchRun.Part.AGAINST, Trial(plan.against))
        return test


def repeat_test(*, by: Principal, test: BenchTest) -> BenchTest:
    """On the version that runs use now, and with its set as that is now."""
    given: dict[str, Any] = {"set": str(test.case_set_id)} if test.case_set_id else {"cases": test.cases}
    against = test.against.number if test.against and test.against_id != test.agent.accepted_id else None
    return start_test(by=by, agent=test.agent, new=NewTest(**given, against=against))


def run_cases(by: Principal, agent: Agent, test: BenchTest, part: BenchRun.Part, trial: Trial) -> None:
    BenchRun.objects.bulk_create(
        BenchRun(
            run=start_trial(by, agent, case.input, trial),
            test=test,
            part=part,
            place=place,
            is_settled=not case.expectations,
        )
        for place, case in enumerate(test.cases)
    )


def start_trial(by: Principal, agent: Agent, given: JsonValue, trial: Trial) -> Run:
    return run_or_raise(request_direct_run(by, agent, given, TriggerKind.TEST, trial, among=files_at_hand(by, agent)))


def stop_test(*, by: Principal, test: BenchTest) -> None:
    with acting(by):
        runs = Run.objects.filter(on_bench__test=test)
        if not may_cancel(by, runs.earliest("created_at")):
            raise Forbidden(f"Only those who may run or edit {test.agent.name} can stop its tests.")
        cancel_runs(runs, f"{by.actor.name} stopped the test.")


def _version(agent: Agent, field: str, number: int | None) -> AgentVersion | None:
    if number is None:
        return None
    if version := agent.versions.filter(number=number).first():
        return version
    raise Invalid.at(field, f"There is no version {number}. The latest is {agent.latest_version.number}.")
