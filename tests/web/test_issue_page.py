import re

import pytest

from runs.models import Run
from tests.support.cast import edit, fresh, mention, open_chat, open_issue, run_of, say, tell
from workspace.models import Comment, Notification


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

    assert "Ask Ada Lovelace, who owns it." in pages(admin).text(f"/issues/{issue.key}")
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
    path = "/edit"

    asked = pages(ada).submit(path, key=issue.key, assignee=shared_agent.pk)
    assert "Assign without starting" in asked.content.decode()
    assert fresh(issue).assignee is None
    pages(ada).submit(path, key=issue.key, assignee=shared_agent.pk, start="true", handoff_note="Begin with the tests")

    assert "Begin with the tests" in computer.claim().prompt


@pytest.mark.parametrize(("form", "status"), [({}, "running"), ({"stop_former": "on"}, "cancelled")])
def test_reassigning_offers_to_stop_the_former_assignee(
    ada, member, shared_agent, computer, issue, pages, form, status
):
    edit(ada, issue, assignee=shared_agent.pk)
    work, path = computer.start(), "/edit"

    assert (
        "Also stop Code Reviewer" in pages(ada).submit(path, key=issue.key, assignee=member.actor.pk).content.decode()
    )
    pages(ada).submit(path, form, key=issue.key, assignee=member.actor.pk, start="false")

    assert (fresh(issue).assignee, run_of(work).status) == (member.actor, status)


def test_leaving_the_backlog_without_access_says_why_nothing_runs(ada, member, private_agent, pages):
    issue = open_issue(ada, status="backlog", assignee=private_agent.pk).issue

    told = pages(member).toast(f"/issues/{issue.key}", status="todo")

    assert "an admin can tell you who that is" in told and "Ada" not in told


def test_a_long_issue_opens_on_its_end_and_pages_in_the_rest(ada, issue, pages):
    root = say(ada, issue, "the very first").comment
    Comment.objects.bulk_create(Comment(issue=issue, author=ada.actor, body=f"number {n}.") for n in range(2000))
    say(ada, issue, "a late reply", parent=root.pk)

    opened = pages(ada).text(f"/issues/{issue.key}")
    widened = pages(ada).text(f"/issues/{issue.key}?show={re.search(r'data-show=.(\d+)', opened)[1]}", "timeline")

    assert (opened.count('class="comment"'), widened.count('class="comment"')) == (21, 41)
    assert all(text in opened for text in ("number 1999.", "a late reply", "the very first"))


def test_news_on_an_open_issue_is_read_only_while_the_page_is_watched(ada, member, issue, pages):
    say(member, issue, "@ada look")
    browser, unread = pages(ada), Notification.objects.visible_to(ada).unread()

    browser.text(f"/issues/{issue.key}", region="timeline")
    assert unread.count() == 1
    browser.client.get(f"/w/acme/issues/{issue.key}", headers={"X-Region": "timeline", "X-Watched": "yes"})
    assert unread.count() == 0


def test_news_in_an_open_chat_is_read_only_while_the_page_is_watched(ada, shared_agent, computer, pages):
    chat = open_chat(ada, shared_agent)
    tell(ada, chat, "Hello")
    computer.finish(computer.start(), outcome="failed")
    browser, unread = pages(ada), Notification.objects.visible_to(ada).unread()

    browser.text(f"/chats/{chat.pk}", region="messages")
    assert unread.count() == 1
    browser.client.get(f"/w/acme/chats/{chat.pk}", headers={"X-Region": "messages", "X-Watched": "yes"})
    assert unread.count() == 0


def test_a_task_and_a_due_date_are_told_in_plain_words(ada, issue, pages):
    edit(ada, issue, description="- [ ] Try **Safari** on [iOS](https://example.com)", due_date="2031-03-04")

    page = pages(ada).text(f"/issues/{issue.key}")

    assert 'aria-label="Try Safari on iOS"' in page
    assert "to <b>Mar 4, 2031</b>" in page


def test_several_regions_come_in_one_answer_and_name_what_else_they_show(ada, issue, shared_agent, pages):
    def regions():
        return pages(ada).get(f"/issues/{issue.key}", region="properties related").json()

    assert not any("issues" in topics for topics in re.findall(r'data-live-too="(.*?)"', str(regions())))

    edit(ada, issue, assignee=shared_agent.pk)
    open_issue(ada, parent=issue.key)
    open_issue(ada, blocked_by=[issue.key])

    assert {id: re.findall(r'data-live-too="(.*?)"', html) for id, html in regions().items()} == {
        "properties": ["issues", f"agent:{shared_agent.pk}"],
        "related": ["issues"],
    }


def test_the_picker_ticks_an_agent_that_is_the_assignee(ada, shared_agent, issue, pages):
    edit(ada, issue, assignee=shared_agent.pk)

    picker = pages(ada).text(f"/pick/assignee?key={issue.key}")

    assert re.findall(r'value="([^"]*)"[^>]*aria-current', picker) == [str(shared_agent.pk)]
