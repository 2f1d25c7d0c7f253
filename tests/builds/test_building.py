import json
from html import escape

import pytest

from agents.directory import Directory
from agents.models import Agent, Runtime
from crewroom import protocol
from crewroom.actions.builds import follow_run
from crewroom.actions.default_runtime import choose_default_runtime
from crewroom.actions.members import remove_member
from crewroom.actions.runtimes import share_runtime
from crewroom.actions.upkeep import sweep
from runs.budgets import spent_this_month
from runs.models import Build, Run
from tests.support.cast import Computer, at_work, run_of, run_with
from tests.support.drafts import DESIGN, PROCEDURE, built, drafted
from tests.support.rest import Api, body_of, call_tool
from tests.web.test_every_route import MARKUP, Injections
from workspace.errors import Conflict, Forbidden


def test_drafting_shows_in_its_owners_usage_and_an_admins(ada, admin, member, build, computer, pages):
    computer.report(work := computer.start(), protocol.Usage(cost_usd=10, billed_usd=10))
    computer.finish(work, built())

    shown = [pages(person).text("/usage") for person in (ada, admin, member)]

    assert ["€9.00 billed" in page and "Drafting new agents" in page for page in shown] == [True, True, False]


def test_the_agent_is_made_once_and_its_failed_trial_is_run_again(ada, api, build, computer, pages):
    work = computer.start()
    assert "- web.search (not set up): " in work.prompt and "- web.browse: " in work.prompt
    form = [DESIGN["input_form"][0] | {"label": MARKUP}]
    texts = {"name": MARKUP, "description": MARKUP, "instructions": MARKUP, "assumptions": [MARKUP]}
    answer, usage = built(input_form=form, **texts), protocol.Usage(cost_usd=0.5, billed_usd=0.5)
    computer.report(work, protocol.Text(kind="message", text=answer[:40]), usage)
    assert f'pre-line">{escape(MARKUP)}' in pages(ada).text(build.removeprefix("/v1"), region="arriving")
    run = computer.finish(work, answer)
    assert spent_this_month(ada.workspace_id) == {run.agent_id: pytest.approx(run.cost_eur)} and run.cost_eur
    for _ in range(2):
        follow_run(run.pk)
    sweep()

    trying, agent = api.get(build).json(), Agent.objects.get(actor__name=MARKUP)
    assert (trying["status"], trying["agent"], agent.runtime) == ("trying", str(agent.pk), computer.runtime)
    assert api.post(f"{build}/retry").status_code == 409
    trial = computer.finish(computer.start(), outcome="failed", reason="The disk is full.")
    assert trial.is_trial and trial.input == agent.config.examples[0].input == {"page": "https://rival.example/pricing"}
    html = pages(ada).text(build.removeprefix("/v1"))
    assert "its trial failed" in html and "The disk is full." in html
    assert escape(MARKUP) in html and not Injections(html).found

    assert api.post(f"{build}/retry").json()["status"] == "trying"
    computer.finish(computer.start(), '{"plan": "Basic"}')
    assert [row["status"] for row in api.all("/v1/agents/builds")] == ["succeeded"]
    assert api.post(f"{build}/cancel").status_code == 409 and agent.runs.count() == 2


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"tools": ["web.search"]}, "Ask an admin to set the tool up"),
        ({"input_form": [{"name": "page", "type": "file", "required": True}]}, "It needs a file for “Page”"),
    ],
)
def test_a_trial_that_cant_start_says_what_to_do(ada, api, build, computer, pages, changes, advice):
    follow_run(computer.finish(computer.start(), built(**changes)).pk)

    made = api.get(build).json()
    assert (made["status"], made["trial"]) == ("trial_failed", None) and made["agent"]
    assert advice in pages(ada).text(build.removeprefix("/v1"))
    assert api.post(f"{build}/retry").status_code == 409


def test_a_build_that_is_discarded_or_whose_person_left_makes_nothing(owner, ada, api, build, computer):
    computer.finish(computer.start(), built())
    assert api.post(f"{build}/cancel").json()["status"] == "cancelled"
    sweep()
    api.post(f"{build}/retry")
    computer.finish(computer.start(), built())
    remove_member(by=owner, member=ada.member)
    sweep()

    assert not Agent.objects.filter(actor__name=DESIGN["name"]) and not Build.objects.due()


