import re
from html import escape
from itertools import count, takewhile

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.config import Access
from crewroom.actions.teams.clock import sweep_teams
from crewroom.actions.teams.rounds import advance
from crewroom.daemon.runner import CHECK_THEN_RETRY
from crewroom.protocol import Finished
from runs.models import Approval, TeamRun, Turn
from tests.support.cast import configure, edit, give_repository, let_leases_lapse, make_agent, run_of
from tests.support.team_runs import begin, make_desk, play_desk, spend, use_shop
from tests.support.teams import call, end_turn, make_team, start_all

MARKUP = "<i>\"'{{7*7}}"


def drawn(html):
    """The cards and arrows from top to bottom, each arrow with the columns that its row leaves out and spans."""
    crossing = r'<tr><td class="gap" colspan="(\d+)"></td><td class="goes-(\w+)" colspan="(\d+)">'
    found = re.findall(rf'(?:{crossing})?<div class="arrow[^>]*data-arrow="([^"]+)"|data-turn="(\w+)"', html)
    return [" ".join(filter(None, parts)).strip() for parts in found]


def words(html):
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def test_the_page_tells_the_whole_story_in_order(ada, computer, pages):
    team_run = begin(ada, make_desk(ada, computer).team, given=MARKUP)
    play_desk(computer, MARKUP)

    html = pages(ada).text(f"/team-runs/{team_run.pk}")

    assert drawn(html) == [
        *("succeeded", "message rejected", "1 right 2 message delivered"),
        *("3 right 2 delegation", "succeeded", "3 left 2 result succeeded", "succeeded"),
        *("write written", "write stale", "1 left 2 report succeeded"),
        *("succeeded", "1 left 4 report succeeded"),
        "succeeded",
    ]
    text = words(html)
    assert re.search("shop.refund Refused.*Result score_order.*goes on.*shop.find_return Succeeded", text)
    assert escape(team_run.journal.get(name="shop.refund").detail) in html
    for said in ("1 refused call", "1 rejected message", "1 stale write", "Shared state after round 2"):
        assert said in text
    assert "Rounds 4 of 6 Runs 5 of 12 Total cost €0.08" in text and "Untrusted: it read" in text
    assert escape(MARKUP) in html and "<i>" not in html and " style=" not in html


def test_what_is_not_in_the_journal_yet_shows_and_keeps_its_id(ada, computer, pages):
    team_run, browser = begin(ada, make_desk(ada, computer).team), pages(ada)
    intake = start_all(computer)["intake"]
    call(intake, "refund_request", order="A-17")

    before = browser.text(f"/team-runs/{team_run.pk}", "team-run")
    end_turn(computer, intake)
    after = browser.text(f"/team-runs/{team_run.pk}", "team-run")

    assert drawn(before) == ["running", "1 right 2 message pending"]
    assert drawn(after) == ["succeeded", "1 right 2 message delivered", "queued"]
    ids = [re.findall(r'<details id="((?:arrow|call)-[^"]+)"', html) for html in (before, after)]
    assert ids[0] == ids[1] and len(ids[0]) == 2
    assert "Total cost Unknown" in words(after) and "€0" not in after


def test_a_message_is_drawn_once_whenever_it_moves_into_the_journal_as_the_page_is_read(ada, computer, pages):
    team, browser = make_desk(ada, computer).team, pages(ada)

    @transaction.atomic
    def read_with_the_turn_ending(before_query):
        team_run, intake, to_go = begin(ada, team), start_all(computer)["intake"], count(before_query, -1)
        call(intake, "refund_request", order="A-17")

        def meanwhile(execute, *query):
            if next(to_go) == 0:
                end_turn(computer, intake)
            return execute(*query)

        with connection.execute_wrapper(meanwhile):
            html = browser.text(f"/team-runs/{team_run.pk}", "team-run")
        has_moved = not team_run.acts.exists()
        transaction.set_rollback(True)
        return html if has_moved else None

    pages_read = list(takewhile(bool, map(read_with_the_turn_ending, count())))

    assert len(pages_read) > 10 and {html.count('<details id="arrow-') for html in pages_read} == {1}


