import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crewroom.actions.attachments import erase_abandoned_drafts
from crewroom.actions.bench.following import settle_runs
from runs.models import BenchTest, CaseSet, Run
from runs.usage import Usage
from tests.bench.conftest import ASK, CASES, CONTRACT, INPUTS, SIGN
from tests.support.cast import attach, configure, inbox_of, run_with
from tests.support.checker import asked_under_the_lock
from tests.support.importing import imported
from tests.support.rest import Api, body_of
from workspace.models import Attachment


def test_every_input_is_checked_before_any_run_starts(ada, checker):
    def refused(**given):
        reply = checker.api.post(f"{checker.route}/test", **given)
        assert reply.status_code == 400
        return reply.json()["error"]

    error = refused(inputs=[INPUTS[0], {"order_eur": "lots"}, "Dumas"])
    assert list(error["fields"]) == ["inputs.1.supplier", "inputs.1.order_eur", "inputs.2"]
    assert "Input 2, supplier: This is required." in error["message"]
    assert all("3 to 10 inputs" in refused(inputs=INPUTS[:1] * count)["message"] for count in (0, 2, 11))
    assert "just one of" in refused()["message"] and "no version 7" in refused(inputs=INPUTS, version=7)["message"]
    faulty = [{"name": "Typo", "input": INPUTS[0], "expect": {"grad": 1}, "conditions": ["outpt.a"]}, *CASES]
    assert list(refused(cases=faulty)["fields"]) == ["cases.0.expect.grad", "cases.0.conditions.0"]
    assert "NUL" in refused(cases=[{"expect": {"grade": "\0"}}] * 3)["message"]
    configure(ada, checker.agent, input_form=[{"name": "siren"}])
    assert "In version 2: There is no such field" in refused(inputs=INPUTS, version=1, against=2)["message"]
    assert not (Run.objects.exists() or BenchTest.objects.exists())


def test_results_are_compared_on_fields_retries_sources_review_and_cost(ada, checker, pages):
    conditions = ['"grade" in sources', "cost < 1.0"]
    test = checker.start(cases=[CASES[0] | {"conditions": conditions}, *CASES[1:]])
    checker.answer(
        {"notes": "?"}, SIGN | {"_sources": {"grade": ["input"], "notes": ["https://unread.example"]}}, usd=1
    )
    assert checker.read(test)["verdict"] == "pending"
    checker.answer(ASK, *[{"grade": "sign"}] * 3)

    read = checker.read(test)
    first, held, missed = (case["result"] for case in read["cases"])
    assert (read["verdict"], read["summary"]) == ("regression", "3 of 3 cases failed.")
    assert read["runs"] == [result["run"] for result in (first, held, missed)]
    assert [check["holds"] for check in first["checks"]] == [True, True, False]
    assert (first["retries"], first["sourced"], first["cost_eur"] > 1) == (1, ["grade"], True)
    assert (held["status"], held["held_by"], held["cost_eur"]) == ("succeeded", ["Not a clear yes"], None)
    assert (missed["required"], missed["retries"]) == ({"grade": True, "notes": False}, 2)
    assert (read["totals"]["cost_eur"], read["totals"]["present"], read["totals"]["held"]) == (None, 5, 1)
    assert "Not confirmed: https://unread.example" in pages(ada).text(test.removeprefix("/v1"))

    usage = Usage(ada, days=7, agent=None).total
    assert (usage.runs, usage.success, usage.cost, inbox_of(ada)) == (0, None, first["cost_eur"], [])
    overview = pages(ada).text(checker.route.removeprefix("/v1"))
    assert "<dd>None yet;" in overview and overview.count(">Trial<") == 3


def test_two_versions_run_the_same_cases_and_only_a_new_failure_is_a_regression(ada, member, checker):
    configure(ada, checker.agent, instructions="Be lenient.")
    test = checker.start(cases=CASES, against=1)

    assert "Be lenient." in checker.answer(SIGN | {"notes": "SOUND. "}, ASK, ASK).prompt
    assert "Grade the supplier." in checker.answer(SIGN, SIGN, None).prompt
    read = Api.of(member).get(test).json()
    assert [(case["differing"], case["has_regressed"]) for case in read["cases"]] == [
        ([], False),
        (["grade", "notes"], True),
        ([], False),
    ]
    [listed] = checker.api.all(f"{checker.route}/tests")
    assert listed["summary"] == read["summary"] == "1 of 3 cases passed on version 1 and failed here."


