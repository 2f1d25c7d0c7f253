from functools import partial

import pytest

from crewroom import protocol
from crewroom.actions.resume import retry_run
from runs.models import Run
from tests.support.cast import at_work, edit, mention, open_chat, open_issue, say, tell
from tests.support.rest import Api
from workspace.models import Comment


def test_assigning_and_mentioning_in_one_act_makes_one_run(ada, issue, shared_agent):
    for act in (partial(open_issue, ada), partial(edit, ada, issue)):
        saved = act(assignee=shared_agent.pk, description="@code-reviewer, @Code Reviewer")

        assert saved.issue.runs.get().requests.get().kind == "assignment"


def test_replying_to_and_mentioning_the_assignee_asks_it_once(ada, issue, computer, shared_agent):
    edit(ada, issue, assignee=shared_agent.pk)
    answer = computer.finish(computer.start()).answer

    [outcome] = say(ada, issue, "@code-reviewer again, @Code Reviewer", parent=answer.pk).outcomes

    assert outcome.run.requests.count() == 1


def test_twenty_comments_during_a_run_make_one_follow_up_that_holds_them_all(ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)
    first = computer.start()

    follow_ups = {mention(ada, issue, shared_agent, f"point {number}.").pk for number in range(20)}

    assert len(follow_ups) == 1
    assert computer.claim() is None
    computer.finish(first)
    asked = computer.start().prompt.partition("# What you are asked now")[2]
    assert [line for line in asked.splitlines() if "point" in line] == [f"@code-reviewer point {n}." for n in range(20)]


def test_each_person_gets_a_run_of_their_own(ada, member, issue, shared_agent):
    assert mention(ada, issue, shared_agent) != mention(member, issue, shared_agent)


def test_chat_messages_join_the_queued_run(ada, shared_agent):
    chat = open_chat(ada, shared_agent)

    assert tell(ada, chat, "One") == tell(ada, chat, "Two") != tell(ada, open_chat(ada, shared_agent), "Three")


def test_a_resent_post_makes_one_comment(ada, issue, shared_agent):
    post = partial(Api.of(ada).send, "POST", f"/v1/issues/{issue.key}/comments", {"body": "@code-reviewer look"})

    first, second = post(**{"Idempotency-Key": "k"}), post(**{"Idempotency-Key": "k"})

    assert (first.status_code, first.json()) == (second.status_code, second.json())
    assert (Comment.objects.count(), Run.objects.get().requests.count()) == (1, 1)


def test_a_resent_result_is_delivered_once(ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)
    work, finished = computer.start(), protocol.Finished(outcome="succeeded", answer="Fixed.")

    for first_seq in (2, 2, 3):
        computer.report(work, finished, first_seq=first_seq)

    assert Comment.objects.filter(author=shared_agent.pk).count() == 1


@pytest.mark.parametrize("posted", ["Fixed.", "Fixed.\n"])
def test_an_answer_that_the_agent_has_already_posted_is_not_posted_again(posted, ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)
    work = computer.start()
    comment = say(at_work(work), issue, posted).comment

    assert computer.finish(work, posted).answer == comment == Comment.objects.get(author=shared_agent.pk)


def test_retrying_twice_makes_one_run_that_is_asked_once(ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent, "the request")
    failed = computer.finish(computer.start(), outcome="failed")

    assert retry_run(by=ada, run=failed) == retry_run(by=ada, run=failed)
    assert computer.start().prompt.count("the request") == 1


def test_what_a_colleagues_retry_answered_is_not_asked_again(ada, member, issue, computer, shared_agent):
    mention(ada, issue, shared_agent, "delete the old branch")
    retry_run(by=member, run=computer.finish(computer.start(), outcome="failed"))
    computer.finish(computer.start())

    mention(ada, issue, shared_agent, "thanks")

    assert "delete the old branch" not in computer.start().prompt.partition("# What you are asked now")[2]