def test_an_issue_has_one_card_from_which_all_that_its_turns_need_is_reached(owner, ada, computer, issue, pages):
    give_repository(owner, issue)
    desk, browser, path = make_desk(ada, computer), pages(ada), f"/issues/{issue.key}"
    team_run = begin(ada, desk.team, issue)
    intake = start_all(computer)["intake"]
    assert "Intake is working" in words(browser.text(path))
    revision = computer.commit(intake)
    call(intake, "refund_request", order="A-17")
    spend(computer, intake, 1)
    end_turn(computer, intake)
    cashier = start_all(computer)["cashier"]
    use_shop(cashier, "find_return", order="A-17")
    use_shop(cashier, "refund", order="A-17")
    end_turn(computer, cashier, "Waiting to be allowed.")

    for html in (browser.text(path), browser.text(f"/team-runs/{team_run.pk}")):
        assert re.findall(r'data-(?:team-)?run="(\w+)"', html) == ["waiting"] and "at least €" in html.lower()
        assert f"/approvals/{Approval.objects.get().pk}" in html and f"/changes/{revision.pk}?only=run" in html
    own = browser.text(f"/runs/{cashier.lease.run}")
    assert f"/team-runs/{team_run.pk}" in own and "From Intake The message refund_request" in words(own)
    assert words(browser.text("/runs", "rows")).count("Team") == 2

    browser.submit(f"/team-runs/{team_run.pk}/stop")
    assert "Stopped by Ada Lovelace." in (html := browser.text(path)) and html.count("Run again") == 1
    browser.submit(f"/team-runs/{team_run.pk}/retry")
    assert re.findall(r'data-team-run="(\w+)"', html := browser.text(path)) == ["cancelled", "queued"]
    assert "Run again" not in html and TeamRun.objects.count() == 2


def test_a_turn_that_was_cut_off_is_settled_on_the_page(ada, computer, pages):
    team_run, browser = begin(ada, make_desk(ada, computer).team), pages(ada)
    run = run_of(start_all(computer)["intake"])
    let_leases_lapse()

    assert f"/runs/{run.pk}/settle" in browser.text(f"/team-runs/{team_run.pk}")
    assert 'data-workload="waiting"' in browser.text("/teams")
    browser.submit(f"/runs/{run.pk}/settle", attempt=1, go_on="true")
    assert re.search(r'<p class="aside">.*Ada Lovelace', browser.text(f"/team-runs/{team_run.pk}"))


def test_hand_offs_to_a_person_and_to_an_absent_member_are_drawn(ada, member, computer, issue, pages):
    lead, idle = make_agent(ada, "Lead", runtime=computer.runtime.pk), make_agent(ada, "Idle")
    team = make_team(ada, lead, idle, member.actor)
    browser, path, work = pages(ada), f"/team-runs/{begin(ada, team, issue).pk}", computer.start()
    for slug in (idle.slug, member.actor.slug):
        call(work, "hand_off", member=slug, task="x" * 3000)
    end_turn(computer, work)

    html = browser.text(path)
    assert drawn(html) == ["queued", "1 right 2 delegation", "1 right 4 delegation", "queued"]
    assert "Lead to Milo Member" in words(html) and "x" * 2001 not in html and "See all of it" in html
    assert "Idle has no runtime" in browser.text(f"/issues/{issue.key}")
    Turn.objects.exclude(due_at=None).update(due_at=timezone.now())
    sweep_teams()
    advance(run_of(work).team_run_id)
    end_turn(computer, computer.start())

    html = browser.text(path)
    assert drawn(html)[2:] == ["failed", "1 left 2 result absent", "succeeded"]
    assert "Done, without a member" in html and "Idle was absent." in html


def test_the_inbox_leads_to_a_team_run_that_failed(ada, computer, pages):
    begin(ada, make_desk(ada, computer).team)
    end_turn(computer, computer.start(), outcome="failed", reason="The disk is full.")

    [path] = re.findall(r'class="row-text" href="/w/acme([^"]+)"', pages(ada).text("/inbox"))

    assert "The disk is full." in (html := pages(ada).text(path)) and "Run again" in html


def test_a_member_that_was_refused_for_access_has_no_lane(ada, member, computer, issue, pages):
    desk = make_desk(ada, computer, private=["cashier"])
    team_run = begin(member, desk.team, issue)
    intake = start_all(computer)["intake"]
    call(intake, "refund_request", order="A-17")
    end_turn(computer, intake)
    end_turn(computer, start_all(computer)["intake"])

    theirs, owners = (pages(who).text(f"/team-runs/{team_run.pk}") for who in (member, ada))

    for trace in (str(desk.cashier.pk), "Cashier", "Its Access", "Not started"):
        assert trace in owners and trace not in theirs + pages(member).text(f"/issues/{issue.key}")
    assert "Intake to a member" in words(theirs) and "Runs 2 of 12" in words(theirs)


@pytest.mark.parametrize("on_issue", [True, False])
def test_a_hidden_member_shows_only_what_its_runs_would(on_issue, ada, member, computer, issue, pages):
    desk = make_desk(ada, computer, private=["cashier"])
    team_run = begin(ada, desk.team, issue if on_issue else None)
    play_desk(computer)

    html = pages(member).text(f"/team-runs/{team_run.pk}")

    for private in ("shop.", "Does what Cashier", "€0.04", "Version 1", str(team_run.runs.get(agent=desk.cashier).pk)):
        assert private not in html
    assert ("Cashier" in html) == on_issue and "Fraud check" in html


