from datetime import timedelta

import pytest

from crewroom.actions.agents import archive_agent
from crewroom.actions.automations import starting
from crewroom.actions.automations.changes import resume_automation, run_now
from crewroom.actions.automations.clock import sweep_automations
from crewroom.actions.members import remove_member
from runs.models import Automation, Firing, Run
from tests.support.automations import Clock, Sender, automate, outcomes
from tests.support.cast import configure, fresh, inbox_of, make_agent, open_issue
from tests.support.races import at_once
from workspace.errors import Forbidden, Invalid
from workspace.models import Notification

HOURLY = "0 * * * *"


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def test_down_for_ten_ticks_gives_one_catch_up_and_ticks_do_not_pile_up(clock, ada, private_agent, computer):
    automation = automate(ada, private_agent, cron=HOURLY)
    clock.sweep_after(minutes=29)
    assert outcomes(automation) == []

    clock.sweep_after(hours=10)
    clock.sweep_after(seconds=3)

    assert automation.firings.get().summary == "One catch-up for the ticks missed since 2027-01-04 09:00 UTC"
    assert f"{fresh(automation).next_run_at:%H:%M}" == "19:00"

    clock.sweep_after(hours=1)
    work = computer.start()
    clock.sweep_after(hours=1)
    computer.finish(work)
    clock.sweep_after(minutes=1)

    assert outcomes(automation) == ["succeeded", "skipped", "queued"]
    assert automation.firings.get(state="skipped").times == 2
    assert len({run.chain_id for run in Run.objects.filter(trigger="automation", person=ada.member, hop=0)}) == 2


def test_one_automation_that_throws_does_not_stop_the_others(clock, ada, private_agent, monkeypatch):
    names = ("Throws", "Damaged", "Sound")
    throws, damaged, sound = (automate(ada, private_agent, name, cron=f"{n} 9 * * *") for n, name in enumerate(names))
    Automation.objects.filter(pk=damaged.pk).update(timezone="Gone/Away")
    request_runs = starting.request_runs

    def throwing_after_the_run_is_made(by, triggers):
        made = request_runs(by, triggers)
        return 1 / 0 if by.automation_id == throws.pk else made

    monkeypatch.setattr(starting, "request_runs", throwing_after_the_run_is_made)

    clock.sweep_after(hours=1)
    clock.sweep_after(seconds=3)

    assert (outcomes(throws), outcomes(sound), Run.objects.count()) == (["refused"], ["queued"], 1)
    assert "server's log" in throws.firings.get().reason


@pytest.mark.parametrize(
    ("evening", "fired_at"), [("2027-03-27 22:00", "28 01:00"), ("2027-10-30 22:00", "31 00:30")], ids=["gap", "twice"]
)
def test_half_past_two_fires_once_on_the_nights_the_clocks_change(evening, fired_at, monkeypatch, ada, private_agent):
    clock = Clock(monkeypatch, evening)
    automation = automate(ada, private_agent, cron="30 2 * * *", timezone="Europe/Paris")

    for _ in range(6 * 6):
        clock.sweep_after(minutes=10)

    assert f"{automation.firings.get().started_at:%d %H:%M}" == fired_at  # a second tick would show as skipped


def test_racing_schedulers_and_senders_fire_each_once(transactional_db, clock, ada, private_agent):
    scheduled, sender = automate(ada, private_agent, cron=HOURLY), Sender(ada, private_agent)
    listening = automate(ada, private_agent, event="issue_created")
    open_issue(ada)
    clock.now += timedelta(minutes=30)

    replies = at_once(*[sweep_automations] * 3, *[sender.send] * 3)

    assert sorted(replies[3:]) == [200, 200, 202]
    assert [outcomes(each) for each in (scheduled, listening, sender.automation)] == [["queued"]] * 3
    assert Run.objects.count() == 3


def test_only_those_within_access_schedule_an_agent_or_run_it_now(ada, admin, member, private_agent):
    automation = automate(ada, private_agent, cron=HOURLY)

    with pytest.raises(Forbidden, match="Access doesn't include Adam"):
        automate(admin, private_agent, cron=HOURLY)
    with pytest.raises(Invalid, match="no agent or team with this id"):
        automate(member, private_agent, cron=HOURLY)
    with pytest.raises(Forbidden, match="Access doesn't include Adam"):
        run_now(by=admin, automation=automation)
    assert not Firing.objects.exists() and not Automation.objects.visible_to(member)

    configure(ada, private_agent, access="workspace")
    assert run_now(by=member, automation=automation).run.person == member.member


def test_revoked_access_refuses_each_tick_until_it_pauses_and_tells_once(clock, ada, member, shared_agent, computer):
    automation = automate(member, shared_agent, cron=HOURLY)
    clock.sweep_after(hours=1)
    configure(ada, shared_agent, access="only_me")
    assert computer.claim() is None

    for _ in range(5):
        clock.sweep_after(hours=1)

    assert outcomes(automation) == ["cancelled", "refused", "refused", "refused"]
    assert fresh(automation).paused and inbox_of(member) == [("auto_paused", None)]
    assert Notification.objects.get().path == f"/w/acme/automations/{automation.pk}"
    with pytest.raises(Invalid, match="Access doesn't include you"):
        resume_automation(by=member, automation=automation)


def test_only_its_own_failures_in_a_row_pause_it(clock, ada, member, shared_agent, computer):
    automation = automate(ada, shared_agent, cron=HOURLY)

    def tick(*ends):
        for end in ends:
            clock.sweep_after(hours=1)
            computer.finish(computer.start(), outcome=end)
        clock.sweep_after(seconds=3)

    tick("failed", "failed", "succeeded", "failed", "interrupted")
    run_now(by=member, automation=automation)
    computer.finish(computer.start(), outcome="failed")
    tick()
    assert not fresh(automation).paused

    tick("failed")
    assert fresh(automation).paused

    clock.sweep_after(days=1)
    resume_automation(by=ada, automation=automation)
    tick()
    assert (automation.firings.count(), fresh(automation).failures) == (7, 0)


def test_removing_its_creator_or_archiving_its_agent_pauses_it(clock, owner, ada, member, shared_agent):
    theirs, of_archived = (
        automate(member, shared_agent, cron=HOURLY),
        automate(ada, make_agent(ada, "Old"), cron=HOURLY),
    )

    remove_member(by=owner, member=member.member)
    archive_agent(by=ada, agent=of_archived.agent)
    clock.sweep_after(hours=1)

    assert fresh(theirs).paused_reason == "Milo Member is no longer in the workspace."
    assert fresh(of_archived).paused_reason == "Old was archived."
    assert not Firing.objects.exists()
