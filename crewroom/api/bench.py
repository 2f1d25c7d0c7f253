"""The test bench: tests, their comparison and optimisation, and saved sets."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import path
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from crewroom.actions.bench import optimising, sets
from crewroom.actions.bench.checking import staleness_of_sets
from crewroom.actions.bench.testing import plan_test, start_planned_test, stop_test
from crewroom.api.agents import AgentEndpoint
from crewroom.api.descriptions import extend_schema
from crewroom.api.endpoint import lists, reply
from crewroom.shapes import Shape
from runs.bench.cases import Case, GoodResult, NewSet, NewTest, SetChanges
from runs.bench.comparison import Bench, Compared, Part, verdicts_on
from runs.bench.measures import Totals
from runs.bench.optimisations import Standing, standing_of
from runs.bench.verdicts import Verdict
from runs.models import BenchTest, CaseSet


class BenchTestShape(Shape):
    id: UUID
    agent: UUID
    person: UUID
    set: UUID | None
    version: int
    against: int | None
    verdict: Verdict
    summary: str
    created_at: datetime

    @classmethod
    def of(cls, row: BenchTest, **given: Any) -> Self:
        numbers = {"version": row.version.number, "against": row.against.number if row.against else None}
        return super().of(row, set=row.case_set_id, **numbers, **given)

    @classmethod
    def each(cls, rows: Sequence[BenchTest]) -> list[Self]:
        judged = zip(rows, verdicts_on(rows), strict=True)
        return [cls.of(row, verdict=verdict, summary=summary) for row, (verdict, summary) in judged]


class ComparisonShape(BenchTestShape):
    runs: list[UUID] = Field(description="Of the tested version, in the order of the inputs.")
    against_runs: list[UUID]
    totals: Totals
    against_totals: Totals | None
    cases: list[Compared]
    optimisation: Standing | None


class CaseSetShape(Shape):
    id: UUID
    agent: UUID
    name: str
    author: UUID
    revision: int
    cases: list[Case]
    stale: list[dict[str, str]] = Field(description="For each case, what no longer fits the agent.")
    updated_at: datetime


class BenchEndpoint(AgentEndpoint):
    def test(self, id: UUID) -> BenchTest:
        return get_object_or_404(BenchTest.objects.visible_to(self.by).with_details(), pk=id)

    def saved(self, id: UUID) -> CaseSet:
        return get_object_or_404(CaseSet.objects.visible_to(self.by), pk=id)

    def show_test(self, id: UUID, status: int = 200) -> Response:
        bench = Bench(self.test(id))
        runs = {"runs": Part.TESTED, "against_runs": Part.AGAINST}
        shape = ComparisonShape.of(
            bench.test,
            **dict(bench.comparison()),
            **{name: [run.pk for run in bench.runs[part]] for name, part in runs.items()},
            optimisation=standing_of(self.agent(bench.test.agent_id), bench),
        )
        return reply(shape, status)

    def shapes_of(self, agent: Agent, rows: list[CaseSet]) -> list[CaseSetShape]:
        pairs = zip(rows, staleness_of_sets(self.by, agent, rows), strict=True)
        return [CaseSetShape.of(saved, cases=saved.cases, stale=stale) for saved, stale in pairs]

    def show_set(self, id: UUID, status: int = 200) -> Response:
        saved = self.saved(id)
        return reply(self.shapes_of(self.agent(saved.agent_id), [saved])[0], status)


class StartTest(BenchEndpoint):
    def before_post(self, **kwargs: Any) -> None:
        self._plan = plan_test(by=self.by, agent=self.agent(kwargs["id"]), new=self.body(NewTest))

    @extend_schema(request=NewTest, responses={201: ComparisonShape})
    def post(self, request: Request, id: UUID) -> Response:
        return self.show_test(start_planned_test(by=self.by, plan=self._plan).pk, 201)


class History(BenchEndpoint):
    @lists(BenchTestShape)
    def get(self, request: Request, id: UUID) -> Response:
        tests = BenchTest.objects.filter(agent=self.agent(id)).select_related("version", "against")
        return self.page(tests.defer("stored_cases"), "-created_at", BenchTestShape.each)


class OneTest(BenchEndpoint):
    @extend_schema(responses=ComparisonShape)
    def get(self, request: Request, id: UUID) -> Response:
        return self.show_test(id)


class Stop(BenchEndpoint):
    @extend_schema(request=None, responses=ComparisonShape)
    def post(self, request: Request, id: UUID) -> Response:
        stop_test(by=self.by, test=self.test(id))
        return self.show_test(id)


class Expect(BenchEndpoint):
    @extend_schema(request=GoodResult, responses=CaseSetShape)
    def post(self, request: Request, id: UUID) -> Response:
        """Makes the short values of one run's result the expected ones, in the test's set."""
        part = get_object_or_404(self.test(id).parts, run=self.body(GoodResult).run)
        return self.show_set(sets.expect_result(by=self.by, part=part)[0].pk)


class Optimise(BenchEndpoint):
    """Activating it takes a signed-in person."""

    @extend_schema(request=None, responses={201: ComparisonShape})
    def post(self, request: Request, id: UUID) -> Response:
        optimising.optimise(by=self.by, test=self.test(id))
        return self.show_test(id, 201)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        optimising.discard(by=self.by, test=self.test(id))
        return Response(status=204)


class Sets(BenchEndpoint):
    def before_post(self, **kwargs: Any) -> None:
        agent = self.agent(kwargs["id"])
        self._checked = sets.check_set(by=self.by, agent=agent, saved=None, cases=self.body(NewSet).cases)

    @lists(CaseSetShape)
    def get(self, request: Request, id: UUID) -> Response:
        agent = self.agent(id)
        return self.page(agent.case_sets.all(), "created_at", lambda rows: self.shapes_of(agent, rows))

    @extend_schema(request=NewSet, responses={201: CaseSetShape})
    def post(self, request: Request, id: UUID) -> Response:
        saved = sets.save_set(by=self.by, agent=self.agent(id), new=self.body(NewSet), checked=self._checked)
        return self.show_set(saved.pk, 201)


class OneSet(BenchEndpoint):
    @extend_schema(responses=CaseSetShape)
    def get(self, request: Request, id: UUID) -> Response:
        return self.show_set(id)

    @extend_schema(request=SetChanges, responses=CaseSetShape)
    def patch(self, request: Request, id: UUID) -> Response:
        return self.show_set(sets.change_set(by=self.by, saved=self.saved(id), changes=self.body(SetChanges)).pk)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        sets.delete_set(by=self.by, saved=self.saved(id))
        return Response(status=204)


routes = [
    path("agents/<uuid:id>/test", StartTest.as_view()),
    path("agents/<uuid:id>/tests", History.as_view()),
    path("agents/<uuid:id>/test-sets", Sets.as_view()),
    path("tests/<uuid:id>", OneTest.as_view()),
    path("tests/<uuid:id>/cancel", Stop.as_view()),
    path("tests/<uuid:id>/expect", Expect.as_view()),
    path("tests/<uuid:id>/optimisation", Optimise.as_view()),
    path("test-sets/<uuid:id>", OneSet.as_view()),
]
