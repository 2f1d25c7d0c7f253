import pytest

from agents.models import Agent
from crewroom import protocol
from crewroom.actions.agents import adopt_agent, archive_agent, create_agent_on, restore_agent
from crewroom.actions.members import remove_member
from tests.support.cast import (
    Computer,
    configure,
    fresh,
    make_agent,
    mention,
    open_chat,
    open_issue,
    remote_servers,
    sees,
    tell,
)
from workspace.errors import Conflict, Forbidden, Invalid


def test_only_a_name_is_needed_and_the_agent_is_private(ada, member):
    agent = make_agent(ada, "Release Notes")

    assert (agent.slug, agent.config.access, agent.max_concurrent_runs) == ("release-notes", "only_me", 3)
    assert not sees(member, agent)


def test_a_taken_slug_gets_its_owners_name_and_then_a_number(ada):
    assert [make_agent(ada, "Bot").slug for _ in range(3)] == ["bot", "ada-bot", "ada-bot-2"]


@pytest.mark.parametrize("name", ["All", "Ada", "🤖", "---", "İ", "सहायक", "ﷺ" * 80, "a_ _b"])
def test_any_name_gives_a_slug_that_reaches_the_agent(name, ada, issue):
    agent = make_agent(ada, name)

    assert mention(ada, issue, fresh(agent)).agent == agent


@pytest.mark.parametrize("slug", ["all", "ADA", "scout", "ｓｃｏｕｔ"])
def test_a_chosen_slug_must_be_free(slug, ada, private_agent):
    with pytest.raises(Invalid, match="slug"):
        make_agent(ada, "Bot", slug=slug)
    with pytest.raises(Invalid, match="slug"):
        configure(ada, private_agent, slug=slug)


def test_an_agent_made_in_one_click_takes_its_owner_into_its_slug(ada, computer):
    agent = create_agent_on(by=ada, runtime=computer.runtime)

    assert (agent.name, agent.slug, agent.runtime) == ("Shell", "ada-shell", computer.runtime)


def test_only_members_can_be_chosen_and_only_under_specific(ada, member, stranger, scout, private_agent):
    for access, chosen in [("specific", stranger.actor), ("specific", scout.actor), ("only_me", member.actor)]:
        with pytest.raises(Invalid, match="allowed_members"):
            configure(ada, private_agent, access=access, allowed_members=[chosen.pk])


@pytest.mark.parametrize("resends_the_list", [True, False])
def test_leaving_specific_forgets_the_chosen(resends_the_list, ada, admin, member, private_agent):
    chosen = {"allowed_members": [member.actor.pk]}
    configure(ada, private_agent, access="specific", **chosen)

    configure(ada, private_agent, access="only_me", **(chosen if resends_the_list else {}))

    assert configure(admin, private_agent, description="Edited by an admin").config.allowed_members == []
    assert not sees(member, configure(ada, private_agent, access="specific"))


def test_options_are_those_that_the_tool_reports(ada):
    choices = [protocol.Choice(value="big", label="Big")]
    tool = protocol.Tool(name="coder", label="Coder", kind="acp", models=choices, efforts=choices)
    runtime = Computer(ada, tool=tool).runtime.pk

    with pytest.raises(Invalid) as refused:
        make_agent(ada, "Bot", runtime=runtime, model="huge", default_effort="big", service_tier="fast")

    assert refused.value.fields == {
        "model": "Coder offers: big.",
        "service_tier": "Coder has no service tiers. Leave this empty.",
    }


def test_archiving_cancels_every_unfinished_run_and_restoring_keeps_history(ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)
    computer.finish(computer.start())
    tell(ada, open_chat(ada, shared_agent), "Hello")
    waiting = computer.start()
    computer.ask(waiting)
    open_issue(ada, assignee=shared_agent.pk)
    running = computer.start()
    mention(ada, issue, shared_agent)

    archive_agent(by=ada, agent=shared_agent)

    ends = sorted(shared_agent.runs.values_list("status", "reason"))
    assert ends == [("cancelled", "Ada Lovelace archived Code Reviewer.")] * 3 + [("succeeded", "")]
    assert computer.heartbeat(waiting, running) == [protocol.Stop(lease=work.lease) for work in (waiting, running)]
    assert shared_agent not in Agent.objects.visible_to(ada).active()
    with pytest.raises(Conflict, match="archived"):
        open_chat(ada, shared_agent)

    restore_agent(by=ada, agent=shared_agent)

    assert computer.claim() is None
    mention(ada, issue, shared_agent)
    assert "Done." in computer.start().prompt


@pytest.fixture
def orphan(owner, ada, shared_agent):
    server = {"name": "docs", "url": "https://x.example", "headers": {"Authorization": "secret"}}
    configure(ada, shared_agent, instructions="Be kind.", env={"KEY": "secret"}, mcp_servers=[server])
    remove_member(by=owner, member=ada.member)
    return shared_agent


def test_an_admin_adopts_a_removed_members_agent_without_its_secrets_or_runtime(issue, orphan, admin):
    agent = adopt_agent(by=admin, agent=orphan)

    assert (agent.owner, agent.archived, agent.runtime, agent.config.access) == (admin.member, False, None, "only_me")
    computer = Computer(admin)
    mention(admin, issue, configure(admin, agent, runtime=computer.runtime.pk))
    work = computer.start()
    assert (work.env, remote_servers(work)[0][1], "Be kind." in work.prompt) == ({}, {}, True)
    assert not agent.versions.exclude(pk=fresh(agent).latest_id).exclude(sealed_secrets="").exists()


def test_a_removed_members_agent_cannot_be_restored_with_its_secrets(orphan, admin, member):
    with pytest.raises(Conflict, match="adopt"):
        restore_agent(by=admin, agent=orphan)
    with pytest.raises(Forbidden):
        adopt_agent(by=member, agent=orphan)


def test_a_current_members_agent_cannot_be_adopted(admin, private_agent):
    with pytest.raises(Conflict, match="still belongs to Ada"):
        adopt_agent(by=admin, agent=private_agent)
