import json
from datetime import UTC, datetime

import pytest

from crewroom.tools.tool import schema_of
from crewroom.tools.tracker import TOOLS
from tests.support.cast import at_work, make_agent, mention, open_issue, run_of
from tests.support.rest import call_tool
from workspace.errors import Invalid, NotFound
from workspace.models import Comment, Issue


@pytest.fixture
def work(member, issue, computer, shared_agent):
    mention(member, issue, shared_agent)
    return computer.start()


@pytest.fixture
def agent(work):
    return at_work(work)


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_a_tool_describes_itself_in_a_schema_without_references(tool):
    assert (
        tool.description
        and schema_of(tool.arguments)["properties"]
        and "$ref" not in json.dumps(schema_of(tool.arguments))
    )


def test_an_agent_reads_creates_comments_and_changes_status_under_its_own_name(agent):
    key = call_tool(agent, "create_issue", title="Add an index", assignee="@Milo Member", priority="High")["key"]
    first = call_tool(agent, "post_comment", key=key, body="One")["id"]
    call_tool(agent, "post_comment", key=key.lower(), body="Two", reply_to=first)
    call_tool(agent, "set_status", key=key, status="In progress")

    read = call_tool(agent, "get_issue", key=key)

    assert (read["status"], read["priority"], read["assignee"]) == ("in_progress", "high", "Milo Member")
    assert [(c["author"], c["body"]) for c in read["comments"]] == [("Code Reviewer", "One"), ("Code Reviewer", "Two")]
    for search, total in [({}, 2), ({"query": "index"}, 1), ({"query": "index", "status": "done"}, 0)]:
        assert call_tool(agent, "search_issues", **search)["total"] == total


def test_older_comments_can_be_reached(agent, ada, issue):
    Comment.objects.bulk_create(Comment(issue=issue, author=ada.actor, body=str(number)) for number in range(30))

    assert len(call_tool(agent, "get_issue", key=issue.key)["comments"]) == 30
    [oldest] = call_tool(agent, "get_issue", key=issue.key, skip_newest=30)["comments"]
    assert oldest["author"] == "Milo Member"


def test_what_a_tool_starts_stays_in_the_chain_and_the_agent_is_told(agent, work, issue, scout):
    result = call_tool(agent, "post_comment", key=issue.key, body="@scout @nobody")

    assert result["started"] == ["Scout"] and "@nobody" in result["refused"][0]
    assert (scout.runs.get().chain_id, scout.runs.get().hop) == (run_of(work).chain_id, 1)


def test_an_assignee_is_found_among_those_that_the_runs_person_sees(agent, ada, private_agent):
    for slug in ("one", "two"):
        make_agent(ada, "Twin", slug=slug, access="workspace")

    for name, message in [("private-eye", "No person"), (str(private_agent.pk), "No person"), ("Twin", "one or two")]:
        with pytest.raises(Invalid, match=message):
            call_tool(agent, "create_issue", title="New", assignee=name)


def test_no_tool_reaches_another_workspace(agent, stranger):
    key = open_issue(stranger, "Their plans").issue.key

    assert call_tool(agent, "search_issues", query="plans")["issues"] == []
    for name, more in [("get_issue", {}), ("post_comment", {"body": "Hi"}), ("set_status", {"status": "done"})]:
        with pytest.raises(NotFound):
            call_tool(agent, name, key=key, **more)


@pytest.mark.parametrize("text", ["\ud800", "\0"], ids=ascii)
def test_unstorable_text_is_refused_in_words_that_can_be_sent(text, agent):
    for arguments in ({"title": text}, {"title": "A", "description": text}, {"title": "A", text: 1}):
        with pytest.raises(Invalid) as refused:
            call_tool(agent, "create_issue", **arguments)
        assert refused.value.message.encode()


def test_an_agent_can_find_what_changed_lately_and_when(agent, ada, issue):
    stale, long_ago = open_issue(ada, "Untouched").issue, datetime(2020, 1, 2, 23, tzinfo=UTC)
    Issue.objects.update(created_at=long_ago, updated_at=long_ago)
    call_tool(agent, "set_status", key=issue.key, status="in_review")

    lately = call_tool(agent, "search_issues", changed_since="2020-01-03")
    read = call_tool(agent, "get_issue", key=issue.key)

    assert [(one["key"], one["created_on"]) for one in lately["issues"]] == [(issue.key, "2020-01-02")]
    assert call_tool(agent, "search_issues", changed_since="2020-01-02")["issues"][0]["key"] == stale.key
    assert call_tool(agent, "search_issues", skip=1)["issues"] == lately["issues"]
    assert [move["to"] for move in read["status_changes"]] == ["in_review"]
    assert read["changed_on"] > "2020-01-02" and read["comments"][0]["on"] > "2020-01-02"
