import json

import pytest

from crewroom.actions.verdicts import Verdict, review_result
from tests.support.cast import make_agent, run_with
from tests.support.deliverables import SUPPLIER_CHECK
from tests.support.rest import Api, body_of


@pytest.fixture
def held(ada, computer):
    contract = {"output_schema": {"type": "object"}, "review_rules": [{"name": "Always", "when": "true"}]}
    run = run_with(
        ada, make_agent(ada, "Checker", runtime=computer.runtime.pk, output_type="report", **contract), "Émile"
    )
    computer.finish(computer.start(), json.dumps(SUPPLIER_CHECK))
    return run


def test_a_held_result_is_a_draft_on_pages_and_reaches_the_api_as_corrected(ada, member, held, pages):
    path, browser = f"/runs/{held.pk}/deliverable", pages(ada)
    draft, preview = browser.get(path), browser.get(f"/runs/{held.pk}/preview?page=9")

    assert draft.headers["Content-Disposition"].endswith("; filename*=utf-8''checker-%C3%A9mile-draft.html")
    assert draft.headers["Content-Security-Policy"] == "sandbox; default-src 'none'"
    assert "· Draft" in body_of(draft) and "005520135" in preview.text
    policy = preview.headers["Content-Security-Policy"]
    assert policy.startswith("sandbox ") and "default-src 'none'" in policy and "script" not in policy
    assert "in review" in Api.of(ada).get(f"/v1{path}").json()["error"]["message"]

    review_result(by=ada, run=held, verdict=Verdict(decision="correct", output={"grade": "decline"}))
    delivered = body_of(Api.of(ada).get(f"/v1{path}"))

    assert "<strong>decline" in delivered and "Corrected by" in delivered
    assert "005520135" not in delivered and "Draft" not in delivered
    outside_access = [Api.of(member).get(f"/v1{path}"), *map(pages(member).get, (path, f"/runs/{held.pk}/preview"))]
    assert [reply.status_code for reply in outside_access] == [404] * 3


def test_a_rejected_result_is_only_on_pages(ada, held, pages):
    review_result(by=ada, run=held, verdict=Verdict(decision="reject"))

    assert "· Not accepted" in body_of(pages(ada).get(f"/runs/{held.pk}/deliverable"))
    assert Api.of(ada).get(f"/v1/runs/{held.pk}/deliverable").status_code == 409


def test_an_agent_with_no_contract_delivers_its_answer(ada, private_agent, computer, pages):
    run, browser = run_with(ada, private_agent, "Hello"), pages(ada)
    assert browser.get(f"/runs/{run.pk}/deliverable").status_code == 404
    computer.finish(computer.start(), "**Done**")

    assert body_of(Api.of(ada).get(f"/v1/runs/{run.pk}/deliverable")) == "**Done**\n"
    assert f"/runs/{run.pk}/preview" in browser.text(f"/runs/{run.pk}")
    assert "<b>Done</b>" in browser.text(f"/runs/{run.pk}/preview")
