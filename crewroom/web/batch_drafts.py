"""The page on which a sheet's columns are mapped, and its rows checked."""

from django.http import HttpRequest, HttpResponse

from crewroom.actions.batches import drafts
from crewroom.web.pages import done, go, posted, show
from runs.answers import in_words
from runs.batch_forms import SheetPlan, Start, form_of
from runs.models import Batch
from workspace.inputs import parse
from workspace.principal import Principal

SUGGESTED_CAP_EUR = 20
_LAYOUT = ("sheet", "separator", "header_row")
_FOUND = ("", "From the file")
_CHOICES = {
    "separator": [_FOUND, ("comma", "Comma"), ("semicolon", "Semicolon"), ("tab", "Tab"), ("bar", "Bar")],
    "dates": [_FOUND, ("day_first", "Day first: 31/12/2027"), ("month_first", "Month first: 12/31/2027")],
    "decimal": [_FOUND, ("point", "Point: 1,234.50"), ("comma", "Comma: 1.234,50")],
}


def show_draft(request: HttpRequest, by: Principal, batch: Batch) -> HttpResponse:
    config, found, plan = batch.version.config, batch.sheet_check, batch.plan
    form = form_of(config)
    filled = [field for field in form if field.name in found.columns or plan.fixed.get(field.name)]
    return show(
        request,
        by,
        "batches/draft.html",
        batch=batch,
        found=found,
        plan=plan,
        mapping=[
            (field, found.columns.get(field.name), plan.fixed.get(field.name), found.unmapped.get(field.name))
            for field in form
        ],
        filled=filled,
        preview=[(row.row, [in_words(row.input.get(field.name, "")) for field in filled]) for row in found.preview],
        choices=_CHOICES,
        types={field.type for field in form},
        row_limit=config.max_cost_eur,
        cap=SUGGESTED_CAP_EUR,
    )


def change_draft(request: HttpRequest, by: Principal, batch: Batch) -> HttpResponse:
    """Starting sends the mapping too, so that what runs is what the page showed."""
    wish, plan = request.POST.get("do"), _posted_plan(request, batch)
    if (form := form_of(batch.agent.accepted_version.config)) != form_of(batch.version.config):
        names = {field.name for field in form}
        plan.columns = {name: title for name, title in plan.columns.items() if name in names}
        plan.fixed = {name: value for name, value in plan.fixed.items() if name in names}
        drafts.check_again(by=by, batch=batch, plan=plan)
        return done(f"batch:{batch.pk}", toast=f"{batch.agent.name}'s form has changed. Look the columns over again.")
    if wish == "check" or plan != batch.plan:
        batch = drafts.check_again(by=by, batch=batch, plan=plan)
    if wish == "start":
        drafts.start_batch(by=by, batch=batch, start=posted(request, Start))
        return go(request, "batch", by.member.workspace.slug, batch.pk)
    if wish == "campaign":
        return go(request, "new_campaign", by.member.workspace.slug, batch.pk)
    return done(f"batch:{batch.pk}")


def _posted_plan(request: HttpRequest, batch: Batch) -> SheetPlan:
    def by_field(prefix: str) -> dict[str, str]:
        return {
            name.removeprefix(prefix): text for name, text in request.POST.dict().items() if name.startswith(prefix)
        }

    options = {name: request.POST.get(name, "") for name in (*_LAYOUT, "dates", "decimal")}
    fixed = {name: text for name, text in by_field("fixed.").items() if text}
    plan = parse(SheetPlan, {**options, "columns": by_field("column."), "fixed": fixed})
    if any(getattr(plan, name) != getattr(batch.plan, name) for name in _LAYOUT):
        plan.columns = {}  # they were another table's
    return plan