def test_access_binds_tests_and_sets(ada, admin, member, checker):
    saved = f"/v1/test-sets/{checker.api.post(f'{checker.route}/test-sets', name='Core', cases=CASES).json()['id']}"
    test, milo, adam = checker.start(set="core"), Api.of(member), Api.of(admin)
    assert [milo.patch(saved, name="Mine").status_code, milo.post(f"{test}/optimisation").status_code] == [403, 403]
    configure(admin, checker.agent, instructions="Unaccepted")
    assert adam.post(f"{checker.route}/test", inputs=INPUTS, version=1, against=2).status_code == 403
    assert Run.objects.count() == 3

    configure(ada, checker.agent, access="only_me")

    assert {milo.get(route).status_code for route in (test, saved, f"{checker.route}/tests")} == {404}
    assert adam.post(f"{checker.route}/test", inputs=INPUTS).status_code == 403
    assert adam.post(f"{test}/cancel").json()["verdict"] == "unknown"


def test_the_questions_of_a_test_are_one_entry_in_the_inbox(ada, checker):
    test = checker.start(inputs=INPUTS)
    for work in [checker.computer.start() for _ in INPUTS]:
        Api(work.token).post("/v1/run/questions", question="Which branch?")
        checker.computer.finish(work)

    assert inbox_of(ada) == [("run_waiting", None)]
    assert [case["result"]["is_stuck"] for case in checker.read(test)["cases"]] == [True] * 3


def test_a_good_result_becomes_the_expected_one_and_a_changed_form_makes_a_case_stale(ada, checker, pages):
    test = checker.start(inputs=[INPUTS[0] | {"order_eur": "1 200,50"}, *INPUTS[1:]])
    checker.answer(SIGN | {"notes": "Long. " * 30}, ASK, None)
    runs = checker.read(test)["runs"]

    saved = checker.api.post(f"{test}/expect", run=runs[0]).json()
    assert saved["cases"][0]["expect"] == {"grade": "sign"} and saved["cases"][0]["input"]["order_eur"] == 1200.5
    assert checker.api.post(f"{test}/expect", run=runs[2]).status_code == 409
    assert checker.api.post(f"{test}/expect", run=runs[1]).json()["cases"][1]["expect"] == ASK
    route = f"/v1/test-sets/{saved['id']}"
    assert checker.api.patch(route, cases=CASES, revision=saved["revision"]).status_code == 409
    assert checker.read(test)["cases"][0]["result"]["checks"] == []

    configure(ada, checker.agent, input_form=CONTRACT["input_form"][:1])
    assert [list(faults) for faults in checker.read(route)["stale"]] == [["input.order_eur"], [], []]
    assert "1 stale" in pages(ada).text(f"/agents/{checker.agent.pk}/tests")
    assert "Case 1, order_eur" in checker.api.post(f"{checker.route}/test", set=saved["name"]).text


def test_a_set_keeps_its_files_for_colleagues_and_through_an_export(owner, ada, member, stranger, checker):
    kept, draft = (str(attach(ada, None, name).uid) for name in ("quote.txt", "draft.txt"))
    cases = [CASES[0] | {"input": INPUTS[0] | {"quote": kept}}, *CASES[1:]]
    checker.api.post(f"{checker.route}/test-sets", name="Core", cases=cases)
    milo = Api.of(member)
    assert milo.post(f"{checker.route}/test", inputs=[INPUTS[0] | {"quote": draft}] * 3).status_code == 400
    Attachment.objects.update(created_at=timezone.now() - timedelta(days=90))
    erase_abandoned_drafts()
    assert [file.name for file in Attachment.objects.all()] == ["quote.txt"]
    imported(stranger, body_of(Api.of(owner).get("/v1/export")))

    assert milo.post(f"{checker.route}/test", set="Core").status_code == 201
    assert [file.name for file in checker.answer(SIGN).files] == ["quote.txt"]
    imported(stranger, body_of(Api.of(owner).get("/v1/export")))

    moved = CaseSet.objects.visible_to(stranger).get()
    assert moved.stored_cases == cases and moved.files.get().read() == b"Notes"
    assert [run.is_trial for run in Run.objects.visible_to(stranger)] == [True] * 3


