"""An agent asks for a pull request, which is a side effect."""

import pytest

from crewroom.actions.approvals import decide_approval
from crewroom.actions.github_links import disconnect
from crewroom.actions.repositories import update_repository
from crewroom.tools.toolbox import Toolbox
from runs.models import Approval
from tests.support.cast import at_work, configure, inbox_of, mention, open_issue
from tests.support.github.work import do_pushes, make_calls
from tests.support.marks import repeat
from tests.support.rest import Api
from workspace.errors import Conflict, Forbidden
from workspace.forms import RepositoryChanges

ASKED = {"title": "Stream the export", "body": "It no longer buffers."}


@pytest.fixture
def start(connected, ada, issue, computer, private_agent):
    def started(side_effects, **settings):
        mention(ada, issue, configure(ada, private_agent, side_effect_policy=side_effects, **settings))
        return computer.start()

    return started


def call(work, name="open_pull_request", **arguments):
    return Toolbox(at_work(work)).call_own(name, arguments)


def carry_out(computer, github):
    do_pushes(computer, github)
    make_calls()
    return github.pulls


@pytest.mark.parametrize(
    ("side_effects", "policy", "told"),
    [
        ("deny", None, "side-effect policy is deny"),
        ("allow", {"never": ["push_branch"]}, "never: push_branch"),
        repeat("allow", {"allow": ["push_branch"]}, "default: deny"),
        repeat(
            "allow", {"deny": [{"tool": "open_pull_request", "when": "!has(args.draft)"}]}, "deny: open_pull_request"
        ),
    ],
)
def test_it_is_refused_by_tool_and_by_route(side_effects, policy, told, start, computer, github):
    work = start(side_effects, policy=policy)

    with pytest.raises(Forbidden, match=told):
        call(work, **ASKED)
    assert told in Api(work.token).post("/v1/run/pull-request", **ASKED).text

    computer.commit(work)
    computer.finish(work)
    assert not carry_out(computer, github) and not github.branches


@pytest.mark.parametrize("outcome", ["succeeded", repeat("failed")])
def test_under_allow_a_run_that_succeeds_opens_it_with_no_secret_in_it(outcome, start, computer, github):
    work = start("allow", env={"KEY": "s3cret-value-9"})
    call(work, body="I used s3cret-value-9.")
    revision = computer.commit(work)
    assert not carry_out(computer, github)

    computer.finish(work, outcome=outcome)

    made = [(pull.sha, pull.body.partition(" for ")[0]) for pull in carry_out(computer, github)]
    assert made == [(revision.head, "I used [secret].\n\nOpened by Private Eye")] * (outcome == "succeeded")


def test_under_confirm_one_approval_shows_all_that_will_be_done(start, ada, computer, github, pages):
    work = start("confirm")
    call(work, "push_branch")
    call(work, **ASKED, draft=True)
    revision = computer.commit(work)
    computer.finish(work)
    assert not carry_out(computer, github) and ("run_waiting", "ACM-1") in inbox_of(ada)
    queue, approval = pages(ada).text("/review"), Approval.objects.get()

    decide_approval(by=ada, approval=approval, allowed=True)

    [pull] = carry_out(computer, github)
    assert (pull.title, pull.draft, pull.sha) == (ASKED["title"], True, revision.head)
    for shown in (pull.title, pull.body, pull.base, pull.sha, pull.branch, "acme-bot", "true"):
        assert f"<dd>{shown}</dd>" in queue


@pytest.mark.parametrize(
    "meanwhile", ["another base", "a rule", *map(repeat, ("a refusal", "a commit", "a disconnection"))]
)
def test_an_approval_does_not_outlast(meanwhile, start, connected, owner, ada, private_agent, computer, github):
    call(work := start("confirm"), **ASKED)
    computer.commit(work)
    computer.finish(work)
    approval, base = Approval.objects.get(), RepositoryChanges(default_branch="release")
    {
        "a refusal": lambda: decide_approval(by=ada, approval=approval, allowed=False),
        "a commit": lambda: computer.commit(start("confirm")),
        "another base": lambda: update_repository(by=owner, repository=connected.link.repository, changes=base),
        "a rule": lambda: configure(ada, private_agent, policy={"never": ["open_pull_request"]}),
        "a disconnection": lambda: disconnect(by=owner, link=connected.link),
    }[meanwhile]()

    with pytest.raises(Conflict):
        decide_approval(by=ada, approval=approval, allowed=True)
    assert not carry_out(computer, github) and not github.branches


def test_conflict_markers_need_a_person_even_under_allow(start, computer, github):
    call(work := start("allow"))
    computer.commit(work, conflicts=["app.py"])
    computer.finish(work)

    assert Approval.objects.undecided().count() == 1 and not carry_out(computer, github)


def test_what_it_reads_after_asking_counts(start, owner, member, computer, github):
    policy = {"never": [{"tool": "push_branch", "when": "untrusted"}]}
    call(work := start("allow", policy=policy, access="specific", allowed_members=[owner.member.pk]))
    call(work, "get_issue", key=open_issue(member).issue.key)
    computer.commit(work)

    assert "No pull request was opened. Refused" in computer.finish(work).warning and not carry_out(computer, github)


def test_it_is_told_why_not_and_is_offered_the_tool_only_with_a_branch(start, pull, connected, owner, ada, computer):
    work = start("allow")
    with pytest.raises(Conflict, match="call push_branch"):
        call(work)
    disconnect(by=owner, link=connected.link)
    with pytest.raises(Conflict, match="connected to GitHub"):
        call(work)

    mention(ada, open_issue(ada).issue, at_work(work).run.agent)
    offered = [[tool.name for tool in Toolbox(at_work(one)).listed()] for one in (work, computer.start())]
    assert ["open_pull_request" in names for names in offered] == [True, False]


@pytest.mark.parametrize("is_pushed", [False, True])
@pytest.mark.parametrize("tightened", [{"side_effect_policy": "deny"}, {"policy": {"never": ["open_pull_request"]}}])
def test_one_that_waits_is_held_to_the_policies_as_they_then_stand(
    tightened, is_pushed, start, ada, private_agent, computer, github
):
    call(work := start("allow"), **ASKED)
    computer.commit(work)
    computer.finish(work)
    if is_pushed:
        do_pushes(computer, github)

    configure(ada, private_agent, **tightened)

    assert not carry_out(computer, github) and bool(github.branches) == is_pushed
    assert ("pull_failed", "ACM-1") in inbox_of(ada)
