import json

import pytest

from agents.config import Access
from crewroom.actions.attachments import DRAFT_LIFE, erase_abandoned_drafts
from tests.support.cast import configure, inbox_of, make_agent
from tests.support.rest import Api, body_of
from workspace.models import Attachment

FORM = [
    {"name": "supplier", "label": "Name or SIREN", "required": True},
    {"name": "order_eur", "type": "number"},
    {"name": "quote", "type": "file"},
]


@pytest.fixture
def checker(ada, computer):
    return make_agent(ada, "Checker", runtime=computer.runtime.pk, input_form=FORM, output_schema={"type": "object"})


def start(person, agent, given):
    return Api.of(person).post(f"/v1/agents/{agent.pk}/runs", input=given)


def upload(person, name="quote.txt"):
    return Api.of(person).send("POST", f"/v1/files?name={name}", b"The quote").json()["id"]


def test_an_input_becomes_a_run_whose_output_is_an_object(ada, checker, computer):
    file = upload(ada)
    started = [start(ada, checker, {"quote": file, "order_eur": "12,5", "supplier": "Acme"}) for _ in range(2)]
    work, beside = computer.start(), computer.start()

    assert [reply.status_code for reply in started] == [201, 201] and work.conversation != beside.conversation
    assert '{"supplier": "Acme", "order_eur": 12.5, "quote": "attachments/quote.txt"}' in work.prompt
    assert body_of(Api(work.token).get(work.files[0].route)) == "The quote"
    assert Api(beside.token).get(work.files[0].route).status_code == 404

    computer.finish(work, '{"siren": "1", "grade": "sign", "_sources": {"grade": "quote.txt"}}')
    run = Api.of(ada).get(f"/v1/runs/{work.lease.run}").json()

    assert json.dumps(run["output"]) == '{"siren": "1", "grade": "sign"}'
    assert list(run["input"].items()) == [("supplier", "Acme"), ("order_eur", 12.5), ("quote", file)]
    assert run["result"]["sources"] == {"grade": [{"name": "quote.txt", "seen": True}]}


def test_a_faulty_input_starts_nothing(ada, member, checker):
    faulty = start(ada, checker, {"order_eur": "much", "suplier": "Acme"})
    anothers_file = start(ada, checker, {"supplier": "Acme", "quote": upload(member)})

    assert faulty.json()["error"]["fields"].keys() == {"supplier", "suplier", "order_eur"}
    assert anothers_file.json()["error"]["fields"].keys() == {"quote"}
    assert start(ada, checker, "Acme").status_code == 400
    assert start(ada, checker, {"supplier": "a" * 300_000}).status_code == 413
    assert not checker.runs.exists()


def test_access_holds_for_starting_and_for_reading(ada, admin, member, checker, computer):
    run = start(ada, checker, {"supplier": "Acme", "quote": (file := upload(ada))}).json()["id"]
    work = computer.start()

    assert [start(who, checker, {}).status_code for who in (member, admin)] == [404, 403]
    assert Api(work.token).post(f"/v1/agents/{checker.pk}/runs", input={"supplier": "Acme"}).status_code == 403
    for path in (f"/v1/runs/{run}", f"/v1/runs/{run}/input-files/{file}"):
        assert [Api.of(who).get(path).status_code for who in (member, admin)] == [404, 200]
    assert Api.of(member).all("/v1/runs") == []


def test_an_input_that_no_longer_fits_the_form_fails_with_the_reason(ada, checker, computer):
    run = start(ada, checker, {"supplier": "Acme"}).json()["id"]
    configure(ada, checker, input_form=[*FORM, {"name": "country", "required": True}])

    assert computer.claim() is None
    assert "country: This is required." in Api.of(ada).get(f"/v1/runs/{run}").json()["reason"]


def test_a_direct_run_asks_and_is_answered(ada, admin, member, checker, computer):
    configure(ada, checker, access=Access.SPECIFIC, allowed_members=[member.member.pk])
    path = f"/v1/runs/{start(ada, checker, {'supplier': 'Acme'}).json()['id']}"
    work = computer.start()
    Api(work.token).post("/v1/run/questions", question="Which Acme?")
    computer.finish(work, "")

    assert Api.of(ada).get(path).json()["questions"] == ["Which Acme?"] and inbox_of(ada) == [("run_waiting", None)]
    assert Api.of(admin).post(f"{path}/answer", body="Any").status_code == 403
    assert Api.of(member).post(f"{path}/answer", body="In Lyon").json()["status"] == "queued"
    prompt = computer.start().prompt
    assert all(part in prompt for part in ('"Acme"', "You asked: Which Acme?", "In Lyon")) and inbox_of(ada) == []
    assert Api.of(member).post(f"{path}/answer", body="Again").status_code == 409


def test_a_runs_file_outlives_unused_uploads(ada, checker):
    used, _ = upload(ada), upload(ada, "unused.txt")
    start(ada, checker, {"supplier": "Acme", "quote": used})
    Attachment.objects.update(created_at=checker.created_at - 2 * DRAFT_LIFE)

    erase_abandoned_drafts()

    assert [file.name for file in Attachment.objects.all()] == ["quote.txt"]


def test_the_catalogue_gives_each_tools_schema_and_effect(ada):
    tools = {tool["name"]: tool for tool in Api.of(ada).all("/v1/tools")}
    outside = {"web.search", "web.browse", "sirene.search", "rne.company", "rne.documents", "bodacc.search"}

    assert {name for name in tools if not tools[name]["in_tracker"]} == outside | {"gels_avoirs.search"}
    assert all(tool["description"] and tool["input_schema"]["properties"] for tool in tools.values())
    assert [tools[name]["effect"] for name in ("sirene.search", "post_comment")] == ["read", "write"]
    assert tools["rne.company"]["lacks"] and not tools["sirene.search"]["lacks"]