def test_the_form_puts_each_fault_at_its_row_and_saves_nothing_until_all_is_right(ada, checker, pages):
    browser, own = pages(ada), f"/agents/{checker.agent.pk}/tests"
    run_with(ada, checker.agent, {"supplier": "Seen before", "order_eur": 1.234})
    assert 'value="1.2340"' in browser.text(f"{own}/new?from=runs")
    form = {"case": ["a", "empty", "b", "c"], "name": "Core", "a.input.supplier": "A", "b.input.supplier": "B"}
    form |= {"b.how": ["expect", "contains", "contains"], "b.field": ["grade", "notes", "notes"]}
    form |= {"b.value": ["sign", "old", "sound"], "c.input.order_eur": "5"}

    assert json.loads(browser.post(f"{own}/new", form).text)["fields"] == {"c.input.supplier": "This is required."}
    form["c.input.supplier"] = "C"
    assert browser.post(f"{own}/new", form, against="1").status_code == 400 and not CaseSet.objects.exists()
    browser.submit(f"{own}/new", form)

    case = BenchTest.objects.get(case_set__name="Core").cases[1]
    assert (case.expect, case.contains) == ({"grade": "sign"}, {"notes": ["old", "sound"]})


def test_lists_and_comparisons_take_the_same_queries_however_long(ada, checker, pages, django_assert_num_queries):
    browser = pages(ada)

    def add_and_count(cases):
        checker.api.post(f"{checker.route}/test-sets", name=f"Of {len(cases)}", cases=cases)
        test = checker.start(set=f"Of {len(cases)}")
        checker.answer(*[SIGN] * 3)
        with django_assert_num_queries(1000, exact=False) as queries:
            for route in (test, f"{checker.route}/tests"):
                assert checker.api.get(route).status_code == 200 and browser.text(route.removeprefix("/v1"))
        return len(queries)

    assert add_and_count(CASES) >= add_and_count(CASES * 2)
    with django_assert_num_queries(1):
        settle_runs()


@pytest.mark.parametrize("has_key", [False, True])
def test_conditions_are_checked_before_the_write_lock(has_key, ada, checker, pages, monkeypatch):
    browser, cases = pages(ada), [case | {"conditions": ["cost < 1.0"]} for case in CASES]
    row = {"input.supplier": "A", "how": "conditions", "field": "", "value": "cost < 1.0"}
    form = {f"{key}.{name}": value for key in "abc" for name, value in row.items()} | {"case": list("abc")}
    asked = asked_under_the_lock(monkeypatch)

    def key(name):
        return {"Idempotency-Key": name} if has_key else {}

    browser.submit(f"/agents/{checker.agent.pk}/tests/new", form, name="Core", headers=key("new"))
    browser.submit(f"/test-sets/{CaseSet.objects.get().pk}", form, name="Core", headers=key("changed"))
    checker.api.send("POST", f"{checker.route}/test-sets", {"name": "More", "cases": cases}, **key("set"))
    checker.api.send("POST", f"{checker.route}/test", {"set": "More"}, **key("test"))

    assert set(asked) == {False}
    assert sorted(BenchTest.objects.values_list("case_set__name", flat=True)) == ["Core", "Core", "More"]


def test_saved_cases_files_are_looked_up_together(ada, checker, pages):
    browser = pages(ada)

    def save(name, with_files):
        files = [{"quote": str(attach(ada, None).uid)} if place < with_files else {} for place in range(3)]
        cases = [{"input": given | file} for given, file in zip(INPUTS, files, strict=True)]
        return checker.api.post(f"{checker.route}/test-sets", name=name, cases=cases).json()["id"]

    def counts(saved):
        reads = [(browser.get, f"/agents/{checker.agent.pk}/tests"), (browser.get, f"/test-sets/{saved}")]
        found = []
        for get, path in [*reads, (checker.api.get, f"{checker.route}/test-sets")]:
            assert get(path).status_code == 200
            with CaptureQueriesContext(connection) as captured:
                get(path)
            found.append(len(captured))
        return found

    with_one, full = counts(save("One", 1)), save("Two", 3)

    assert counts(full) == with_one == [13, 15, 4]
    Attachment.objects.filter(uid=CaseSet.objects.get(pk=full).cases[1].input["quote"]).delete()
    stale = [[bool(faults) for faults in each["stale"]] for each in checker.api.all(f"{checker.route}/test-sets")]
    assert stale == [[False] * 3, [False, True, False]]
