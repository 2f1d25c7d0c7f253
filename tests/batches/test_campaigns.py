import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from crewroom import protocol
from crewroom.actions.batches import ticks
from crewroom.actions.batches.controls import resume_batch
from runs.batch_forms import Limits
from runs.models import Batch, Campaign
from tests.catalogue.clones import clone
from tests.model_api.crew import agent_on, execute
from tests.support.batches import advanced, campaign_over, started, states
from tests.support.cast import configure, fresh, run_of
from tests.support.rest import Api
from tests.support.scripted_model import steps
from tests.support.sources import Reply
from workspace.models import Notification


def tick(campaign):
    """When its time has come, with a second scheduler at work."""
    Campaign.objects.exclude(next_tick_at=None).update(next_tick_at=timezone.now() - timedelta(days=10))
    for _ in range(2):
        ticks.tick_if_due(campaign.pk)
    return advanced(campaign.ticks.latest("tick"))


def answer(computer, batch, eur=0, **outputs):
    """Each target with its output. One that has none fails."""
    for work in iter(computer.claim, None):
        usd, output = eur / batch.workspace.eur_per_usd, outputs.get(run_of(work).input)
        computer.report(work, protocol.Usage(cost_usd=usd, billed_usd=usd))
        computer.finish(work, json.dumps(output), "succeeded" if output else "failed")
        advanced(batch)
    return fresh(batch)


def changes(batch):
    return [f"{row.label} {change}" for row in batch.rows.order_by("number") for change in row.changes]


def news(person):
    return [(entry.subject, entry.news) for entry in Notification.objects.visible_to(person).order_by("created_at")]


def read_the_page(request):
    """Knows nothing but what it is sent: it opens its input's address, then copies what the page says."""
    if shown := re.search(r"Now ([0-9.]+) ([A-Z]{3})\. (In stock|Sold out)", request.text):
        return steps.Say(
            json.dumps({"price": float(shown[1]), "currency": shown[2], "in_stock": shown[3] == "In stock"})
        )
    return steps.Call("web_browse", {"url": re.search(r"http://[0-9.:]+/site/\w+", request.text)[0]})


def test_a_price_watch_over_two_ticks_reports_the_one_price_that_changed(transactional_db, admin, model, mock, pages):
    agent_on(admin, model)
    agent, prices = clone(admin, "price-watch"), {"kettle": "39.90", "lamp": "24.00", "chair": "129.00"}
    model.script(steps.Forever(steps.Depending(read_the_page)))

    def work_through(batch):
        for name, price in prices.items():
            html = f"<h1>The {name}</h1><p>Now {price} EUR. In stock.</p><p>Seen in tick {batch.tick}.</p>"
            mock.pages[f"/{name}"] = Reply(html.encode(), headers={"Content-Type": "text/html"})
        for _ in range(2):
            execute(agent)
        return advanced(batch)

    sheet = "\n".join(["Product page", *(f"{mock.url}/site/{name}" for name in prices)])
    campaign = campaign_over(admin, agent, sheet, name="Rivals", budget_eur=5)
    baseline = work_through(campaign.ticks.get())
    assert (states(baseline), changes(baseline), news(admin)) == (["succeeded"] * 3, [], [])

    prices["lamp"] = "19.50"
    second = work_through(tick(campaign))

    lamp = f"{mock.url}/site/lamp"
    assert states(second) == ["succeeded"] * 3 and changes(second) == [f"{lamp} price: 24.0 → 19.5"]
    assert news(admin) == [
        ("Rivals, tick 2", f"Price watch found changes: 1 target changed. {lamp}: price: 24.0 → 19.5.")
    ]
    assert re.findall(r"<(?:del|ins)>([^<]*)", pages(admin).text(f"/campaigns/{campaign.pk}")) == ["24.0", "19.5"]
    assert len(mock.asked("site")) == 6 and second.cap_eur == pytest.approx(5 - baseline.spent_eur) != 5


