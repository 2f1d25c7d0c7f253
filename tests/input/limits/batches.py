"""The limits of a campaign's list, and of a sheet of results."""

import json
from io import BytesIO

from openpyxl import load_workbook

from tests.input.builders import each, sheet
from tests.input.capped import eventually
from tests.input.limits.limit import Clip, Limit


def results_of(c, output):
    """The cells of a batch's one row, in xlsx."""
    agent, file = c.agent(output_type="json").json, c.raw("/v1/files?name=sheet", sheet(1)).json
    with c.line() as line:
        path = f"/v1/batches/{c.post('/v1/batches', agent=agent['id'], file=file['id']).json['id']}"
        assert c.post(f"{path}/start").status < 300
        line.finish(line.start(), json.dumps(output))
    eventually("the batch's end", lambda: c.person.get(path)["state"] == "done")
    book = load_workbook(BytesIO(c.person.http.get(f"{path}/results?format=xlsx").raise_for_status().content))
    return [str(cell.value) for cell in book.worksheets[0][2]]


def with_targets(c, count):
    """All but the last come from its sheet."""
    draft = c.batch(sheet(count - 1)).json["id"]
    campaign = c.named("/v1/campaigns", {}, batch=draft, cron="0 9 1 1 *", per_hour=1).json["id"]
    eventually("its list", lambda: c.person.get(f"/v1/batches/{draft}")["state"] != "loading")
    return c.post(f"/v1/campaigns/{campaign}/targets", input={"input": "One more"})


LIMITS = [
    Clip("A campaign's targets", "200", lambda c, n: results_of(c, dict.fromkeys(each(n, str), "§")).count("§")),
    Clip("A campaign's targets", "32,000", lambda c, n: "".join(results_of(c, {"a": "§" * n})).count("§")),
    Limit("A campaign's targets", "50,000", with_targets),
]
