import pytest

from crewroom import protocol
from crewroom.actions.cancel import cancel_run
from crewroom.actions.resume import retry_run
from runs.models import Run
from tests.support.cast import at_work, edit, fresh, mention, open_chat, open_issue, run_of, say, tell
from workspace.errors import Conflict, Forbidden, Unauthenticated
from workspace.models import Comment


def texts(letters):
    return [protocol.Text(kind="stdout", text=letter) for letter in letters]


def test_events_are_stored_once_and_in_order_despite_resends_and_gaps(run, work, computer):
    sent = [(2, "ab"), (2, "ab"), (3, "bcd"), (8, "g"), (2, "a"), (6, "efg")]

    acks = [computer.report(work, *texts(letters), first_seq=seq).seq for seq, letters in sent]

    assert acks == [3, 3, 5, 5, 5, 8]
    stored = run.events.filter(kind="stdout").order_by("seq")
    assert [(event.seq, event.data["text"]) for event in stored] == list(enumerate("abcdefg", start=2))


def test_a_result_that_comes_after_a_gap_waits_for_the_gap(run, work, computer):
    ack = computer.report(work, protocol.Finished(outcome="succeeded", answer="Done."), first_seq=5)

    assert (ack.seq, fresh(run).status) == (1, "running")


def test_usage_is_a_total_and_unknown_is_not_zero(run, work, computer):
    computer.report(work, protocol.Usage(input_tokens=10, output_tokens=1), protocol.Usage(input_tokens=30))

    assert (fresh(run).input_tokens, fresh(run).output_tokens, fresh(run).cost_usd) == (30, None, None)


def test_the_step_says_what_the_run_is_doing_until_it_ends(run, work, computer):
    computer.report(work, protocol.ToolCall(id="1", title="Read\n" + "a" * 500))
    assert fresh(run).step == "Read " + "a" * 194 + "…"

    computer.finish(work)
    computer.report(work, *texts("x"))
    assert fresh(run).step == ""


def test_the_answer_becomes_the_agents_comment_and_leaves_the_issue_open(work, issue, computer, shared_agent):
    run = computer.finish(work, "  It is the index.\n")

    assert (run.status, run.output, run.answer.body) == ("succeeded", "It is the index.", "It is the index.")
    assert (run.answer.author_id, fresh(issue).status) == (shared_agent.pk, "todo")
    assert run.created_at <= run.claimed_at <= run.started_at <= run.finished_at


def test_the_longest_answer_is_delivered(work, computer):
    assert len(computer.finish(work, "a" * protocol.MAX_ANSWER_CHARACTERS).answer.body) == 200_000


def test_a_chats_answer_stays_in_the_chat_and_starts_no_one(ada, computer, shared_agent):
    chat = open_chat(ada, shared_agent)
    tell(ada, chat, "Hello @scout")

    computer.finish(computer.start(), "Ask @scout")

    assert [message.body for message in chat.messages.order_by("created_at")] == ["Hello @scout", "Ask @scout"]
    assert (Run.objects.count(), Comment.objects.count(), fresh(chat).title) == (1, 0, "Hello @scout")


@pytest.mark.parametrize("outcome", ["failed", "cancelled", "interrupted"])
@pytest.mark.parametrize("given", ["", "The key is wrong."])
def test_every_other_end_has_a_reason_and_posts_nothing(outcome, given, work, computer):
    run = computer.finish(work, "Half an answer", outcome, given)

    assert (run.status, run.answer) == (outcome, None)
    assert run.reason == given if given else "etry" in run.reason


@pytest.mark.parametrize(
    ("did", "status"),
    [("nothing", "failed"), ("a failed call", "failed"), ("a call", "succeeded"), ("a change", "succeeded")],
)
def test_a_turn_with_nothing_said_fails_unless_something_was_done(did, status, work, issue, computer):
    if "call" in did:
        computer.report(
            work, protocol.ToolCall(id="1", title="Edit", status="failed" if "failed" in did else "completed")
        )
    if did == "a change":
        edit(at_work(work), issue, status="done")

    assert computer.finish(work, " \n").status == status


def test_what_the_agent_did_in_another_run_does_not_count_for_a_silent_one(work, ada, computer, shared_agent):
    open_issue(ada, assignee=shared_agent.pk)
    computer.finish(computer.start())

    assert computer.finish(work, "").status == "failed"


def test_cancelling_a_queued_run(run, member, computer):
    cancel_run(by=member, run=run)
    cancel_run(by=member, run=run)

    assert (fresh(run).status, fresh(run).reason, computer.claim()) == ("cancelled", "Stopped by Milo Member.", None)


def test_a_cancelled_run_is_told_to_stop_and_its_late_answer_is_not_posted(run, work, ada, computer):
    cancel_run(by=ada, run=run)

    assert computer.heartbeat(work) == [protocol.Stop(lease=work.lease)]
    computer.report(work, protocol.Usage(cost_usd=0.5))
    late = computer.finish(work, "@scout go on")
    assert (late.status, late.answer, late.cost_usd, Run.objects.count()) == ("cancelled", None, 0.5, 1)


def test_a_request_in_flight_when_its_run_is_stopped_starts_nothing(run, work, ada, issue):
    agent = at_work(work)
    cancel_run(by=ada, run=run)

    with pytest.raises(Unauthenticated):
        say(agent, issue, "@scout go on")


def test_an_admin_may_stop_a_private_agents_run_and_another_member_may_not(ada, admin, member, issue, private_agent):
    run = mention(ada, issue, private_agent)

    with pytest.raises(Forbidden):
        cancel_run(by=member, run=run)
    cancel_run(by=admin, run=run)
    assert fresh(run).status == "cancelled"


def test_a_run_that_succeeded_is_neither_stopped_nor_retried(run, work, ada, computer):
    with pytest.raises(Conflict):
        retry_run(by=ada, run=run)
    computer.finish(work)

    for act in (cancel_run, retry_run):
        with pytest.raises(Conflict):
            act(by=ada, run=run)
    assert Run.objects.get().status == "succeeded"


@pytest.mark.parametrize("outcome", ["failed", "cancelled", "interrupted"])
def test_a_retry_is_a_new_run_for_whoever_asks_with_the_same_request(outcome, run, work, member, computer):
    computer.finish(work, outcome=outcome)

    retry = retry_run(by=member, run=run)
    again = computer.start()

    assert (run_of(again), retry.person, retry.trigger, fresh(run).status) == (retry, member.member, "retry", outcome)
    assert "the request" in again.prompt.partition("# What you are asked now")[2]