def test_a_reader_who_cannot_see_the_team_gets_its_name_and_state(ada, member, computer, issue, pages):
    desk = make_desk(ada, computer, private=["intake"])
    [outcome] = edit(ada, issue, assignee=desk.team.pk).outcomes
    end_turn(computer, start_all(computer)["intake"], outcome="failed", reason="PRIVATE")
    browser, path = pages(member), f"/team-runs/{outcome.run.team_run_id}"

    html = browser.text(f"/issues/{issue.key}")

    assert 'data-team-run="failed"' in html and "PRIVATE" not in html and "/team-runs/" not in html
    assert {browser.get(path).status_code, browser.post(f"{path}/retry").status_code} == {404}
    configure(ada, desk.intake, access=Access.WORKSPACE)
    assert "PRIVATE" in browser.text(f"/issues/{issue.key}")


def test_more_members_take_no_more_queries(ada, computer, issue, pages):
    lead, *aides = (make_agent(ada, f"Agent {n}", runtime=computer.runtime.pk) for n in range(10))
    browser, counts = pages(ada), []
    for members in (aides[:2], aides):
        team = make_team(ada, lead, *members, shared={"notes": {"writers": [aide.slug for aide in members]}})
        team_run, leading = begin(ada, team, issue), computer.start()
        for aide in members:
            call(leading, "hand_off", member=aide.slug, task="Look")
        end_turn(computer, leading)
        for work in start_all(computer).values():
            call(work, "write_shared", key="notes", value=1)
        for path in (f"/team-runs/{team_run.pk}", f"/issues/{issue.key}"):
            browser.text(path)
            with CaptureQueriesContext(connection) as queries:
                browser.text(path)
            counts.append(len(queries))
        layout = re.search(r"lanes as-(\w+)", browser.text(f"/team-runs/{team_run.pk}"))[1]
        assert layout == ("list" if members is aides else "lanes")
        browser.submit(f"/team-runs/{team_run.pk}/stop")

    assert counts[:2] == counts[2:] and counts[0] <= 24


def test_untrusted_is_loud_only_beside_a_refusal_and_the_list_names_the_state_as_the_page_does(ada, computer, pages):
    team_run = begin(ada, make_desk(ada, computer).team)
    play_desk(computer)

    html = pages(ada).text(f"/team-runs/{team_run.pk}")

    marks = re.findall(r'<p class="aside( warning)?">(?:(?!</p>).)*<span>Untrusted', html)
    assert list(map(bool, marks)) == [True, False, True, False, False]  # both cards of the cashier's turn
    assert "Runs Done Run Refund order A-17" in words(pages(ada).text(f"/teams/{team_run.team_id}"))


def test_a_teams_page_says_what_its_members_policies_forbid(ada, computer, pages):
    desk = make_desk(ada, computer)
    for agent in (desk.intake, desk.cashier):
        configure(ada, agent, policy={"deny": ["*"]})

    declared, plain = (
        re.findall(r"policy forbids (\w+)", pages(ada).text(f"/teams/{team.pk}"))
        for team in (desk.team, make_team(ada, desk.intake, desk.fraud))
    )

    assert (declared, plain) == (["refund_request", "write_shared", "score_order", "write_shared"], ["hand_off"])


def test_a_turn_that_was_cut_off_says_so_once_and_the_queue_names_its_team_and_request(ada, computer, pages):
    team_run = begin(ada, make_desk(ada, computer).team)
    call(intake := start_all(computer)["intake"], "refund_request", order="A-17")
    end_turn(computer, intake)
    reason = f"The daemon went down. {CHECK_THEN_RETRY}"
    computer.report(start_all(computer)["cashier"], Finished(outcome="interrupted", reason=reason))

    html = pages(ada).text("/review")

    assert words(html).count("of the work") == 1 and "retry" not in words(html)
    assert f"/team-runs/{team_run.pk}" in html and "Refund desk's run : Refund order A-17" in words(html)


def test_a_question_is_shown_once_where_it_can_be_answered(ada, computer, pages):
    team_run = begin(ada, make_desk(ada, computer).team)
    call(work := computer.start(), "ask_person", question="With postage?")
    end_turn(computer, work, "")

    on_the_teams_page = pages(ada).text(f"/team-runs/{team_run.pk}").partition('id="rounds"')[0]
    on_its_own = pages(ada).text(f"/runs/{run_of(work).pk}", region="state")

    assert [words(html).count("With postage?") for html in (on_the_teams_page, on_its_own)] == [1, 1]


def test_a_list_of_runs_names_a_members_turn_after_its_team_and_the_request(ada, computer, pages):
    team_run = begin(ada, make_desk(ada, computer).team, given="Refund order 7")
    play_desk(computer, "Fine")
    turn = team_run.turns.get(number=2)

    for path in ("/runs", f"/agents/{turn.agent_id}"):
        row = pages(ada).text(path).split(f"run-row-{turn.run_id}")[1].split("</a>")[0]
        assert f"A turn in {team_run.team.name}'s run: Refund order 7" in words(row)
