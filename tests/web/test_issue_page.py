import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.models import Run
from tests.support.cast import edit, fresh, make_agent, mention, open_chat, open_issue, run_of, say, tell
from workspace.models import Comment


def words(html):
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def test_the_preview_says_who_will_run_and_who_will_not(admin, shared_agent, private_agent, issue, pages):
    body = "@Code Reviewer @private-eye @nobody"

    preview = words(pages(admin).submit(f"/issues/{issue.key}/comments/preview", body=body).content.decode())

    assert preview.startswith("Will run: Code Reviewer Won't run: Private Eye")
    assert "called @nobody" in preview
    assert not Run.objects.exists()


def test_unticking_an_agent_keeps_the_comment_and_starts_only_the_other(ada, shared_agent, scout, issue, pages):
    ticks = {"offered_agent": [shared_agent.pk, scout.pk], "ticked_agent": [shared_agent.pk]}

    pages(ada).submit(f"/issues/{issue.key}/comments", ticks, body="@scout @code-reviewer")

    assert [run.agent for run in Run.objects.all()] == [shared_agent]


def test_a_refusal_is_in_the_timeline_for_its_author_alone(admin, member, private_agent, issue, pages):
    say(admin, issue, "@private-eye go")

    assert "Ask its owner for access" in pages(admin).text(f"/issues/{issue.key}")
    assert "Private Eye" not in pages(member).text(f"/issues/{issue.key}")


def test_a_run_stands_in_the_thread_that_asked_and_then_above_its_answer(ada, shared_agent, computer, issue, pages):
    mention(ada, issue, shared_agent, "first")
    work = computer.start()
    say(ada, issue, "/note second")

    def timeline():
        return words(pages(ada).text(f"/issues/{issue.key}", "timeline"))

    assert re.search("first Code Reviewer Running .* second", timeline())
    computer.finish(work, "The answer")
    assert re.search("first Code Reviewer Agent .* Worked for .* The answer .* second", timeline())
    assert (
        f"comments/{run_of(work).answer_id}/reply" in pages(ada).text(f"/issues/{issue.key}").split("reply-prompt")[2]
    )


def test_assigning_an_agent_asks_first_and_passes_the_note_on(ada, shared_agent, computer, issue, pages):
    path = f"/issues/{issue.key}/assign"

    asked = pages(ada).submit(path, assignee=shared_agent.pk)
    assert "Assign without starting" in asked.content.decode()
    assert fresh(issue).assignee is None
    pages(ada).submit(path, assignee=shared_agent.pk, start="true", handoff_note="Begin with the tests")

    assert "Begin with the tests" in computer.claim().prompt


@pytest.mark.parametrize(("form", "status"), [({}, "running"), ({"stop_former": "on"}, "cancelled")])
def test_reassigning_offers_to_stop_the_former_assignee(
    ada, member, shared_agent, computer, issue, pages, form, status
):
    edit(ada, issue, assignee=shared_agent.pk)
    work, path = computer.start(), f"/issues/{issue.key}/assign"

    assert "Also stop Code Reviewer" in pages(ada).submit(path, assignee=member.actor.pk).content.decode()
    pages(ada).submit(path, form, assignee=member.actor.pk, start="false")

    assert (fresh(issue).assignee, run_of(work).status) == (member.actor, status)


def test_leaving_the_backlog_without_access_says_why_nothing_runs(ada, member, private_agent, pages):
    issue = open_issue(ada, status="backlog", assignee=private_agent.pk).issue

    assert "Ask its owner for access" in pages(member).toast(f"/issues/{issue.key}", status="todo")


def test_a_long_issue_opens_on_its_end_and_pages_in_the_rest(ada, issue, pages):
    root = say(ada, issue, "the very first").comment
    Comment.objects.bulk_create(Comment(issue=issue, author=ada.actor, body=f"number {n}.") for n in range(2000))
    say(ada, issue, "a late reply", parent=root.pk)

    opened = pages(ada).text(f"/issues/{issue.key}")
    widened = pages(ada).text(f"/issues/{issue.key}?show={re.search(r'data-show=.(\d+)', opened)[1]}", "timeline")

    assert (opened.count('class="comment"'), widened.count('class="comment"')) == (61, 121)
    assert all(text in opened for text in ("number 1999.", "a late reply", "the very first"))


@pytest.mark.parametrize(
    ("path", "queries"),
    [("/issues/ACM-1", 20), ("/issues", 8), ("/agents", 10), ("/runs", 7), ("/review", 8), ("/chats", 10)],
)
def test_a_page_makes_the_same_queries_however_much_it_shows(ada, computer, issue, pages, path, queries):
    def add_one_of_everything(number):
        agent = make_agent(ada, f"Agent {number}", runtime=computer.runtime.pk)
        open_issue(ada, assignee=agent.pk, start=False)
        tell(ada, open_chat(ada, agent), "Hello")
        computer.finish(computer.start())
        mention(ada, issue, agent)
        computer.finish(computer.start())
        mention(ada, issue, agent)
        computer.ask(computer.start())
        mention(ada, issue, agent)

    def count():
        browser.text(path)
        with CaptureQueriesContext(connection) as captured:
            browser.text(path)
        return len(captured)

    browser = pages(ada)
    add_one_of_everything(0)
    with_one = count()
    for number in range(1, 4):
        add_one_of_everything(number)

    assert (with_one, count()) == (queries, queries)