def test_a_model_that_would_pass_the_cap_is_stopped_and_its_row_waits_for_more(transactional_db, admin, model):
    agent = agent_on(admin, model)
    model.script(steps.Forever(steps.Reply(steps.Say("Done."), tokens_out=4000)))  # over €0.05
    batch = started(admin, agent, 3, cap_eur=0.04)

    execute(agent)

    batch = advanced(batch)
    assert (batch.state, states(batch)) == ("paused", ["pending"] * 3) and "cost cap of €0.04" in batch.reason
    assert 0 < batch.spent_eur <= 0.04
    resume_batch(by=admin, batch=batch, limits=Limits(cap_eur=1, row_limit_eur=0.2))
    for _ in range(2):
        advanced(batch)
        execute(agent)
    costs = [row.cost_eur for row in advanced(batch).rows.order_by("number")]
    assert costs[0] == pytest.approx(costs[1] + batch.spent_eur) and fresh(batch).spent_eur == pytest.approx(sum(costs))


def test_each_target_is_compared_with_its_last_good_result(ada, computer, private_agent):
    configure(ada, private_agent, output_schema={"properties": {"price": {}, "note": {}}})
    api, campaign = Api.of(ada), campaign_over(ada, private_agent, "Request,SKU\na,1\nb,2\nc,3", watched=["price"])
    answer(computer, campaign.ticks.get(), a={"price": 1}, b={"price": 2}, c={"price": 3})

    second = answer(computer, tick(campaign), a={"price": 1.0, "note": "Reworded"}, c={"price": 3})
    assert changes(second) == [] and news(ada)[-1][1].endswith("2 of 3 rows succeeded.")

    own = f"/v1/campaigns/{campaign.pk}"
    a, b, c = api.all(f"{own}/targets")
    assert b["failure"] and b["output"] == {"price": 2}
    api.send("DELETE", f"/v1/targets/{a['id']}")
    api.patch(f"/v1/targets/{c['id']}", input={"input": "d"})
    api.post(f"{own}/targets", input={"input": "e"})
    third = answer(computer, tick(campaign), b={"price": 5}, d={"price": 8}, e={"price": 9})

    assert changes(third) == ["b price: 2 → 5"]
    assert [row.cells for row in third.rows.order_by("number")] == [["b", "2"], ["d", "3"], ["e", ""]]
    assert api.post(f"/v1/batches/{second.pk}/retry").status_code == 409
    assert "Did you mean price?" in api.patch(own, watched=["prize"]).json()["error"]["message"]
    assert api.send("DELETE", own).status_code == 204 and Batch.objects.count() == 3


def test_ticks_never_overlap_and_share_one_budget(ada, computer, private_agent):
    configure(ada, private_agent, output_type="json")
    api, campaign = Api.of(ada), campaign_over(ada, private_agent, "Request\na\nb", budget_eur=3, row_limit_eur=1)
    own = f"/v1/campaigns/{campaign.pk}"

    assert tick(campaign).tick == 1 and "Tick 1 hasn't ended" in fresh(campaign).reason
    assert api.post(f"{own}/run").status_code == 409 and fresh(campaign).next_tick_at > timezone.now()
    answer(computer, campaign.ticks.get(), eur=1, a=1, b=1)
    second = answer(computer, tick(campaign), eur=1, a=1, b=1)
    assert states(second) == ["succeeded", "pending"] and "campaign's budget of €3.00" in second.reason

    assert api.patch(own, budget_eur=2).status_code == 400
    api.patch(own, budget_eur=4)
    api.post(f"{own}/resume")
    assert answer(computer, advanced(second), eur=1, b=1).state == "done"
    assert tick(campaign).tick == 2 and "spent its budget of €4.00" in news(ada)[-1][1]
    assert api.get(own).json()["paused"] and api.get(own).json()["spent_eur"] == pytest.approx(4)


def test_its_pace_spreads_the_runs_and_lost_time_is_not_made_up(ada, private_agent, monkeypatch):
    batch, now = campaign_over(ada, private_agent, "Request\na\nb\nc\nd", per_hour=60).ticks.get(), timezone.now()
    queued = []
    for seconds in (30, 61, 600):
        monkeypatch.setattr(timezone, "now", lambda seconds=seconds: now + timedelta(seconds=seconds))
        queued.append(states(advanced(batch)).count("queued"))

    assert queued == [1, 2, 3]
