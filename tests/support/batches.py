"""Batches through the real actions. No Celery runs here, so `advanced` stands for its wake-ups."""

from io import BytesIO

from openpyxl import Workbook

from crewroom.actions.batches import advancing
from crewroom.actions.batches.campaigns import start_campaign
from crewroom.actions.batches.drafts import check_sheet, draft_batch, start_batch
from runs.batch_forms import SheetPlan, Start
from runs.campaign_forms import NewCampaign
from tests.support.cast import attach, fresh, make_agent


def drafted(by, agent, sheet, name="suppliers.csv", **plan):
    file = attach(by, None, name, sheet.encode() if isinstance(sheet, str) else sheet)
    return draft_batch(by=by, checked=check_sheet(by=by, agent=fresh(agent), file=file, plan=SheetPlan(**plan)))


def started(by, agent, sheet, **start):
    """A number stands for a sheet of that many requests."""
    sheet = "\n".join(["Request", *(f"row {n}" for n in range(sheet))]) if isinstance(sheet, int) else sheet
    return advanced(start_batch(by=by, batch=drafted(by, agent, sheet), start=Start(**start)))


def campaign_over(by, agent, sheet, name="Watch", cron="0 9 * * *", **settings):
    draft = drafted(by, agent, sheet)
    campaign = start_campaign(by=by, draft=draft, new=NewCampaign(batch=draft.pk, name=name, cron=cron, **settings))
    advanced(draft)
    return campaign


def advanced(batch):
    advancing.advance(batch.pk)
    return fresh(batch)


def states(batch):
    return list(batch.rows.order_by("number").values_list("state", flat=True))


def workbook(sheets, formats=None):
    """The bytes of an xlsx file. `formats` gives cells of its last sheet, such as A2, a number format."""
    book, file = Workbook(), BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(file)
    return file.getvalue()


def campaign_ids(by, text):
    cell = '"' + text.replace('"', '""') + '"'
    campaign = campaign_over(by, make_agent(by, "Watcher"), f"Request,{cell}\n{cell},{cell}", name=text)
    return {"campaigns": campaign.pk, "batches": campaign.ticks.get().pk, "targets": campaign.targets.get().pk}
