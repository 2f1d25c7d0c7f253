import pytest
from cryptography.fernet import Fernet

from crewroom.actions.agents import archive_agent
from runs.models import Refusal, Run
from tests.support.cast import configure, edit, fresh, mention, open_chat, open_issue, refusals, say, tell
from workspace.errors import Conflict, Forbidden
from workspace.models import ChatMessage


def asked_of(work):
    return work.prompt.partition("# What you are asked now")[2]


def test_mentioning_an_archived_agent_keeps_the_comment_and_gives_a_reason(ada, issue, shared_agent):
    archive_agent(by=ada, agent=shared_agent)

    posted = say(ada, issue, "@Code Reviewer please look")

    assert refusals(posted) == ["archived"]
    assert "Code Reviewer is archived" in fresh(posted.comment).refusals.get().reason
    assert not Run.objects.exists()


def test_mentioning_a_forbidden_agent_gives_a_reason_to_its_author_alone(ada, admin, issue, private_agent):
    posted = say(admin, issue, "@private-eye please look")

    assert refusals(posted) == ["no_access"]
    assert "Ask Ada Lovelace, who owns it." in Refusal.objects.visible_to(admin).get(comment=posted.comment).reason
    assert not Refusal.objects.visible_to(ada).exists()


def test_a_plain_comment_to_an_archived_assignee_gives_a_reason(ada, issue, shared_agent):
    edit(ada, issue, assignee=shared_agent.pk, start=False)
    archive_agent(by=ada, agent=shared_agent)

    assert refusals(say(ada, issue, "Any news?")) == ["archived"]


def test_an_assignment_outside_access_is_kept_and_explained(admin, private_agent):
    saved = open_issue(admin, assignee=private_agent.pk)

    assert saved.issue.assignee_id == private_agent.pk
    assert Refusal.objects.visible_to(admin).get(issue=saved.issue).code == "no_access"


def test_one_refusal_does_not_stop_the_other_mentions(admin, issue, private_agent, shared_agent):
    posted = say(admin, issue, "@private-eye @nobody @code-reviewer")

    assert refusals(posted) == ["no_access", "unknown_name"]
    assert Run.objects.get().agent == shared_agent


def test_a_chat_message_that_no_one_would_read_is_refused_whole(ada, member, shared_agent):
    chats = open_chat(member, shared_agent), open_chat(ada, shared_agent)
    archive_agent(by=ada, agent=configure(ada, shared_agent, access="only_me"))

    with pytest.raises(Forbidden, match="Access"):
        tell(member, chats[0], "Hello")
    with pytest.raises(Conflict, match="archived"):
        tell(ada, chats[1], "Hello")
    assert not ChatMessage.objects.exists()


def test_what_failed_runs_never_answered_goes_to_that_persons_next_run(ada, member, issue, computer, shared_agent):
    for text in ("the first", "the second"):
        mention(ada, issue, shared_agent, text)
        computer.finish(computer.start(), outcome="failed")

    mention(member, issue, shared_agent)
    for_member = computer.start()
    computer.finish(for_member)
    mention(ada, issue, shared_agent, "the third")
    for_ada = computer.start()
    computer.finish(for_ada)
    mention(ada, issue, shared_agent, "the fourth")

    assert "the first" not in asked_of(for_member)
    assert [asked_of(for_ada).count(f"the {nth}") for nth in ("first", "second", "third")] == [1, 1, 1]
    assert "the first" not in asked_of(computer.start())


def test_a_request_survives_a_run_that_failed_before_it_could_start(ada, issue, computer, shared_agent, settings):
    configure(ada, shared_agent, env={"KEY": "value"})
    mention(ada, issue, shared_agent, "the first")
    computer.finish(computer.start(), outcome="failed")
    run = mention(ada, issue, shared_agent, "the second")
    key, settings.ENCRYPTION_KEY = settings.ENCRYPTION_KEY, Fernet.generate_key().decode()

    assert computer.claim() is None
    assert fresh(run).status == "failed" and "encryption.key" in fresh(run).reason

    settings.ENCRYPTION_KEY = key
    mention(ada, issue, shared_agent, "the third")
    asked = asked_of(computer.start())
    assert [asked.count(f"the {nth}") for nth in ("first", "second", "third")] == [1, 1, 1]


@pytest.mark.parametrize("outcome", ["interrupted", "cancelled"])
def test_a_run_that_was_cut_off_is_not_repeated_unasked(outcome, ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent, "send the invoices")
    computer.finish(computer.start(), outcome=outcome)

    assert computer.claim() is None
    mention(ada, issue, shared_agent, "what happened?")
    assert "send the invoices" not in asked_of(computer.start())
