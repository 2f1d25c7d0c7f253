import re
from html import unescape

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Agent
from crewroom.actions.runtimes import share_runtime
from tests.support.cast import configure, fresh, make_agent
from tests.support.manifests import EXAMPLE, applied
from tests.support.rest import Api

SHOP = {"name": "shop", "url": "https://shop.example/mcp"}
DOCS = {"name": "docs", "url": "https://docs.example/mcp"}


def diff_in(html):
    return [unescape(line) for line in re.findall(r'<span class="(?:added|removed)">(.*?)</span>', html)]


def test_restoring_makes_a_new_version_with_the_old_files_and_todays_secrets_and_access(ada, admin, member):
    skill = {"name": "tone", "content_md": "Be brief."}
    agent = make_agent(ada, "Bot", instructions="Old", skills=[skill], mcp_servers=[SHOP, DOCS], env={"KEY": "old"})
    servers = [
        SHOP | {"url": "https://new.example", "headers": {"Key": "for new"}},
        DOCS | {"headers": {"Key": "docs"}},
    ]
    changes = {"skills": [skill | {"content_md": "Be kind."}], "mcp_servers": servers, "env": {"KEY": "new"}}
    configure(ada, agent, instructions="New", access="workspace", **changes)
    path = f"/v1/agents/{agent.pk}/versions"

    assert Api.of(member).post(f"{path}/1/restore").status_code == 403
    restored = Api.of(admin).post(f"{path}/1/restore").json()

    assert [restored[name] for name in ("version", "accepted_version", "instructions", "access")] == [
        3,
        2,
        "Old",
        "workspace",
    ]
    setup = fresh(agent).latest_version.unseal()
    assert (setup.config.skills, setup.config.mcp_servers[0].url) == (agent.config.skills, SHOP["url"])
    assert (setup.secrets.env, setup.secrets.mcp_headers) == ({"KEY": "new"}, {"shop": {}, "docs": {"Key": "docs"}})
    api = Api.of(ada)
    assert [api.post(f"{path}/2/restore").json()["accepted_version"] for _ in range(2)] == [4, 4]
    assert fresh(agent).accepted_version.unseal().secrets.mcp_headers["shop"] == {"Key": "for new"}
    assert [api.post(f"{path}/{number}/restore").status_code for number in (0, 5, 10**30)] == [404] * 3


def test_a_clone_is_the_cloners_own_and_has_no_secrets_and_no_waiting_change(
    ada, admin, member, computer, shared_agent
):
    secrets = {"env": {"KEY": "value"}, "mcp_servers": [SHOP | {"headers": {"Key": "value"}}]}
    agent = configure(ada, shared_agent, instructions="Review", skills=[{"name": "tone", "content_md": "A"}], **secrets)
    configure(admin, agent, instructions="Not accepted")
    api, path = Api.of(member), f"/v1/agents/{agent.pk}/clone"

    clone = Agent.objects.get(pk=api.post(path).json()["id"])

    assert (clone.owner, clone.slug, clone.runtime, clone.config.access) == (
        member.member,
        "code-reviewer-copy",
        None,
        "only_me",
    )
    assert (clone.config.instructions, clone.config.skills) == ("Review", agent.config.skills)
    assert clone.latest_version.unseal().secrets.all() == clone.config.env == clone.config.mcp_servers[0].headers == []
    share_runtime(by=ada, runtime=computer.runtime, shared=True)
    assert [api.post(path, name="Mine").json()[name] for name in ("slug", "runtime")] == [
        "mine",
        str(computer.runtime.pk),
    ]


def test_two_versions_compare_down_to_their_files_and_the_owner_sees_as_much(ada, admin, pages):
    agent, browser = applied(ada, EXAMPLE), pages(ada)
    long = [f"Row {number}" for number in range(5000)]
    logo, rows = {"name": "logo.png", "content_base64": "AAAA"}, {"name": "rows.txt", "content": "\n".join(long)}
    configure(ada, agent, context_files=[rows], env={"KEY": "first value"})
    long[2500] = "Changed"
    skill = {
        "name": "reading-legal-notices",
        "content_md": "Oldest first.",
        "files": [{"path": "a.sh", "content": "ls"}],
    }
    configure(
        admin,
        agent,
        skills=[skill],
        context_files=[logo, rows | {"content": "\n".join(long)}],
        review_rules=[{"name": "Not a clear yes", "when": "false"}],
        output_type="pdf",
        max_cost_eur=2,
        env={"KEY": "second value"},
    )

    proposal = browser.text(f"/agents/{agent.pk}/heading")

    expected = {"+ Oldest first.", "+ ls", "- Row 2500", "+ Changed", '+   when: "false"', "+ PDF", "- 0.5", "+ 2"}
    assert expected <= set(diff_in(proposal)) and len(diff_in(proposal)) < 30
    assert "logo.png (added)" in proposal and "New value for KEY" in proposal and "second value" not in proposal
    configure(ada, agent, description="Other")
    backwards = browser.text(f"/agents/{agent.pk}/versions/compare?from=3&to=1").partition('id="comparison"')[2]
    assert {"- PDF", "+ Report", "- KEY"} <= set(diff_in(backwards)) and "scale.md (added)" in backwards
    assert browser.get(f"/agents/{agent.pk}/versions/compare?from=99").status_code == 404


def test_the_history_takes_the_same_queries_however_long_it_is(ada, member, computer, pages):
    agent, browser, counts = make_agent(ada, "Bot", access="specific"), pages(ada), []
    for number in range(4):
        people, runtime = ([], None) if number % 2 else ([member.actor.pk], computer.runtime.pk)
        configure(
            ada, agent, runtime=runtime, allowed_members=people, context_files=[{"name": "a", "content": str(number)}]
        )
        with CaptureQueriesContext(connection) as queries:
            history = browser.text(f"/agents/{agent.pk}/versions", region="versions")
        counts.append(len(queries))

    assert counts[1:] == [9] * 3 and "Edited a." in history and "+ Milo Member" in diff_in(history)


def test_the_page_applies_only_what_it_previewed(ada, pages):
    agent, browser, text = applied(ada, EXAMPLE), pages(ada), EXAMPLE.replace("0.5", "0.7").replace("\n", "\r\n")

    def submit(**fields):
        html = browser.submit("/agents/apply", manifest=text, **fields).content.decode()
        return diff_in(html), "".join(re.findall(r'name="previewed" value="(\w+)"', html))

    shown, previewed = submit()
    configure(ada, agent, max_minutes=5)
    shown_again, previewed = submit(previewed=previewed)

    assert (shown, shown_again) == (["- 0.5", "+ 0.7"], ["- 0.5", "+ 0.7", "- 5", "+ 60"])
    assert fresh(agent).config.max_cost_eur == 0.5
    submit(previewed=previewed)
    assert fresh(agent).config.max_cost_eur == 0.7
