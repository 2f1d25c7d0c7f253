"""The tools of a person's own assistant."""

import json

import pytest
from asgiref.sync import async_to_sync, sync_to_async

from agents.manifests.reading import read_manifest
from crewroom.actions.bearers import authenticate
from crewroom.tools.assistant import ASSISTANT_TOOLS
from crewroom.tools.tool import schema_of
from crewroom.tools.toolbox import Toolbox
from runs.models import Run
from tests.support.cast import at_work, configure, edit, make_agent, make_project, mention, open_issue, run_with
from tests.support.marks import repeat
from tests.support.rest import Api, call_tool
from tests.support.team_runs import make_desk, play_desk
from workspace.errors import Forbidden, Invalid, LacksScope, NotFound
from workspace.scopes import Scope

READING = {"get_workspace", "search_issues", "get_issue", "list_agents", "get_agent_manifest", "get_run", "list_runs"}
WRITING = {"create_issue", "update_issue", "post_comment", "set_status"}
RUNNING = {"run_agent", "answer_run", "cancel_run", "retry_run"}


def use(by, tool, **arguments):
    return json.loads(json.dumps(Toolbox(by).call_own(tool, arguments)))


def holding(person, *scopes):
    return authenticate(Api.of(person, *scopes).token)


@pytest.mark.parametrize(
    ("scope", "tools"),
    [
        (Scope.READ, READING),
        (Scope.ADMIN, READING),
        (Scope.WRITE, READING | WRITING),
        (Scope.RUN, READING | WRITING | RUNNING),
        (Scope.MANAGE, READING | {"apply_agent_manifest"}),
    ],
)
def test_a_token_is_offered_what_its_scopes_allow_and_is_refused_the_rest(scope, tools, owner):
    by = holding(owner, scope)

    assert {tool.name for tool in Toolbox(by).listed()} == tools
    for name in {tool.name for tool in Toolbox(owner).listed()} - tools:
        with pytest.raises(LacksScope):
            use(by, name)


def test_a_run_has_none_of_them(ada, issue, shared_agent, computer):
    mention(ada, issue, shared_agent)

    listed = {tool.name for tool in Toolbox(at_work(computer.start())).callable()}

    assert listed & {tool.name for tool in ASSISTANT_TOOLS} == {"search_issues", "post_comment"}
    assert all(tool.description and "$ref" not in json.dumps(schema_of(tool.arguments)) for tool in ASSISTANT_TOOLS)


def test_it_learns_the_workspace_and_searches_by_what_it_learnt(ada, member, issue):
    edit(ada, issue, assignee=ada.actor.pk, labels=["bug"], project=make_project(ada).pk, priority="high")
    closed = open_issue(ada, "Export is slow", status="done", assignee=member.actor.pk).issue

    known = use(holding(ada, Scope.READ), "get_workspace")

    assert (known["you"]["slug"], known["scopes"]) == ("ada", ["read"])
    assert (known["projects"], known["labels"]) == (["Checkout"], ["bug"]) and len(known["people"]) == 3
    for search, found in [
        ({"query": "export"}, [closed, issue]),
        ({"query": "export", "skip": 1}, [issue]),
        ({"only_open": True}, [issue]),
        ({"assignee": "me", "label": "Bug", "project": "checkout", "priority": "High"}, [issue]),
        ({"assignee": "Milo Member", "status": "done"}, [closed]),
        ({"assignee": "none"}, []),
    ]:
        assert [one["key"] for one in use(ada, "search_issues", **search)["issues"]] == [one.key for one in found]
    with pytest.raises(Invalid, match="No label"):
        use(ada, "search_issues", label="bugs")


def test_it_is_told_which_agents_it_may_run_and_what_they_take(ada, admin, member, private_agent, shared_agent):
    configure(ada, shared_agent, input_form=[{"name": "order", "required": True}], description="Checks orders")

    def listed(by, **among):
        return {one["slug"]: one["may_run"] for one in use(by, "list_agents", **among)["agents"]["listed"]}

    assert listed(admin) == {"code-reviewer": True, "private-eye": False, "scout": True}
    assert "private-eye" not in listed(member) and not any(listed(holding(ada, Scope.WRITE)).values())
    [found] = use(member, "list_agents", query="orders")["agents"]["listed"]
    assert found["input_form"] == [{"name": "order", "required": True, "type": "string"}]
    with pytest.raises(Forbidden, match="Access"):
        use(admin, "run_agent", agent="private-eye")
    for tool in ("run_agent", "get_agent_manifest", "list_runs"):
        with pytest.raises(Invalid, match=r"has this name\.$"):
            use(member, tool, agent="private-eye")
    with pytest.raises(Invalid, match="order"):
        use(member, "run_agent", agent="Code Reviewer", input={})
    assert not Run.objects.exists()


