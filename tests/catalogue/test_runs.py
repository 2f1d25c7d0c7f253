"""From a clone to a finished run, through the real model client and the real tools."""

import json
from urllib.parse import urlsplit

import pytest

from agents import checks
from crewroom.integrations.agent_catalogue.catalogue import from_catalogue
from tests.catalogue.clones import clone
from tests.model_api.crew import agent_on, execute
from tests.support import source_records as records
from tests.support.cast import configure, fresh, make_project, open_issue, run_with
from tests.support.scripted_model.steps import Call, Say
from tests.support.sources import Reply

PRICE = {"price": 51.77, "currency": "GBP", "in_stock": True}
CLEAR = {"verdict": "clear", "name": "LA POSTE", "siren": "356000000", "status": "active", "insolvency": "none"}
CLEAR |= {"asset_freeze": "none", "findings": ["Active since 2009-03-02."], "not_checked": []}
SHEET = {"match": "exact", "title": "Abominable Hoodie", "brand": None, "gtin": None, "category": "Clothing > Hoodies"}
SHEET |= {"description": "A wool hoodie.", "features": [], "attributes": {"Material": "Wool"}}
SHEET |= {"conflicts": [], "missing": ["Care"]}
REGISTERS = ["sirene.search", "bodacc.search", "gels_avoirs.search"]


@pytest.fixture
def finish(transactional_db, admin, model, mock):
    """The workspace's default runtime is the scripted model."""
    agent_on(admin, model)

    def finish(run, *steps):
        model.script(*steps)
        execute(run.agent)
        run = fresh(run)
        assert run.status == "succeeded", run.reason
        return run

    return finish


def first_example(agent):
    return agent.config.examples[0].input


def on_the_mock_site(mock, given, html):
    """The example, with its page served at the same path on loopback."""
    path = urlsplit(given["url"]).path
    mock.pages[path] = Reply(html.encode(), headers={"Content-Type": "text/html; charset=utf-8"})
    return given | {"url": f"{mock.url}/site{path}"}


def test_price_watch_and_product_sheets_read_their_page(finish, ada, model, mock):
    for slug, page, own_file, output in (
        ("price-watch", "<h1>A Light in the Attic</h1><p>51.77 GBP</p>", "crossed-out", PRICE),
        ("product-sheet-enrichment", "<h1>Abominable Hoodie</h1><p>Boiled wool</p>", "# House style", SHEET),
    ):
        agent = clone(ada, slug)
        given = on_the_mock_site(mock, first_example(agent), page)
        field = next(iter(output))
        answer = json.dumps(output | {"_sources": {field: [given["url"]]}})

        run = finish(run_with(ada, agent, given), Call("web_browse", {"url": given["url"]}), Say(answer))

        before, after = (request.text for request in model.requests)
        words = page.partition("<p>")[2].removesuffix("</p>")
        assert given["url"] in before and own_file in before and words not in before and words in after
        assert json.loads(run.output) == output
        assert run.result.sources == {field: [{"name": given["url"], "seen": True}]}


def test_company_check_reads_three_registers_and_is_sent_back_if_it_contradicts_itself(finish, ada, model, mock):
    agent = clone(ada, "company-check")
    mock.script("sirene", Reply({"results": [records.company("356000000", "LA POSTE")], "total_results": 1}))
    run = run_with(ada, agent, first_example(agent))
    model.script(
        Call("load_skill", {"name": "check-a-french-company"}),
        Call("sirene_search", {"query": run.input["company"]}),
        Call("bodacc_search", {"siren": "356000000", "kind": "insolvency"}),
        Call("gels_avoirs_search", {"query": "LA POSTE"}),
        Say(json.dumps(CLEAR | {"insolvency": "open"})),
    )
    execute(agent)
    seen = model.requests[-1].text

    run = finish(run, Say(json.dumps(CLEAR)))

    assert "Redressement judiciaire" in seen and "4 RUE DES ESSAIS" in seen and "no credit rating" in seen
    assert mock.asked("sirene")[0].query["q"] == "356000000"
    assert set(REGISTERS) <= {use.tool for use in run.tool_uses.filter(outcome="succeeded")}
    assert run.output_faults == [["verdict: 'clear' is not one of ['caution', 'stop', 'unidentified']."]]
    assert (json.loads(run.output), run.result.type) == (CLEAR, "report")