def test_a_procedure_becomes_an_agent_only_once_it_is_reviewed(api, computer):
    for text in (" " * 10 + "a" * 19, "a" * 60_001):
        assert list(api.post("/v1/agents/from-sop", text=text).json()["error"]["fields"]) == ["text"]
    longest = PROCEDURE.ljust(59_996, ".") + "END."
    build = f"/v1/agents/builds/{api.post('/v1/agents/from-sop', text=longest).json()['id']}"
    work = computer.start()
    assert (work.max_seconds, work.budget.max_usd) == (20 * 60, pytest.approx(5 / 0.9))
    assert longest in work.prompt and api.post(f"{build}/save").status_code == 409
    with pytest.raises(Conflict, match="a person will review the draft"):
        call_tool(at_work(work), "ask_person", question="Which?")
    computer.finish(work, drafted(tools=["erp.post"]))
    follow_run(computer.finish(computer.start(), drafted()).pk)
    sweep()

    ready = api.get(build).json()
    assert (ready["status"], ready["agent"], ready["draft"]["steps"][0]) == ("in_review", None, "Open the page.")
    assert api.post(f"{build}/save", tools=["erp.post"]).status_code == 400
    assert [agent["name"] for agent in api.all("/v1/agents")] == ["Scout"]
    saved = api.post(f"{build}/save", name="Monday check", steps=["Look.", "Note."]).json()
    agent = api.get(f"/v1/agents/{saved['agent']}").json()
    assert (saved["status"], agent["name"], agent["tools"]) == ("succeeded", "Monday check", ["web.browse"])
    assert agent["instructions"] == f"{DESIGN['instructions']}\n\n## Steps\n\n1. Look.\n2. Note."
    assert api.post(f"{build}/save").status_code == 409


def test_it_runs_on_the_default_or_ones_own_coding_tool_or_says_what_to_connect(owner, ada, api, pages):
    def runtime_of(**body):
        return Run.objects.get(pk=api.post("/v1/agents/builds", description="Read", **body).json()["run"]).agent.runtime

    command, theirs = Computer(ada), Computer(owner, tool=protocol.Tool(name="codex", label="Codex", kind="acp"))
    for refused in (api.post("/v1/agents/builds", description="Read"), api.post("/v1/agents/from-sop", text=PROCEDURE)):
        assert refused.status_code == 409 and "connect a computer" in refused.json()["error"]["message"]
    assert "ask an admin to add a model API" in pages(ada).text("/agents/new")
    for runtime in (theirs.runtime, Runtime.objects.get(kind="built_in")):
        assert api.post("/v1/agents/builds", description="Read", runtime=runtime.pk).status_code == 400
    assert not (Run.objects.all() or Agent.objects.filter(is_helper=True))

    own = Computer(ada, "desktop", tool=theirs.tool)
    share_runtime(by=owner, runtime=theirs.runtime, shared=True)
    assert (runtime_of(), runtime_of(runtime=command.runtime.pk)) == (own.runtime, command.runtime)
    choose_default_runtime(by=owner, runtime=theirs.runtime)
    assert runtime_of() == theirs.runtime


def test_the_helper_is_in_no_list_does_nothing_else_and_only_its_person_sees_its_runs(owner, ada, api, build, computer):
    work = computer.start()
    helper, admin = run_of(work).agent, Api.of(owner)

    assert not Agent.objects.runnable_by(ada.member).filter(pk=helper.pk)
    assert Directory(ada).mentioned_in(f"@{helper.slug} @Builder").actors == {}
    for reader in (api, admin):
        assert reader.patch(f"/v1/agents/{helper.pk}", instructions="Mine").status_code == 404
        assert reader.post(f"/v1/agents/{helper.pk}/runs").status_code == 404
        assert "Builder" not in body_of(reader.get("/v1/agents"))
    with pytest.raises(Forbidden, match="only drafts agents"):
        run_with(ada, helper, "Anything")
    with pytest.raises(Forbidden):
        call_tool(at_work(work), "create_issue", title="Made by the builder")
    for path in (build, f"/v1/runs/{work.lease.run}"):
        assert (api.get(path).status_code, admin.get(path).status_code) == (200, 404)
    assert admin.all("/v1/runs") == admin.all("/v1/agents/builds") == []
    own = admin.post("/v1/agents/builds", description="Read more", runtime=Computer(owner).runtime.pk)
    assert own.status_code == 201 and json.loads(body_of(admin.get("/v1/export")))["runs"] == []


def test_lists_of_builds_take_the_same_queries_however_long(ada, api, build, pages, django_assert_num_queries):
    browser = pages(ada)

    def read():
        return api.get("/v1/agents/builds"), browser.text("/agents/new")

    read()
    with django_assert_num_queries(1000, exact=False) as one:
        read()
    count = len(one)
    for _ in range(3):
        api.post("/v1/agents/builds", description="More")
    with django_assert_num_queries(count):
        assert read()[1].count(">More<") == 3
