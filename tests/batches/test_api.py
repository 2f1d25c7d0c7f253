import csv
import json
from io import BytesIO, StringIO

from django.db import connection
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook

from crewroom import protocol
from runs.models import Batch, Run
from tests.support.batches import advanced, campaign_over, drafted, started
from tests.support.cast import configure
from tests.support.rest import Api

FORM = [{"name": "siren", "label": "SIREN", "required": True}, {"name": "order", "type": "number"}]
SCHEMA = {"properties": {"grade": {}, "score": {}}}
SHEET = 'Suppliers;;\nCompany no;Order;Status\n0012;1,5;"=1+1"\n\n0034;ten;\n0056;;@home\n0078;3;\n'
FORMULA = '=HYPERLINK("https://example.com")'


def test_from_a_file_to_a_results_sheet_in_the_rows_order(ada, computer, private_agent):
    configure(ada, private_agent, input_form=FORM, output_schema=SCHEMA)
    api = Api.of(ada)
    file = api.send("POST", "/v1/files?name=list.csv", SHEET.encode()).json()["id"]
    draft = api.post("/v1/batches", agent=private_agent.pk, file=file).json()
    own = f"/v1/batches/{draft['id']}"
    assert draft["check"]["columns"] == {"order": "Order"}
    assert "Choose its column" in api.post(f"{own}/start").json()["error"]["fields"]["siren"]

    found = api.patch(f"{own}/plan", columns={"siren": "Company no"}).json()["check"]
    assert found["preview"][0] == {"row": 3, "input": {"siren": "0012", "order": 1.5}}
    assert "Row 5: Order: Give a number" in api.post(f"{own}/start").json()["error"]["message"]
    assert api.post(f"{own}/start", skip_faulty=True).json()["state"] == "loading" and not Run.objects.exists()
    assert api.post(f"{own}/start", skip_faulty=True).status_code == 409

    batch = advanced(Batch.objects.get())
    first, second = computer.start(), computer.start()
    computer.finish(second, outcome="failed", reason="-2+3")
    computer.report(first, protocol.Usage(cost_usd=1, billed_usd=1))
    output = {"score": -2, "grade": FORMULA, "notes": ["a\x07", "b"], "_sources": {"grade": ["input", "elsewhere"]}}
    computer.finish(first, json.dumps(output))
    assert api.post(f"{own}/pause").json()["counts"]["pending"] == 1 and advanced(batch).unpriced == 1

    cost, sources = ada.member.workspace.eur_per_usd, "grade: input\ngrade: elsewhere (not in the record of the run)"
    added = ["Status (result)", "Reason", "grade", "score", "notes", "Sources", "Cost (EUR)", "Agent version"]
    sheet = load_workbook(BytesIO(api.get(f"{own}/results").getvalue())).active
    assert [[cell for cell in row if cell is not None] for row in sheet.values] == [
        ["Company no", "Order", "Status", *added],
        ["0012", 1.5, "=1+1", "Succeeded", FORMULA, -2, "a\ufffd\nb", sources, cost, 2],
        ["0034", "ten", "Skipped", "Order: Give a number, such as 12.50."],
        ["0056", "@home", "Failed", "-2+3", "unknown", 2],
        ["0078", 3, "Not run"],
    ]
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    rows = list(
        csv.reader(StringIO(api.get(f"{own}/results?format=csv").getvalue().decode("utf-8-sig")), delimiter=";")
    )
    assert rows[1][:7] == ["0012", "1,5", "'=1+1", "Succeeded", "", f"'{FORMULA}", "-2"]
    assert rows[3][2:5] == ["'@home", "Failed", "'-2+3"]
    assert [row["output"].get("score") for row in api.all(f"{own}/rows?limit=3")] == [-2, None, None, None]
    assert api.all("/v1/runs") == []


def test_the_template_filled_in_maps_itself(ada, private_agent, pages):
    configure(ada, private_agent, input_form=FORM)
    book, file = (
        load_workbook(BytesIO(pages(ada).get(f"/agents/{private_agent.pk}/batch-template").getvalue())),
        BytesIO(),
    )
    book.active.append(["0012", 3])
    book.save(file)

    assert drafted(ada, private_agent, file.getvalue()).sheet_check.preview[0].input == {"siren": "0012", "order": 3}
    assert book.active.column_dimensions["A"].number_format == "@"


def test_it_obeys_access_and_a_draft_is_its_persons_alone(ada, admin, member, private_agent):
    draft, campaign = drafted(ada, private_agent, "Request\na"), campaign_over(ada, private_agent, "Request\na")
    tick, sees, outside = campaign.ticks.get(), Api.of(admin), Api.of(member)
    paths = [f"/v1/batches/{tick.pk}{part}" for part in ("", "/rows", "/results")] + [f"/v1/campaigns/{campaign.pk}"]

    assert [[api.get(path).status_code for path in paths] for api in (sees, outside)] == [[200] * 4, [404] * 4]
    assert [batch["id"] for batch in sees.all("/v1/batches")] == [str(tick.pk)] and not outside.all("/v1/campaigns")
    new = {"agent": private_agent.pk, "file": draft.file.uid}
    assert [api.post("/v1/batches", **new).status_code for api in (sees, outside)] == [403, 404]
    for path in (f"batches/{tick.pk}/resume", f"batches/{tick.pk}/retry", f"campaigns/{campaign.pk}/run"):
        assert sees.post(f"/v1/{path}").status_code == 403
    assert sees.post(f"/v1/campaigns/{campaign.pk}/targets", input={"input": "b"}).status_code == 403
    assert sees.post(f"/v1/campaigns/{campaign.pk}/pause").json()["paused"]


def test_pages_make_as_many_queries_for_many_rows_as_for_one(ada, private_agent, pages):
    browser = pages(ada)

    def queries(rows):
        campaign = campaign_over(ada, private_agent, "Request" + "\na" * rows)
        batch = started(ada, private_agent, rows)
        with CaptureQueriesContext(connection) as made:
            for path in (f"/batches/{batch.pk}", f"/campaigns/{campaign.pk}", f"/agents/{private_agent.pk}/batches"):
                browser.text(path)
        return len(made)

    assert queries(1) == queries(60) < 45


def test_a_draft_is_checked_again_and_not_started_if_the_form_has_changed(ada, private_agent, pages):
    draft = drafted(ada, private_agent, "Request,SIREN\na,0012")
    configure(ada, private_agent, input_form=FORM)

    assert Api.of(ada).post(f"/v1/batches/{draft.pk}/start").status_code == 409
    assert "form has changed" in pages(ada).toast(f"/batches/{draft.pk}", do="start", **{"column.input": "Request"})
    assert (advanced(draft).state, advanced(draft).sheet_check.columns) == ("draft", {"siren": "SIREN"})
