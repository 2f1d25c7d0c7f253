import pytest

from crewroom import protocol
from crewroom.actions.approvals import decide_approval
from crewroom.actions.bearers import authenticate
from crewroom.actions.cancel import cancel_run
from runs.models import Approval
from tests.support.cast import at_work, configure, fresh, let_leases_lapse, mention, open_chat, open_issue, run_of, tell
from tests.support.rest import Api
from workspace.errors import Conflict, Forbidden


@pytest.fixture
def work(ada, issue, computer, private_agent):
    mention(ada, issue, private_agent)
    return computer.start()


@pytest.fixture
def approval(computer, work):
    return computer.ask(work)


def test_a_run_waits_and_says_for_what(approval, computer, work):
    assert (run_of(work).status, computer.decisions(work)) == ("waiting", [])
    assert "rm -r build" in run_of(work).reason


@pytest.mark.parametrize("allowed", [True, False])
def test_a_decision_is_repeated_until_the_tool_has_it(allowed, approval, ada, computer, work):
    decide_approval(by=ada, approval=approval, allowed=allowed)

    assert computer.decisions(work) == computer.decisions(work) == [("first", allowed)]
    assert (run_of(work).status, run_of(work).reason, fresh(approval).decided_by) == ("running", "", ada.actor)
    computer.report(work, protocol.PermissionAnswered(id="first", allowed=allowed))
    assert computer.decisions(work) == []


def test_no_token_can_decide_not_even_the_owners(approval, ada, work):
    for by in (at_work(work), authenticate(Api.of(ada).token)):
        with pytest.raises(Forbidden, match="No token can"):
            decide_approval(by=by, approval=approval, allowed=True)
    assert fresh(approval).allowed is None


def test_only_someone_who_may_run_the_agent_decides(approval, ada, admin, member, stranger):
    for by in (admin, member, stranger):
        assert not Approval.objects.for_decision_by(by).exists()
        with pytest.raises(Forbidden):
            decide_approval(by=by, approval=approval, allowed=True)
    assert Approval.objects.for_decision_by(ada).get() == approval


def test_a_chats_request_is_its_persons_alone(ada, member, computer, shared_agent):
    tell(member, open_chat(member, shared_agent), "Clean up")
    approval = computer.ask(computer.start())

    assert not Approval.objects.visible_to(ada).exists()
    with pytest.raises(Forbidden):
        decide_approval(by=ada, approval=approval, allowed=True)
    assert Approval.objects.for_decision_by(member).get() == approval


def test_a_request_is_decided_once(approval, ada):
    decide_approval(by=ada, approval=approval, allowed=False)

    with pytest.raises(Conflict):
        decide_approval(by=ada, approval=approval, allowed=True)
    assert fresh(approval).allowed is False


@pytest.mark.parametrize("key", ["first", "second"])
@pytest.mark.parametrize("command", ["rm -r build", "rm -r src"])
@pytest.mark.parametrize("used", [True, False])
def test_an_approval_covers_no_later_call(used, command, key, approval, ada, computer, work):
    decide_approval(by=ada, approval=approval, allowed=True)
    if used:
        computer.decisions(work)
        computer.report(work, protocol.PermissionAnswered(id="first", allowed=True))

    again = computer.ask(work, key, command)

    assert (again.allowed, again.call["input"]) == (None, {"command": command})
    assert (run_of(work).status, computer.decisions(work)) == ("waiting", [])


def test_a_person_cannot_allow_arguments_that_changed_while_they_read(approval, ada, computer, work):
    computer.ask(work, "first", "rm -r src")

    with pytest.raises(Conflict):
        decide_approval(by=ada, approval=approval, allowed=True)


def test_a_run_waits_until_all_its_requests_are_answered(approval, ada, computer, work):
    second = computer.ask(work, "second", "git push")

    decide_approval(by=ada, approval=approval, allowed=True)
    assert computer.decisions(work) == [] and "git push" in run_of(work).reason

    decide_approval(by=ada, approval=second, allowed=False)
    assert sorted(computer.decisions(work)) == [("first", True), ("second", False)]


def test_a_waiting_run_frees_its_slot_and_takes_the_next_free_one(approval, ada, computer, work, private_agent):
    configure(ada, private_agent, max_concurrent_runs=1)
    for _ in range(2):
        open_issue(ada, assignee=private_agent.pk)
    other = computer.start()

    decide_approval(by=ada, approval=approval, allowed=True)
    assert computer.decisions(work, other) == [] and "free slot" in run_of(work).reason

    computer.finish(other)
    assert computer.claim() is None
    assert computer.decisions(work) == [("first", True)]


def test_a_withdrawn_request_cannot_be_decided(approval, ada, computer, work):
    computer.report(work, protocol.PermissionAnswered(id="first", allowed=None))

    assert run_of(work).status == "running"
    with pytest.raises(Conflict):
        decide_approval(by=ada, approval=approval, allowed=True)


def test_a_cancelled_run_gets_no_decision(approval, ada, computer, work):
    decide_approval(by=ada, approval=approval, allowed=True)
    cancel_run(by=ada, run=run_of(work))

    assert computer.heartbeat(work) == [protocol.Stop(lease=work.lease)]


def test_a_request_still_stands_when_a_sleeping_computer_wakes(approval, ada, computer, work):
    let_leases_lapse()
    computer.connect(work.lease)

    assert run_of(work).status == "waiting"
    assert Approval.objects.for_decision_by(ada).get() == approval
