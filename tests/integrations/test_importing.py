"""What an import does to a workspace."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from crewroom.actions.comment_changes import delete_comment
from crewroom.actions.imports import lifecycle
from crewroom.actions.imports import work as worker
from crewroom.actions.imports.people import link_person
from crewroom.integrations.records import CommentRecord
from runs.models import Run
from tests.support.cast import edit, found_by, fresh, mention, open_issue, run_of, say
from tests.support.importing import checked, counts, imported, notes, sample, work
from tests.support.teams import make_team
from workspace.errors import Conflict, Forbidden, TooLarge
from workspace.import_forms import ImportOptions, NewImport
from workspace.models import Actor, Comment, HistoryEntry, Import, Issue, Notification

HEADER = "Summary,Issue key,Status,Priority,Assignee,Labels,Parent,Comment,Description\n"


def test_it_starts_no_run_and_notifies_no_one(owner, ada, shared_agent, computer):
    said = "@code-reviewer @all @ada"
    imported(
        owner, HEADER + f"One,A-1,To Do,,Code Reviewer,,,01/Jan/25 9:00 AM;x;{said},{said}\nTwo,A-2,To Do,,Ada Lovelace"
    )

    assert not Run.objects.exists() and not Notification.objects.exists()
    assert [issue.assignee.kind for issue in Issue.objects.order_by("key")] == ["imported", "person"]


def test_imported_text_is_quoted_to_an_agent_whoever_it_names(owner, ada, private_agent, computer):
    imported(
        owner,
        "Summary,Issue key,Reporter,Comment\nTITLE-MARK,A-1,Ada Lovelace,01/Jan/25 9:00 AM;Ada Lovelace;SAID-MARK",
    )
    assert Comment.objects.get().author == ada.actor
    mention(ada, Issue.objects.get(), private_agent)

    run = run_of(computer.start())

    assert run.untrusted and "> Title: TITLE-MARK" in run.prompt and "> SAID-MARK" in run.prompt


@pytest.mark.parametrize("name", ["jira.csv", "linear.csv", "github.json"])
def test_a_repeat_changes_nothing_not_even_what_people_changed_since(owner, name):
    total = counts(imported(owner, sample(name)))[0]
    for issue in Issue.objects.all():
        edit(owner, issue, title="Ours", parent=None, labels=[])
    for comment in Comment.objects.all():
        delete_comment(by=owner, comment=comment)
    before = [list(model.objects.order_by("pk").values()) for model in (Issue, Comment, HistoryEntry, Actor)]

    job = imported(owner, sample(name))

    assert counts(job) == job.foreseen == (0, 0, total, 0)
    assert [list(model.objects.order_by("pk").values()) for model in (Issue, Comment, HistoryEntry, Actor)] == before


def test_a_newer_export_brings_only_what_changed_there(owner):
    imported(owner, HEADER + "One,A-1,To Do,Low,,old\nTwo,A-2\nThree,A-3\nFour,A-4")
    edit(owner, Issue.objects.get(key="A-1"), priority="urgent", add_labels=["ours"])

    job = imported(
        owner,
        HEADER + "Uno,A-1,Done,Low,,new\nTwo,A-2,,,,,,01/Jan/25 9:00 AM;x;Late\nThree,A-3,,,,,A-1\nFour,A-4\nFive,A-5",
    )

    one = Issue.objects.get(key="A-1")
    assert counts(job) == job.foreseen == (1, 3, 1, 0)
    assert (one.title, one.status, one.priority) == ("Uno", "done", "urgent")
    assert one.revision == 1  # or whoever is editing its description would be told of a conflict
    assert sorted(one.labels.values_list("name", flat=True)) == ["new", "ours"]
    assert (found_by(owner, "uno"), found_by(owner, "late"), one.children.get().key) == (["A-1"], ["A-2"], "A-3")
    assert set(HistoryEntry.objects.filter(imported=True).values_list("note", flat=True)) == {"Imported from Jira."}


DATED = (
    "Summary,Issue key,Created,Updated,Comment\n"
    "One,A-1,01/Jan/25 9:00 AM,02/Jan/25 9:00 AM,01/Jan/25 11:00 AM;x;Said\n"
    "Edited,A-2,01/Jan/25 9:00 AM,02/Jan/25 9:00 AM\n"
    "Answered,A-3,01/Jan/25 9:00 AM,02/Jan/25 9:00 AM\n"
    "Undated,A-4,,,No date"
)


def times():
    return list(Issue.objects.order_by("key").values_list("created_at", "updated_at", "comments__created_at"))


def january(day, hour):
    return datetime(2025, 1, day, hour, tzinfo=UTC)


def test_importing_again_in_another_zone_puts_the_times_right(owner):
    imported(owner, DATED)
    edit(owner, Issue.objects.get(key="A-2"), title="Ours")
    say(owner, Issue.objects.get(key="A-3"), "Ours")
    _, edited, answered, undated = times()

    job = imported(owner, DATED, timezone="Europe/Paris")

    assert counts(job) == job.foreseen == (0, 3, 1, 0)
    assert [note for _, _, note in notes(job)] == ["Its times move to the file's, read in Europe/Paris."] * 3
    assert times() == [
        (january(1, 8), january(2, 8), january(1, 10)),
        (january(1, 8), *edited[1:]),
        (january(1, 8), *answered[1:]),
        undated,
    ]
    assert counts(imported(owner, DATED, timezone="Europe/Paris")) == (0, 0, 4, 0)


def test_times_stay_when_no_zone_is_named_or_the_file_names_its_own(owner):
    imported(owner, DATED, timezone="Europe/Paris")
    imported(owner, sample("github.json"))
    before = times()

    jobs = [imported(owner, DATED), imported(owner, sample("github.json"), timezone="Asia/Tokyo")]

    assert [job.summary["updated"] for job in jobs] == [0, 0] and times() == before


def test_a_trackers_next_file_is_read_in_the_zone_of_its_last(owner, admin):
    imported(owner, DATED, timezone="Asia/Tokyo")
    imported(owner, DATED, timezone="Europe/Paris")
    checked(owner, DATED, timezone="America/Lima")
    other_tracker = imported(owner, sample("linear.csv"))

    job = imported(admin, DATED + "\nNew,A-5,01/Jan/25 9:00 AM")

    assert Issue.objects.get(key="A-5").created_at == january(1, 8) and counts(job) == (1, 0, 4, 0)
    assert [each.summary["timezone"] for each in (job, other_tracker)] == ["Europe/Paris", "UTC"]


def test_a_browsers_zone_serves_a_trackers_first_file_and_moves_nothing(owner, admin, pages):
    def through_the_page(who, zone, **again):
        browser = pages(who)
        browser.client.cookies["crewroom_zone"] = zone
        browser.submit(f"/settings/imports?name=jira.csv&size={len(DATED)}")
        job = work(
            lifecycle.add_part(by=who, job=Import.objects.latest("created_at"), offset=0, content=DATED.encode())
        )
        if again:
            browser.submit(f"/settings/imports/{job.pk}", again)
        browser.submit(f"/settings/imports/{job.pk}/start", timezone=work(job).summary["timezone"])
        assert work(job).state == "done"
        return job.summary["timezone"], Issue.objects.get(key="A-1").created_at

    assert through_the_page(owner, "Europe/Paris") == ("Europe/Paris", january(1, 8))
    assert through_the_page(admin, "Asia/Tokyo") == ("Europe/Paris", january(1, 8))
    Import.objects.all().delete()
    assert through_the_page(admin, "Asia/Tokyo") == ("Asia/Tokyo", january(1, 8))
    assert through_the_page(admin, "Asia/Tokyo", timezone="Asia/Tokyo") == ("Asia/Tokyo", january(1, 0))


def test_a_named_zone_outlasts_an_answer_about_dates(owner):
    job = checked(owner, DATED.replace("Jan", "03"), timezone="Europe/Paris")
    assert job.asks_date_order

    work(lifecycle.check_again(by=owner, job=job, options=ImportOptions(dates="day_first")))

    assert (job.state, job.timezone_name) == ("ready", "Europe/Paris")


@pytest.mark.parametrize("is_team", [False, True])
def test_a_newer_export_that_reassigns_calls_off_the_queued_run(is_team, owner, ada, shared_agent):
    imported(owner, HEADER + "One,A-1,To Do")
    edit(ada, Issue.objects.get(), assignee=(make_team(ada, shared_agent) if is_team else shared_agent).pk)

    imported(owner, HEADER + "One,A-1,To Do,,Ada Lovelace")

    assert Run.objects.get().status == "cancelled"


def test_a_parent_in_a_later_file_is_linked_then(owner):
    first = imported(owner, "Summary,Issue key,Issue id,Parent\nChild,A-2,12,11")
    assert "Its parent 11 isn't here" in notes(first)[0][2]

    imported(owner, "Summary,Issue key,Issue id\nParent,A-1,11")

    assert Issue.objects.get(key="A-2").parent.key == "A-1"


def test_links_that_go_in_a_circle_are_left_out_with_a_note(owner):
    job = imported(owner, "ID,Title,Status,Parent issue,Blocked by\nA-1,a,,A-2,A-1\nA-2,b,,A-3,A-3\nA-3,c,,A-1,A-2")

    assert Issue.objects.exclude(parent=None).count() == 2 and Issue.blocked_by.through.objects.count() == 1
    assert ["circle" in note for _, _, note in notes(job)] == [True] * 3


def test_keys_are_kept_where_they_are_free_and_new_issues_come_after(owner, issue):
    job = imported(owner, "Summary,Issue key\nClash,ACM-1\nNext,ACM-2\nFar,ACM-40\nOdd,no key at all")

    assert dict(Issue.objects.exclude(pk=issue.pk).values_list("title", "key")) == {
        "Clash": "ACM-41",
        "Next": "ACM-2",
        "Far": "ACM-40",
        "Odd": "ACM-42",
    }
    assert len(notes(job)) == 2 and fresh(issue).title == issue.title
    assert open_issue(owner).issue.key == "ACM-43"


def test_a_name_is_matched_by_address_or_linked_later_and_stays_linked(owner, ada, member):
    job = imported(owner, "ID,Title,Status,Creator,Assignee\nA-1,One,,ADA@example.com,m@old.example")
    assert (job.summary["matched_people"], job.summary["unmatched_people"]) == ({"ADA@example.com": "Ada Lovelace"}, 1)
    assert job.summary["unmatched_names"] == ["m@old.example"]
    stand_in = Issue.objects.get().assignee
    with pytest.raises(Forbidden):
        link_person(by=member, imported=stand_in, member=member.member)

    link_person(by=owner, imported=stand_in, member=member.member)
    imported(owner, "ID,Title,Status,Creator,Assignee\nA-2,Two,,ada@example.com,m@old.example")

    assert set(Issue.objects.values_list("creator", "assignee")) == {(ada.actor.pk, member.actor.pk)}


MANY = HEADER + "".join(f"Issue,A-{n},,,,,A-1,01/Jan/25 9:00 AM;x;Said\n" for n in range(2, 200)) + "Top,A-1"


def is_whole():
    return (Issue.objects.count(), Comment.objects.count(), Issue.objects.exclude(parent=None).count()) == (
        199,
        198,
        198,
    )


def test_an_import_that_fails_partway_goes_on_where_it_stopped(owner, monkeypatch):
    write = worker._WRITERS[CommentRecord]

    def write_then_fail(target, batch):
        had_some = Comment.objects.exists()
        write(target, batch)
        if had_some:
            raise OSError("disk full")

    job = checked(owner, MANY)
    with monkeypatch.context() as patched:
        patched.setitem(worker._WRITERS, CommentRecord, write_then_fail)
        work(lifecycle.start_import(by=owner, job=job))
    assert job.state == "stopped" and Comment.objects.count() == worker.FIRST_BATCH

    work(lifecycle.start_import(by=owner, job=job))

    assert counts(job) == (199, 0, 0, 0) and is_whole() and len(found_by(owner, "said")) == 198


def test_the_sweeper_replaces_a_silent_worker_and_the_old_one_writes_nothing(owner):
    job = lifecycle.start_import(by=owner, job=checked(owner, MANY))
    Import.objects.update(heard_at=timezone.now() - timedelta(minutes=2))
    lifecycle.resume_silent_imports()

    with pytest.raises(worker.Replaced):
        worker._write(job)
    assert not Issue.objects.exists()

    assert work(job).state == "done" and is_whole()


def test_who_may_import_and_how_much(owner, admin, member):
    with pytest.raises(Forbidden):
        checked(member, MANY)
    with pytest.raises(TooLarge, match="500 MiB"):
        lifecycle.begin_import(by=owner, new=NewImport(name="big", size=500 * 2**20 + 1))
    lifecycle.start_import(by=owner, job=checked(owner, MANY))
    with pytest.raises(Conflict):
        checked(admin, MANY)
    assert not Import.objects.visible_to(admin).exists()


def test_search_follows_an_import_with_comments_or_without_and_a_later_change(owner):
    file = "Summary,Issue key,Description,Comment\nQuiet,S-1,{},\nLoud,S-2,walrus,narwhal\n"

    imported(owner, file.format("ocelot"))
    before = [found_by(owner, word) for word in ("quiet ocelot", "loud walrus narwhal")]
    imported(owner, file.format("lynx"))

    assert before == [["S-1"], ["S-2"]]
    assert [found_by(owner, word) for word in ("ocelot", "lynx", "narwhal")] == [[], ["S-1"], ["S-2"]]
