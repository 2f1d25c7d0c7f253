"""What lets a program show and take names, and not ids."""

from tests.support.cast import mention, open_issue
from tests.support.rest import Api


def test_a_name_finds_only_those_whom_one_can_see(ada, member, stranger, private_agent):
    def called(who, name):
        return [actor["id"] for actor in Api.of(who).all(f"/v1/actors?name={name}")]

    for name in (private_agent.slug, private_agent.name.upper(), f"@{private_agent.slug}", private_agent.pk):
        assert called(ada, name) == [str(private_agent.pk)] and called(member, name) == called(stranger, name) == []
    assert {str(ada.actor.pk), str(member.actor.pk)} <= set(called(member, ""))
    assert not {str(private_agent.pk), str(stranger.actor.pk)} & set(called(member, ""))


def test_a_run_is_found_by_the_start_of_its_id(ada, issue, shared_agent):
    for one in (issue, open_issue(ada, "Another").issue):
        mention(ada, one, shared_agent)
    api = Api.of(ada)
    run = api.all("/v1/runs")[0]

    assert api.all(f"/v1/runs?id_prefix={run['id'][:8]}") == [run] and run["agent_name"] == shared_agent.name
    assert api.get("/v1/runs?id_prefix=xyz").status_code == 400
