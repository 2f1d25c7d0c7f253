import pytest

from agents.models import AgentGroupPermission
from crewroom.actions.members import change_role, remove_member
from crewroom.actions.resume import retry_run
from runs.models import Refusal, Run
from tests.support.cast import configure, fresh, make_agent, mention, open_chat, open_issue, say, sees, tell
from tests.support.teams import make_team
from workspace.errors import Forbidden
from workspace.models import User


def test_a_member_cannot_have_a_shared_agent_mention_a_private_one(
    member, issue, computer, shared_agent, private_agent
):
    mention(member, issue, shared_agent)

    computer.finish(computer.start(), "@private-eye over to you")

    assert not private_agent.runs.exists()
    assert Refusal.objects.visible_to(member).get().code == "unknown_name"


def test_access_is_that_of_the_person_who_began_the_chain(ada, member, issue, computer, shared_agent, private_agent):
    make_agent(ada, "Middle", runtime=computer.runtime.pk, access="workspace")

    for person in (member, ada):
        mention(person, issue, shared_agent)
        computer.finish(computer.start(), "@middle over to you")
        computer.finish(computer.start(), "@private-eye over to you")

    assert private_agent.runs.get().person == ada.member


def test_an_admin_cannot_retry_a_private_agents_run(ada, admin, issue, computer, private_agent):
    mention(ada, issue, private_agent)
    failed = computer.finish(computer.start(), outcome="failed")

    with pytest.raises(Forbidden, match="Access doesn't include Adam Admin"):
        retry_run(by=admin, run=failed)
    assert Run.objects.get() == failed


def test_a_refusal_names_the_owner_of_a_teams_leader(ada, admin, issue, private_agent, pages):
    team = make_team(ada, private_agent)

    [refused] = say(admin, issue, f"@{team.slug} go").outcomes

    assert refused.reason.endswith("leader doesn't include Adam Admin. Ask Ada Lovelace, who owns it.")
    assert "Ask Ada Lovelace, who owns Private Eye." in pages(admin).text(f"/teams/{team.pk}")


def test_a_refusal_sends_no_one_to_an_owner_who_has_left(ada, admin, issue, private_agent):
    remove_member(by=admin, member=ada.member)

    [refused] = say(admin, issue, "@private-eye go").outcomes

    assert refused.reason.endswith("Its owner has left. An admin can adopt it.")


def test_revoking_access_cancels_queued_runs_and_leaves_running_ones(ada, member, issue, computer, shared_agent):
    running = mention(member, open_issue(ada).issue, shared_agent)
    computer.start()
    queued = [mention(member, issue, shared_agent), tell(member, open_chat(member, shared_agent), "Hello")]
    owners = mention(ada, issue, shared_agent)

    configure(ada, shared_agent, access="only_me")

    assert [fresh(run).status for run in (*queued, running, owners)] == ["cancelled", "cancelled", "running", "queued"]
    assert "Access doesn't include Milo Member" in fresh(queued[0]).reason


def test_the_person_is_told_why_though_the_agent_is_now_hidden_from_them(ada, member, issue, shared_agent):
    mention(member, issue, shared_agent)

    configure(ada, shared_agent, access="only_me")

    assert Refusal.objects.visible_to(member).get(issue=issue).code == "no_access"


def test_access_is_checked_again_when_the_run_starts(ada, member, issue, computer, shared_agent):
    refused, next_in_line = mention(member, issue, shared_agent), mention(ada, issue, shared_agent)
    AgentGroupPermission.objects.filter(content_object=shared_agent).delete()

    assert computer.claim().lease.run == str(next_in_line.pk)
    assert fresh(refused).status == "cancelled"
    assert Refusal.objects.visible_to(member).get(issue=issue).code == "no_access"


def test_a_demoted_admin_no_longer_sees_private_agents(owner, admin, private_agent):
    change_role(by=owner, member=admin.member, role="member")

    assert not sees(admin, private_agent)


def test_djangos_superuser_flag_gives_nothing(member, private_agent):
    User.objects.update(is_superuser=True)
    member.member.user.refresh_from_db()

    assert not sees(member, private_agent)
