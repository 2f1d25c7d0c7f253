import pytest

from agents.directory import Directory
from crewroom.actions.agents import archive_agent
from crewroom.actions.comments import preview_comment
from crewroom.actions.issues import preview_new_issue
from runs.models import Chain, Refusal, Run
from tests.support.cast import configure, edit, fresh, make_agent, mention, open_issue, refusals, say
from workspace.errors import Invalid
from workspace.forms import IssueFields, NewComment
from workspace.markdown import render
from workspace.models import Comment


@pytest.fixture
def assigned(ada, issue, shared_agent):
    return edit(ada, issue, assignee=shared_agent.pk, start=False).issue


def started(result):
    return [(outcome.agent.slug, outcome.run.trigger) for outcome in result.outcomes if outcome.run]


def test_a_mention_leaves_the_assignee_as_it_is(ada, member, issue, shared_agent):
    edit(ada, issue, assignee=member.actor.pk)

    assert started(say(ada, issue, "@code-reviewer look")) == [("code-reviewer", "mention")]
    assert fresh(issue).assignee == member.actor


@pytest.mark.parametrize(
    ("status", "runs"),
    [("todo", 1), ("in_progress", 1), ("blocked", 1), ("backlog", 0), ("in_review", 0), ("done", 0), ("cancelled", 0)],
)
def test_a_plain_comment_starts_the_assignee_only_while_the_issue_is_being_worked_on(status, runs, ada, assigned):
    edit(ada, assigned, status=status)

    assert started(say(ada, assigned, "Any news?")) == [("code-reviewer", "comment")] * runs


@pytest.mark.parametrize(
    ("body", "runs"),
    [("@milo look", []), ("@all look", []), ("@scout look", ["scout"]), ("@nobody look", ["code-reviewer"])],
)
def test_a_comment_for_someone_else_does_not_start_the_assignee(body, runs, ada, member, assigned):
    assert [slug for slug, _ in started(say(ada, assigned, body))] == runs


def test_a_plain_comment_from_outside_access_is_just_a_comment(ada, admin, member, issue, private_agent):
    edit(ada, issue, assignee=private_agent.pk, start=False)

    assert say(admin, issue, "Any news?").outcomes == say(member, issue, "Any news?").outcomes == []


def test_a_reply_to_a_person_starts_no_one(ada, member, assigned):
    first = say(member, assigned, "/note A thought").comment

    assert say(ada, assigned, "Agreed", parent=first.pk).outcomes == []


def test_a_reply_to_an_agent_starts_it_with_the_thread(ada, issue, computer, shared_agent):
    question = say(ada, issue, "@code-reviewer why?").comment
    answer = computer.finish(computer.start(), "Because of the index.").answer

    posted = say(ada, issue, "Which one?", parent=answer.pk)

    assert started(posted) == [("code-reviewer", "reply")]
    assert answer.parent == answer.root == posted.comment.root == question
    assert "Because of the index." in computer.start().prompt


def test_a_reply_stays_on_its_issue(ada, issue):
    elsewhere = say(ada, open_issue(ada).issue, "Hello").comment

    with pytest.raises(Invalid) as refused:
        say(ada, issue, "Hello", parent=elsewhere.pk)
    assert list(refused.value.fields) == ["parent"]


@pytest.mark.parametrize(
    ("body", "runs"),
    [("/note", 0), ("/note @scout @nobody", 0), (" /NOTE\n@scout", 0), ("/notes are here", 1), ("See /note", 1)],
)
def test_a_note_starts_nothing(body, runs, ada, assigned):
    assert len(say(ada, assigned, body).outcomes) == Run.objects.count() == runs


def test_an_unticked_agent_does_not_run(ada, assigned, shared_agent):
    assert started(say(ada, assigned, "@scout @code-reviewer", skip_agents=[shared_agent.pk])) == [("scout", "mention")]
    assert say(ada, assigned, "Any news?", skip_agents=[shared_agent.pk]).outcomes == []
    assert open_issue(ada, description="@code-reviewer", skip_agents=[shared_agent.pk]).outcomes == []


def verdicts(outcomes):
    return [(outcome.agent, outcome.joined, outcome.refusal, outcome.reason) for outcome in outcomes]


