"""Pinned, so that a query for each row, or one more on the way from a mention to a process, is noticed."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.cast import (
    Computer,
    add,
    configure,
    edit,
    make_agent,
    make_project,
    mention,
    open_chat,
    open_issue,
    say,
    tell,
)


def queries(act):
    with CaptureQueriesContext(connection) as captured:
        act()
    return len([query for query in captured if "SAVEPOINT" not in query["sql"]])


def test_a_list_takes_as_many_queries_for_many_rows_as_for_one(api, ada, issue, computer, shared_agent):
    run, chat = mention(ada, issue, shared_agent), open_chat(ada, shared_agent)
    tell(ada, chat, "Hello")
    work = computer.start()
    computer.ask(work)
    edit(ada, issue, labels=["Bug"], project=make_project(ada).pk)
    pinned = {
        "members": 2,
        "issues": 5,
        "issues?q=export": 6,
        "projects": 3,
        "labels": 2,
        "inbox": 2,
        f"issues/{issue.key}/comments": 4,
        f"issues/{issue.key}/history": 3,
        "agents": 3,
        f"agents/{shared_agent.pk}/versions": 3,
        "runtimes": 2,
        "runs": 2,
        f"runs/{run.pk}/events": 3,
        f"runs/{run.pk}/approvals": 3,
        "chats": 2,
        f"chats/{chat.pk}/messages": 3,
    }

    def counts():
        api.get("/v1/me")  # the first use of a token writes its time
        return {path: queries(lambda path=path: api.get(f"/v1/{path}").json()["results"][0]) for path in pinned}

    assert counts() == pinned
    for number in range(3):
        person = add(f"Person{number}", "member")
        agent = make_agent(ada, f"Agent {number}", runtime=Computer(ada).runtime.pk, access="workspace")
        project = make_project(ada, f"Project {number}").pk
        open_issue(person, "Export", labels=[str(number)], project=project, parent=issue.key, blocked_by=[issue.key])
        open_issue(person, assignee=agent.pk), mention(person, issue, agent), open_chat(ada, agent)
        configure(ada, shared_agent, description=str(number)), tell(ada, chat, "More"), computer.ask(work, str(number))
    assert counts() == pinned


def test_posting_a_mention_and_claiming_it_take_no_more_queries_on_a_long_issue(api, ada, computer, shared_agent):
    api.get("/v1/me")
    for earlier in (1, 5):
        issue = open_issue(ada).issue
        for number in range(earlier):
            say(add(f"Person{earlier}{number}", "member"), issue, "Me too")

        assert queries(lambda issue=issue: api.post(f"/v1/issues/{issue.key}/comments", body="@code-reviewer go")) == 23
        assert queries(computer.claim) == 13


def test_sharing_takes_as_many_queries_for_many_people_as_for_one(ada, private_agent):
    people = [add(f"Person{number}", "member").actor.pk for number in range(5)]

    def share_with(chosen):
        return queries(lambda: configure(ada, private_agent, access="specific", allowed_members=chosen))

    assert share_with(people[:1]) == share_with(people)