def test_a_manifest_that_it_reads_applies_again_with_no_change(ada, shared_agent, computer):
    for slug in (shared_agent.slug, make_desk(ada, computer).team.slug):
        text = use(ada, "get_agent_manifest", agent=slug)["manifest"]

        assert read_manifest(text).agents and use(ada, "apply_agent_manifest", manifest=text)["changes"] == []


def test_it_follows_a_run_through_a_question_to_its_result(ada, computer):
    make_agent(ada, "Counter", runtime=computer.runtime.pk, output_type="json", output_schema={"required": ["n"]})
    run = use(ada, "run_agent", agent="counter", input="Count them")["run"]
    call_tool(at_work(work := computer.start()), "ask_person", question="Which ones?")
    computer.finish(work)

    asking = use(ada, "get_run", run=run)
    assert not asking["in_progress"] and "answer_run" in asking["needs"]
    assert asking["questions"] == [{"run": run, "text": "Which ones?", "reply_to": None}]
    assert use(ada, "answer_run", run=run, answer="The red ones")["in_progress"]
    computer.finish(work := computer.start(), '{"n": 3}')

    ended = use(ada, "get_run", run=run)
    assert "The red ones" in work.prompt + work.resume_prompt
    assert (ended["status"], ended["output"], ended["in_progress"]) == ("succeeded", {"n": 3}, False)


def test_it_is_sent_to_the_page_for_an_approval_and_can_stop_and_retry(ada, issue, shared_agent, computer, pages):
    [run] = use(ada, "post_comment", key=issue.key, body=f"@{shared_agent.slug} look")["runs"]
    computer.ask(computer.start())

    waiting = use(ada, "get_run", run=run)

    assert not waiting["in_progress"] and "No assistant" in waiting["needs"]
    assert pages(ada).get(waiting["url"].partition("/w/acme")[2]).status_code == 200
    assert use(ada, "cancel_run", run=run)["status"] == "cancelled"
    again = use(ada, "retry_run", run=run)["run"]
    assert [one["run"] for one in use(ada, "list_runs", key=issue.key)["runs"]] == [again, run]
    assert [one["run"] for one in use(ada, "list_runs", agent=shared_agent.slug, status="queued")["runs"]] == [again]


def test_of_a_hidden_agents_run_it_gets_only_the_card(ada, member, stranger, issue, private_agent, computer):
    on_issue, direct = mention(ada, issue, private_agent), run_with(ada, private_agent)
    call_tool(at_work(work := computer.start()), "ask_person", question="SECRET?")
    computer.ask(work, command="SECRET")

    card = use(member, "get_run", run=on_issue.pk)

    assert card["status"] == "waiting" and "SECRET" not in str([card, use(member, "list_runs")])
    for by, run in ((member, direct), (stranger, on_issue)):
        for tool in ("get_run", "cancel_run", "retry_run"):
            with pytest.raises(NotFound):
                use(by, tool, run=run.pk)


@pytest.mark.parametrize("on_an_issue", [repeat(False), True])
def test_following_a_team_gives_the_teams_result(on_an_issue, ada, issue, computer):
    slug = make_desk(ada, computer).team.slug
    assert use(ada, "list_agents")["teams"]["listed"][0]["may_run"]
    if on_an_issue:
        [run] = use(ada, "post_comment", key=issue.key, body=f"@{slug} refund A-17")["runs"]
    else:
        run = use(ada, "run_agent", agent=slug, input="Refund A-17")["run"]

    play_desk(computer)

    ended = use(ada, "get_run", run=run)
    assert (ended["team"], ended["outcome"], ended["output"]) == ("Refund desk", "done", "Order A-17 is settled.")
    again = use(ada, "retry_run", run=run)["run"]
    assert use(ada, "cancel_run", run=again)["outcome"] == "stopped"


def test_a_wait_ends_with_the_run_or_when_its_time_is_up(ada, shared_agent, computer, monkeypatch):
    run, clock, pauses = run_with(ada, shared_agent), [0], []

    async def pause(seconds):
        pauses.append(seconds)
        clock[0] += seconds
        if clock[0] > 10:
            await sync_to_async(lambda: computer.finish(computer.start(), "Done at last."))()

    monkeypatch.setattr("crewroom.tools.toolbox.in_thread", sync_to_async)
    monkeypatch.setattr("crewroom.tools.toolbox.sleep", pause)
    monkeypatch.setattr("crewroom.tools.toolbox.monotonic", lambda: clock[0])
    follow = async_to_sync(Toolbox(ada).call)

    assert follow("get_run", {"run": run.pk, "wait_seconds": 8})["in_progress"] and clock[0] == pytest.approx(8)
    assert follow("get_run", {"run": run.pk})["output"] == "Done at last." and clock[0] < 12 and max(pauses) == 1
    with pytest.raises(Invalid, match="at most 50"):
        follow("get_run", {"run": run.pk, "wait_seconds": 51})
