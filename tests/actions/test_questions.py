import pytest

from crewroom import protocol
from crewroom.actions.cancel import cancel_run
from crewroom.actions.upkeep import recover_from_restart, sweep
from runs.models import Run
from tests.support.cast import at_work, configure, fresh, inbox_of, mention, open_chat, open_issue, refusals, say, tell
from tests.support.rest import Api


def ask(computer, text="By card or by voucher?"):
    computer.report(work := computer.start(), protocol.Session(id="s1", resumed=False))
    assert Api(work.token).post("/v1/run/questions", question=text).status_code == 204
    return work


@pytest.fixture
def waiting(ada, issue, computer, shared_agent):
    run = mention(ada, issue, shared_agent, "FIRST-REQUEST")
    run.work = ask(computer)
    computer.finish(run.work, "I'll wait.")
    return run


def question_on(issue):
    return issue.comments.get(body="By card or by voucher?")


def test_the_reply_resumes_that_run_and_starts_no_other(waiting, ada, issue, computer):
    assert (fresh(waiting).status, fresh(waiting).reason) == (
        "waiting",
        "Waiting for an answer: By card or by voucher?",
    )
    assert ("run_waiting", issue.key) in inbox_of(ada)
    assert Api(waiting.work.token).get("/v1/issues").status_code == 401

    say(ada, issue, "ANSWER", parent=question_on(issue).pk)
    resumed = computer.start()

    assert (resumed.lease.run, resumed.resume_session) == (str(waiting.pk), "s1")
    assert "ANSWER" in resumed.resume_prompt and "FIRST-REQUEST" not in resumed.resume_prompt
    assert all(text in resumed.prompt for text in ("FIRST-REQUEST", "By card or by voucher?", "ANSWER"))
    ended = computer.finish(resumed, "Refunded.")
    assert (ended.status, ended.answer.body, Run.objects.count()) == ("succeeded", "Refunded.", 1)
    assert list(ended.events.order_by("seq").values_list("seq", "kind")) == list(
        enumerate(["started", "session", "finished", "started", "finished"], 1)
    )
    assert waiting.work.prompt in ended.exact_prompt and ("run_waiting", issue.key) not in inbox_of(ada)


def test_it_frees_its_slot_and_outlasts_restarts_and_a_resent_end(waiting, ada, computer, shared_agent):
    configure(ada, shared_agent, max_concurrent_runs=1)

    recover_from_restart(only_server=True)
    computer.connect(waiting.work.lease)
    computer.connect()
    computer.report(waiting.work, protocol.Finished(outcome="succeeded", answer="I'll wait."), first_seq=3)
    sweep()

    assert (fresh(waiting).status, fresh(waiting).lease_expires_at) == ("waiting", None)
    assert mention(ada, open_issue(ada).issue, shared_agent) and computer.start()


def test_an_answer_that_comes_before_the_turn_ends_is_not_lost(ada, issue, computer, shared_agent):
    run = mention(ada, issue, shared_agent)
    work = ask(computer)

    say(ada, issue, "QUICK", parent=question_on(issue).pk)

    assert computer.finish(work).status == "queued"
    assert "QUICK" in computer.start().resume_prompt and Run.objects.get() == run


def test_a_colleague_answers_in_the_thread_if_access_includes_them(waiting, ada, member, admin, issue, shared_agent):
    configure(ada, shared_agent, access="specific", allowed_members=[member.actor.pk])

    assert refusals(say(admin, issue, "Card", parent=question_on(issue).pk))
    assert mention(member, issue, shared_agent, "something else") != waiting
    assert fresh(waiting).status == "waiting"
    assert say(member, issue, "Card", parent=question_on(issue).pk).outcomes[0].run == waiting


def test_an_agent_cannot_answer_for_its_person(waiting, ada, issue, computer, shared_agent, private_agent):
    mention(ada, issue, private_agent)

    say(at_work(computer.start()), issue, f"@{shared_agent.slug} card", parent=question_on(issue).pk)

    assert fresh(waiting).status == "waiting"


def test_after_a_stop_the_reply_starts_a_new_run(waiting, ada, issue):
    cancel_run(by=ada, run=waiting)

    assert say(ada, issue, "Card", parent=question_on(issue).pk).outcomes[0].run != waiting


def test_in_a_chat_the_next_message_is_the_answer_and_no_one_else_sees_the_question(
    ada, admin, computer, shared_agent, pages
):
    chat = open_chat(ada, shared_agent)
    run = tell(ada, chat, "Refund it")
    computer.finish(ask(computer))

    assert ["By card" in pages(person).text("/review") for person in (ada, admin)] == [True, False]
    assert tell(ada, chat, "Card") == run and "Card" in computer.start().resume_prompt
