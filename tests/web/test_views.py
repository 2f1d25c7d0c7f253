import re
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.cast import attach, edit, fresh, make_project, mention, open_issue, say
from tests.support.importing import imported
from workspace.models import Issue, Notification, SavedView


def keys(html):
    return [key.removeprefix("ACM-") for key in re.findall(r'data-issue="([^"]+)"', html)]


def groups(html):
    sections = [section for section in html.split('<section class="group')[1:] if not section.startswith(" is-empty")]
    return {re.search(r"<h2[^>]*>(.*?)</h2>", section)[1]: "".join(keys(section)) for section in sections}


@pytest.fixture
def five(ada, member):
    today, project = timezone.localdate(), make_project(ada).pk
    open_issue(ada, "Beta", priority="low", labels=["Bug", "UI"], due_date=today - timedelta(2), project=project)
    open_issue(ada, "alpha", priority="urgent", labels=["Bug"], assignee=ada.actor.pk, due_date=today + timedelta(3))
    open_issue(member, "Delta", status="in_progress", assignee=member.actor.pk, blocked_by=["ACM-1"], project=project)
    open_issue(ada, "Gamma", status="done", due_date=today - timedelta(9), parent="ACM-1")
    open_issue(ada, "Epsilon", blocked_by=["ACM-4"])


FILTERED = {
    "": "3215",
    "tab=closed": "4",
    "status=done&status=In+progress": "34",
    "priority=urgent&priority=low": "21",
    "assignee=me&assignee=none": "215",
    "creator=me&label=bug&label=ui": "21",
    "label=unknown": "",
    "project=checkout": "31",
    "project=(none)": "25",
    "due=overdue&tab=all": "1",
    "due=week": "21",
    "blocked=true": "3",
    "parent=acm-1&tab=all": "4",
    "q=gam": "4",
    "group=none&sort=title": "2135",
    "group=none&sort=due": "1253",
    "group=none&sort=oldest": "1235",
    "group=none&sort=manual": "5321",
}


def test_filters_and_orders(ada, five, pages):
    browser = pages(ada)

    assert {query: "".join(keys(browser.text(f"/issues?{query}"))) for query in FILTERED} == FILTERED
    assert keys(browser.text("/my-issues")) == ["2"]


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("layout=board", {"Todo": "215", "In progress": "3", "Done": "4"}),
        ("group=priority", {"Urgent": "2", "Low": "1", "No priority": "53"}),
        ("group=assignee", {"Ada Lovelace": "2", "Milo Member": "3", "No assignee": "15"}),
        ("group=label", {"Bug": "21", "UI": "1", "No label": "53"}),
        ("group=project", {"Checkout": "13", "No project": "25"}),
    ],
)
def test_groups(ada, five, pages, query, shown):
    assert groups(pages(ada).text(f"/issues?{query}")) == shown


def test_a_huge_group_leaves_room_for_the_others_and_pages_in_by_itself(owner, pages):
    imported(
        owner,
        "Summary,Issue key,Status\n"
        + "".join(f"One,A-{n},{'Blocked' if n > 10 else 'To Do'}\n" for n in range(1, 301)),
    )

    first, wider = pages(owner).text("/issues"), pages(owner).text("/issues?show-blocked=190", "rows")

    assert (len(keys(first)), first.count('data-show="110" data-of="blocked"'), len(keys(wider))) == (60, 1, 200)
    assert "A-1" in keys(first) and ">290<" in first


def test_a_saved_view_is_private_until_shared_and_only_its_maker_or_an_admin_changes_it(
    ada, member, admin, five, pages
):
    pages(ada).submit("/views/new", name="Bugs", query="label=Bug&sort=oldest")
    path = f"/views/{SavedView.objects.get().pk}"
    assert keys(pages(ada).text(path)) == ["1", "2"] and pages(admin).get(path).status_code == 404

    pages(ada).submit(f"{path}/edit", name="Bugs", query="label=UI", shared="on")

    assert keys(pages(member).text(path)) == ["1"] and len(keys(pages(member).text(f"{path}?layout=list"))) == 4
    assert [pages(person).post(f"{path}/delete").status_code for person in (member, admin)] == [403, 200]