def test_the_preview_writes_nothing_and_agrees_with_posting(ada, admin, member, assigned, private_agent):
    archive_agent(by=ada, agent=make_agent(ada, "Old Hand", access="workspace"))
    everyone = "@scout @code-reviewer @private-eye @old-hand @nobody @milo"
    seen = set()
    for by in (ada, admin, member):
        for body in ("Any news?", everyone, f"/note {everyone}", "`@scout`"):
            rows = [model.objects.count() for model in (Comment, Run, Chain, Refusal)]
            preview = preview_comment(by=by, issue=assigned, new=NewComment(body=body))
            for_new_issue = preview_new_issue(by=by, new=IssueFields(description=body))

            assert [model.objects.count() for model in (Comment, Run, Chain, Refusal)] == rows
            assert verdicts(preview) == verdicts(say(by, assigned, body).outcomes)
            assert verdicts(for_new_issue) == verdicts(open_issue(by, description=body).outcomes)
            seen |= {outcome.refusal or outcome.joined for outcome in preview}
    assert seen == {True, False, "no_access", "archived", "unknown_name"}


def test_the_preview_knows_of_the_chains_limit(ada, issue):
    body = " ".join(f"@{make_agent(ada, f'Agent {number}').slug}" for number in range(21))

    preview = preview_comment(by=ada, issue=issue, new=NewComment(body=body))

    assert [outcome.refusal for outcome in preview] == [None] * 20 + ["chain_limit"]
    assert verdicts(preview) == verdicts(say(ada, issue, body).outcomes)


def test_the_preview_lists_an_unticked_agent_so_that_it_can_be_ticked_again(ada, issue, scout):
    [outcome] = preview_comment(by=ada, issue=issue, new=NewComment(body="@scout", skip_agents=[scout.pk]))

    assert outcome.agent == scout


@pytest.mark.parametrize("text", ["@private-eye look", "@Private Eye look", "请@private-eye看"])
def test_a_hidden_agent_reads_exactly_like_an_unknown_name(text, ada, member, issue):
    before = say(member, issue, text)
    make_agent(ada, "Private Eye")
    after = say(member, issue, text)

    assert after.outcomes == before.outcomes
    assert (refusals(after), after.comment.mentions) == (["unknown_name"], {})


def test_an_ambiguous_name_is_refused_with_the_choices_that_the_writer_can_see(ada, admin, member, issue):
    make_agent(ada, "Helper", slug="ada-helper", access="workspace")
    make_agent(admin, "Helper", slug="adam-helper")

    [refused] = say(admin, issue, "@helper look").outcomes

    assert refused.refusal == "ambiguous_name" and "@ada-helper or @adam-helper" in refused.reason
    assert started(say(member, issue, "@helper look")) == [("ada-helper", "mention")]


def test_an_archived_namesake_does_not_make_a_name_ambiguous(ada, issue):
    archive_agent(by=ada, agent=make_agent(ada, "Helper", slug="old"))
    make_agent(ada, "Helper", slug="new")

    assert started(say(ada, issue, "@Helper look")) == [("new", "mention")]


def test_a_mention_survives_a_rename(ada, issue, shared_agent):
    comment = say(ada, issue, "@Code Reviewer look").comment

    configure(ada, shared_agent, name="Critic", slug="critic")

    assert "@Critic</span>" in render(comment.body, Directory(ada).labels(comment.mentions))
    for name in ("Critic", "Code Reviewer", "code-reviewer"):
        assert started(say(ada, issue, f"@{name} look")) == [("critic", "mention")]


def test_a_freed_slug_reaches_its_new_holder(ada, issue, shared_agent):
    configure(ada, shared_agent, slug="critic")
    heir = make_agent(ada, "Heir", slug="code-reviewer")

    assert mention(ada, issue, heir).agent == heir


def test_someone_elses_mention_does_not_tell_a_reader_a_hidden_agents_name(ada, member, issue, private_agent):
    comment = say(ada, issue, "@private-eye look").comment

    assert "Private Eye" not in render(comment.body, Directory(member).labels(comment.mentions))


def test_no_name_of_another_workspace_is_known(stranger, shared_agent):
    assert refusals(open_issue(stranger, description="@code-reviewer @ada")) == ["unknown_name"] * 2


def test_a_flood_of_unknown_names_gets_only_a_few_refusals(ada, issue):
    assert len(say(ada, issue, " ".join(f"@name{number}" for number in range(500))).outcomes) == 5
