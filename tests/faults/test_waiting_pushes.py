"""A push uses the git credentials of its computer's owner, so the right to it must hold when it goes out."""

import pytest

from crewroom import protocol
from crewroom.actions.agents import archive_agent
from crewroom.actions.approvals import decide_approval
from crewroom.actions.members import remove_member
from crewroom.actions.pushes import end_push, push_revision
from crewroom.actions.repositories import remove_repository, update_repository
from crewroom.actions.runtimes import share_runtime
from runs.models import Approval, Push
from tests.support.cast import at_work, configure, fresh, give_repository, inbox_of, make_agent, mention
from tests.support.rest import call_tool
from workspace.forms import RepositoryChanges


@pytest.fixture
def repository(owner, issue):
    return give_repository(owner, issue)


@pytest.fixture
def agent(admin, ada, computer):
    """The admin's, on Ada's computer."""
    share_runtime(by=ada, runtime=computer.runtime, shared=True)
    return make_agent(admin, "Coder", access="workspace", runtime=computer.runtime.pk, side_effect_policy="allow")


@pytest.fixture
def work_for(repository, issue, computer, agent):
    def worked(person, *, commits=True, asks_to_push=False):
        mention(person, issue, agent)
        work = computer.start()
        if asks_to_push:
            call_tool(at_work(work), "push_branch")
        revision = computer.commit(work) if commits else None
        computer.finish(work)
        return revision

    return worked


@pytest.fixture
def change(owner, admin, ada, member, computer, agent, repository):
    def move_to(address):
        update_repository(by=owner, repository=repository, changes=RepositoryChanges(address=address))

    return {
        "unshared": lambda: share_runtime(by=ada, runtime=computer.runtime, shared=False),
        "repository removed": lambda: remove_repository(by=owner, repository=repository),
        "repository moved": lambda: move_to("https://github.com/acme/till.git"),
        "address respelt": lambda: move_to("git@github.com:acme/shop.git"),
        "person removed": lambda: remove_member(by=owner, member=member.member),
        "access lost": lambda: configure(admin, agent, access="only_me"),
        "archived": lambda: archive_agent(by=admin, agent=agent),
        "deny": lambda: configure(admin, agent, side_effect_policy="deny"),
        "never": lambda: configure(admin, agent, policy={"never": ["push_branch"]}),
    }


def sent_on_return(computer):
    return [order.commit for order in computer.connect() if order.type == "push"]


@pytest.mark.parametrize(
    ("meanwhile", "of_a_person", "of_an_agent"),
    [
        ("unshared", "may no longer push from laptop", "is no longer shared"),
        ("repository removed", "no longer among the project's", "no longer among the project's"),
        ("repository moved", "address has changed", "address has changed"),
        ("address respelt", "", ""),
        ("person removed", "no longer in the workspace", "no longer in the workspace"),
        ("access lost", "may no longer push from laptop", "may no longer run Coder"),
        ("archived", "may no longer push from laptop", "Coder is archived"),
        ("deny", "", "policy is now deny"),
        ("never", "", "never: push_branch"),
    ],
)
@pytest.mark.parametrize("is_an_agents", [False, True])
def test_it_goes_out_only_if_it_still_may(
    is_an_agents, meanwhile, of_a_person, of_an_agent, work_for, change, member, issue, computer
):
    revision = work_for(member, asks_to_push=is_an_agents)
    if not is_an_agents:
        push_revision(by=member, revision=revision)

    change[meanwhile]()

    why, sent, push = of_an_agent if is_an_agents else of_a_person, sent_on_return(computer), Push.objects.get()
    assert (sent, bool(push.ended_at)) == (([], True) if why else ([revision.head], False)) and why in push.problem
    is_told = bool(is_an_agents and why and meanwhile != "person removed")
    assert (("push_failed", issue.key) in inbox_of(member)) == is_told


def test_an_agents_push_is_for_the_person_whose_run_asked_not_whose_run_committed(
    work_for, change, admin, member, issue, computer
):
    revision = work_for(member)
    work_for(admin, commits=False, asks_to_push=True)

    change["access lost"]()

    [order] = computer.pushes()
    end_push(computer.daemon, protocol.Pushed(id=order.id, problem="No rights."))
    assert order.commit == revision.head
    assert [("push_failed", issue.key) in inbox_of(person) for person in (admin, member)] == [True, False]


@pytest.mark.parametrize("who_leaves", ["its person", "who allowed it"])
def test_an_approved_push_stands_on_the_right_of_whoever_allowed_it(
    who_leaves, work_for, owner, admin, ada, member, agent, computer
):
    configure(admin, agent, side_effect_policy="confirm")
    work_for(member, asks_to_push=True)
    decide_approval(by=ada, approval=Approval.objects.get(), allowed=True)

    stays = ada if who_leaves == "its person" else member
    configure(admin, agent, access="specific", allowed_members=[stays.actor.pk])

    assert len(computer.pushes()) == (who_leaves == "its person")


def test_an_agent_does_not_push_for_someone_who_lost_access_while_it_ran(change, member, issue, agent, computer):
    mention(member, issue, agent)
    call_tool(at_work(work := computer.start()), "push_branch")
    computer.commit(work)
    change["access lost"]()

    computer.finish(work)

    assert "may no longer run Coder" in Push.objects.get().problem


def test_a_lapsed_push_does_not_take_a_later_persons_with_it(work_for, change, ada, member, computer):
    push_revision(by=member, revision=(revision := work_for(member)))
    change["access lost"]()

    own = push_revision(by=ada, revision=revision)

    assert own.by == ada.actor and [order.id for order in computer.pushes()] == [own.pk.hex]


def test_the_issue_says_why_unless_the_push_had_gone_out_already(work_for, change, ada, member, issue, computer, pages):
    push = push_revision(by=member, revision=(revision := work_for(member)))
    change["unshared"]()

    assert computer.pushes() == [] and "may no longer push from laptop" in pages(ada).text(f"/issues/{issue.key}")

    end_push(computer.daemon, protocol.Pushed(id=push.pk.hex))
    assert (fresh(push).problem, fresh(revision.branch).pushed) == ("", revision.head)