def test_the_triager_advises_on_a_report_and_triages_a_colleagues_new_issue(finish, ada, member, model):
    known, agent = open_issue(ada, "Export stalls on large months").issue, clone(ada, "triager")
    search = Call("search_issues", {"query": "export"})

    finish(run_with(ada, agent, first_example(agent)), search, Say(f"High. See {known.key}."))
    assert known.title in model.requests[-1].text and "needs-info" in model.requests[0].text

    configure(ada, agent, access="workspace")
    project = make_project(ada, lead=agent.pk, triage=True)
    opened = open_issue(member, "Export times out", description=first_example(agent)["report"], project=project.pk)
    change = {"key": opened.issue.key, "priority": "high", "labels": ["bug", "possible-duplicate"]}
    finish(opened.outcomes[0].run, search, Call("update_issue", change), Say("A **bug**, of high priority."))

    issue = fresh(opened.issue)
    assert (issue.priority, sorted(label.name for label in issue.labels.all())) == ("high", change["labels"])
    assert [comment.body for comment in issue.comments.all()] == ["A **bug**, of high priority."]


def test_the_code_agents_work_on_pasted_code_where_they_have_no_repository(finish, ada, model):
    default = clone(ada, "triager").runtime
    for slug, skill, its_words, pasted in (
        ("code-reviewer", "code-review", "Most faults are in code", "start = page * 20"),
        ("bug-fixer", "fix-a-bug", "Name the cause", "total // size"),
    ):
        agent = configure(ada, clone(ada, slug), runtime=default.pk)

        run = finish(run_with(ada, agent, first_example(agent)), Call("load_skill", {"name": skill}), Say("Off by 1."))

        assert pasted in model.requests[0].text and its_words in model.requests[1].text
        assert run.output == "Off by 1."


@pytest.mark.parametrize(
    ("slug", "output", "facts", "held_by"),
    [
        ("price-watch", PRICE | {"price": 20}, {}, []),
        ("price-watch", {"price": None, "currency": None, "in_stock": False}, {}, []),
        ("price-watch", dict.fromkeys(PRICE), {}, [0]),
        ("price-watch", PRICE | {"price": 0}, {}, [1]),
        ("price-watch", PRICE | {"currency": None}, {}, [1]),
        ("company-check", CLEAR | {"verdict": "caution", "asset_freeze": "possible_match"}, {"tools": REGISTERS}, [0]),
        ("company-check", CLEAR | {"verdict": "stop", "insolvency": "open"}, {"tools": REGISTERS}, [1]),
        ("company-check", CLEAR, {"tools": REGISTERS[:2]}, [2]),
        ("company-check", CLEAR | {"verdict": "unidentified", "siren": None}, {"tools": REGISTERS[:1]}, []),
        ("product-sheet-enrichment", SHEET | {"match": "probable", "conflicts": ["Wool or cotton"]}, {}, [0, 1]),
        ("product-sheet-enrichment", SHEET | {"gtin": "01234565"}, {}, [2]),
        ("product-sheet-enrichment", SHEET | {"gtin": "01234565"}, {"sources": {"gtin": ["input"]}}, []),
        ("code-reviewer", "keys.pem:1 begins with -----BEGIN RSA PRIVATE KEY-----, so replace it.", {}, []),
        ("code-reviewer", f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}", {}, [0]),
        ("bug-fixer", f"The token ghp_{'a' * 36} had expired.", {}, [0]),
    ],
)
def test_review_rules_hold_what_they_name_and_no_more(slug, output, facts, held_by):
    settings = from_catalogue(slug).settings
    facts = {"input": {}, "output": output, "sources": {}, "tools": []} | facts

    assert checks.output_faults(settings.output_schema or {}, output) == []
    assert checks.outcomes([rule.when for rule in settings.review_rules], facts) == [
        place in held_by for place in range(len(settings.review_rules))
    ]
