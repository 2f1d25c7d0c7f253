"""Saved sets of cases."""

from itertools import count

from django.utils import timezone

from agents.models import Agent
from crewroom.actions import events
from crewroom.actions.bench.checking import Checked, check_cases
from crewroom.actions.writing import acting, require_person
from runs.bench.cases import MOST_SETS, Case, NewSet, SetChanges, stored
from runs.bench.expectations import LONGEST_STEADY, steady_values
from runs.bench.measures import output_of
from runs.models import BenchRun, BenchTest, CaseSet
from runs.states import RunStatus
from workspace.errors import Conflict, Forbidden, Invalid
from workspace.inputs import near_miss, parse
from workspace.models import Attachment
from workspace.principal import Principal
from workspace.text import fold


def check_set(*, by: Principal, agent: Agent, saved: CaseSet | None, cases: list[Case]) -> list[Checked]:
    """A caller that saves under a write lock of its own does this first, and passes it on as `checked`."""
    _require_rights(by, agent, saved)
    return check_cases(by, agent, cases, agent.accepted_version)


def save_set(*, by: Principal, agent: Agent, new: NewSet, checked: list[Checked] | None = None) -> CaseSet:
    checked = checked or check_set(by=by, agent=agent, saved=None, cases=new.cases)
    with acting(by):
        _require_rights(by, agent, None)
        saved = _add(by, agent, new.name, [each.case for each in checked])
        saved.files.set([file for each in checked for file in each.files])
        return saved


def change_set(*, by: Principal, saved: CaseSet, changes: SetChanges, checked: list[Checked] | None = None) -> CaseSet:
    agent = saved.agent
    checked = checked or check_set(by=by, agent=agent, saved=saved, cases=changes.cases or [])
    with acting(by):
        _require_rights(by, agent, saved)
        current = agent.case_sets.filter(pk=saved.pk).first()
        if current is None or changes.revision not in (None, current.revision):
            raise Conflict("Someone has changed this set since you opened it. Open it again in another tab to see how.")
        if changes.name:
            _require_free_name(agent, changes.name, but=current)
            current.name = changes.name
        if checked:
            current.files.set([file for each in checked for file in each.files])
        _store(current, [each.case for each in checked] or current.cases)
        return CaseSet.objects.get(pk=saved.pk)


def delete_set(*, by: Principal, saved: CaseSet) -> None:
    with acting(by):
        _require_rights(by, saved.agent, saved)
        CaseSet.objects.filter(pk=saved.pk).delete()
        events.bench_changed(saved.agent)


def expect_result(*, by: Principal, part: BenchRun) -> tuple[CaseSet, list[str]]:
    """Makes a result's short values the expected ones in its test's set, which is saved if there is none yet."""
    with acting(by):
        test = BenchTest.objects.get(pk=part.test_id)
        _require_rights(by, test.agent, test.case_set)
        if part.run.status != RunStatus.SUCCEEDED or part.part == BenchRun.Part.PROPOSING:
            raise Conflict("This run has no result to expect.")
        if not (values := steady_values(output_of(part.run))):
            raise Conflict(
                f"This result has no value of up to {LONGEST_STEADY} characters, and longer text is worded differently "
                "each time. Say what it should contain instead."
            )
        saved = test.case_set or _set_from(by, test)
        cases, place = saved.cases, place_in(saved, test, part.place)
        if place is None:
            raise Conflict(f"{saved.name} no longer has this input.")
        cases[place] = parse(Case, cases[place].model_dump() | {"expect": cases[place].expect | values})
        _store(saved, cases)
        return saved, list(values)


def place_in(saved: CaseSet, test: BenchTest, place: int) -> int | None:
    """Of a test's case in a set, which may have been edited since."""
    same = [found for found, case in enumerate(saved.cases) if case.input == test.cases[place].input]
    return place if place in same else next(iter(same), None)


def set_called(agent: Agent, name_or_id: str) -> CaseSet:
    known = dict(agent.case_sets.order_by("name").values_list("pk", "name"))
    for pk, name in known.items():
        if fold(name_or_id) in (fold(name), str(pk)):
            return agent.case_sets.get(pk=pk)
    listed = f" It has: {', '.join(known.values())}." if known else " Save one on its Tests tab."
    raise Invalid.at("set", f"{agent.name} has no such set.{near_miss(name_or_id, known.values()) or listed}")


def may_keep(by: Principal, agent: Agent, saved: CaseSet | None) -> bool:
    """Whoever may edit the agent keeps all its sets, and whoever may run it keeps their own."""
    same = Agent.objects.filter(pk=agent.pk)
    is_own = saved is None or saved.author_id == by.actor.pk
    return same.changeable_by(by).exists() or (is_own and same.runnable_by(by.member).exists())


def _require_rights(by: Principal, agent: Agent, saved: CaseSet | None) -> None:
    require_person(by, "keep a set of cases")
    if not may_keep(by, agent, saved):
        raise Forbidden(f"Only a set's author, {agent.name}'s owner or an admin can change it.")


def _require_free_name(agent: Agent, name: str, but: CaseSet | None = None) -> None:
    others = agent.case_sets.exclude(pk__in=[but.pk] if but else [])
    if fold(name) in map(fold, others.values_list("name", flat=True)):
        raise Invalid.at("name", f"{agent.name} has a set of this name already.")


def _add(by: Principal, agent: Agent, name: str, cases: list[Case]) -> CaseSet:
    _require_free_name(agent, name)
    if agent.case_sets.count() >= MOST_SETS:
        raise Conflict(f"An agent can have {MOST_SETS} sets. Delete one first.")
    events.bench_changed(agent)
    return CaseSet.objects.create(agent=agent, name=name, author=by.actor, stored_cases=stored(cases))


def _set_from(by: Principal, test: BenchTest) -> CaseSet:
    taken = set(map(fold, test.agent.case_sets.values_list("name", flat=True)))
    name = next(name for number in count(1) if fold(name := f"Set {number}") not in taken)
    test.case_set = saved = _add(by, test.agent, name, test.cases)
    test.save(update_fields=["case_set"])
    saved.files.set(Attachment.objects.filter(runs__on_bench__test=test).distinct())
    return saved


def _store(saved: CaseSet, cases: list[Case]) -> None:
    saved.stored_cases, saved.updated_at = stored(cases), timezone.now()
    saved.revision += 1
    saved.save()
    events.bench_changed(saved.agent)