def test_bulk_assignment_says_how_many_runs_it_will_start(ada, five, shared_agent, pages):
    open_issue(ada, status="backlog")
    form = {"key": ["ACM-1", "ACM-2", "ACM-3", "ACM-6"], "assignee": shared_agent.pk}

    asked = " ".join(re.sub("<[^>]+>", "", pages(ada).submit("/edit", form).text).split())

    assert "This starts 3 runs. 1 will wait" in asked and "1 issue is in the backlog" in asked
    assert not shared_agent.runs.exists()
    pages(ada).submit("/edit", form, start="true")
    assert shared_agent.runs.count() == 3


def test_moving_several_issues_out_of_the_backlog_asks_too(ada, shared_agent, pages):
    chosen = [open_issue(ada, status="backlog", assignee=shared_agent.pk).issue.key for _ in range(2)]

    assert "<strong>2 runs</strong>" in pages(ada).submit("/edit", key=chosen, status="todo").text
    assert not shared_agent.runs.exists()


def test_a_huge_status_is_counted_only_as_far_as_it_is_shown(owner, pages, monkeypatch):
    monkeypatch.setattr("crewroom.web.issue_groups.COUNTED", 3)
    for status in ["todo"] * 6 + ["backlog"] * 3:
        open_issue(owner, status=status)

    def counts(query):
        return [n for n in re.findall(r'</h2><span class="faint">([\d+]+)', pages(owner).text(query)) if n != "0"]

    assert counts("/issues") == ["3+", "3"]
    assert counts("/issues?show-todo=6") == counts("/issues?creator=me") == ["6", "3"]


def test_the_new_issue_form_shows_likely_duplicates(ada, issue, pages):
    open_issue(ada, "Dark mode")

    similar = pages(ada).text("/issues/new/similar?title=Exporting+times+out")

    assert "Export times out" in similar and "Likely duplicate" in similar and "Dark" not in similar


@pytest.mark.parametrize(("typed", "labels"), [("slow, perf", ["slow, perf"]), ("bug, ui", ["bug", "ui"])])
def test_the_new_issue_form_splits_labels_unless_one_has_that_name(ada, issue, pages, typed, labels):
    edit(ada, issue, labels=["slow, perf"])

    pages(ada).submit("/issues/new", title="New", labels=typed)

    assert sorted(Issue.objects.get(title="New").labels.values_list("name", flat=True)) == labels


def test_a_key_links_to_its_issue_only_where_it_is_one(ada, stranger, issue, pages):
    open_issue(stranger)
    say(ada, issue, "见ACM-1。 (ACM-1), not ACM-9, OTH-1, UTF-8, XACM-1, `ACM-1` or https://x.example/ACM-1")

    html = pages(ada).text(f"/issues/{issue.key}", "timeline")

    assert re.findall(r'<a href="/w/acme/issues/([^"]+)" title="Export times out"', html) == ["ACM-1", "ACM-1"]
    assert html.count("/w/acme/issues/ACM-9") == html.count("issues/OTH-1") == 0


def test_only_an_attached_image_is_loaded(ada, issue, pages):
    file = attach(ada, issue, "shot.png")
    edit(ada, issue, description=f"![ours](attachment:{file.uid}) ![theirs](https://x.example/a.png) ![x](/sign-out)")

    assert re.findall(r'<img src="([^"]+)"', pages(ada).text(f"/issues/{issue.key}", "text")) == [
        f"/w/acme/attachments/{file.uid}"
    ]


def test_opening_an_issue_reads_its_entries_but_a_live_update_does_not(ada, member, issue, pages):
    say(member, issue, "@ada")
    pages(ada).text(f"/issues/{issue.key}", "timeline")
    assert not Notification.objects.get().read

    pages(ada).text(f"/issues/{issue.key}")

    assert fresh(Notification.objects.get()).read


def test_an_issue_that_an_agent_works_on_pulses(ada, issue, shared_agent, computer, pages):
    mention(ada, issue, shared_agent)
    work = computer.start()
    assert "Agent working" in pages(ada).text("/issues?layout=board")

    computer.finish(work)

    assert "Agent working" not in pages(ada).text("/issues?layout=board")
