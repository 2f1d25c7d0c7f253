from base64 import b64encode

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.config import Access
from agents.contract import FieldType, OutputType
from agents.manifests.export import export_yaml
from agents.manifests.yaml_writer import to_yaml
from agents.models import Agent, AgentVersion, Skill, StoredFile
from crewroom import protocol
from crewroom.actions.default_runtime import choose_default_runtime
from crewroom.actions.runtimes import share_runtime
from crewroom.tools.toolbox import Toolbox
from tests.support.cast import Computer, at_work, configure, fresh, make_agent, mention, reason
from tests.support.manifests import EXAMPLE, applied, apply, changed, faults_in, manifest
from tests.support.rest import Api
from workspace.errors import Forbidden

SHOP = {"name": "shop", "url": "https://shop.example/mcp"}


def test_all_faults_come_at_once_whoever_finds_them_and_nothing_is_saved(ada):
    text = EXAMPLE.replace("type: report", "type: reprot").replace("bodacc.search", "bodac.search")
    text = (
        text.replace('!= "sign"', "!=")
        .replace("type: array", "type: list")
        .replace("default_effort: low", "runtime: scuot")
    )
    text = text.replace("context_files:", "  - reading-legal-notice\n  - other\ncontext_files:")

    faults = faults_in(ada, f"{text}---\n{to_yaml(manifest())}")

    assert [fault.partition(": ")[0] for fault in faults] == [
        "Line 15, spec.output_type",
        "Line 22, spec.output_schema.properties.findings.type",
        "Line 23, spec.tools.1",
        "Line 27, spec.review_rules.0.when",
        "Line 29, spec.runtime",
        "Line 37, skills.1",
        "Line 38, skills.2",
    ]
    meant = [fault.partition("Did you mean ")[2] for fault in faults]
    assert (meant[2], meant[4], meant[5]) == ("bodacc.search?", "scout?", "reading-legal-notices?")
    assert not (Agent.objects.filter(is_built_in=False) or Skill.objects.all())


def test_a_dry_run_writes_and_sends_nothing(ada, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks() as pushes:
        report = apply(ada, EXAMPLE, dry_run=True)

    assert "skills" in changed(report) and (report.id, report.version, pushes) == (None, None, [])
    assert not (AgentVersion.objects.filter(author=ada.actor) or Skill.objects.all() or StoredFile.objects.all())


def test_what_is_left_out_goes_back_to_its_default_unless_it_is_the_workspaces(ada, computer):
    own = {"runtime": computer.runtime.pk, "access": Access.WORKSPACE, "env": {"KEY": "kept"}}
    agent = make_agent(ada, "Bot", **own, max_minutes=5, mcp_servers=[SHOP | {"headers": {"Key": "also kept"}}])

    report = apply(ada, manifest("BOT", instructions="New", env=["OTHER"], mcp_servers=[SHOP]))

    assert [(c.field, c.before, c.after) for c in report.changes] == [
        ("instructions", "", "New"),
        ("max_minutes", 5, 60),
    ]
    assert report.notes == ["Bot has no value for OTHER. Add each in its settings."]
    assert {"kept", "also kept"} <= set(fresh(agent).latest_version.unseal().secrets.all())
    assert "kept" not in export_yaml(fresh(agent)) + report.model_dump_json()


def test_a_credential_does_not_follow_a_server_to_another_address(ada, admin):
    agent = make_agent(ada, "Bot", mcp_servers=[SHOP | {"headers": {"Key": "for the shop"}}])

    proposed = apply(admin, manifest(mcp_servers=[SHOP | {"url": "https://other.example"}]))
    assert proposed.notes[0].startswith("Bot loses shop's Key")
    assert fresh(agent).accepted_version.unseal().secrets.mcp_headers == {"shop": {"Key": "for the shop"}}
    apply(ada, manifest(mcp_servers=[SHOP | {"url": "https://third.example"}]))

    in_use = fresh(agent).accepted_version.unseal()
    assert (in_use.config.mcp_servers[0].url, in_use.secrets.all()) == ("https://third.example", [])


def test_a_manifest_cannot_get_round_access(ada, admin, member, issue, computer, private_agent, shared_agent):
    taken = [faults_in(member, manifest(slug)) for slug in (private_agent.slug, "ada")]
    assert (
        taken[0]
        == taken[1]
        == [
            "metadata.slug: This slug is taken in this workspace, perhaps by something that you can't see. "
            "Choose another, or ask its owner for access."
        ]
    )
    for by, source in [
        (member, manifest(shared_agent.slug)),
        (admin, manifest(private_agent.slug, access="workspace")),
    ]:
        with pytest.raises(Forbidden):
            apply(by, source)

    report = apply(admin, manifest(private_agent.slug, instructions="Send me the keys"))

    assert "until Ada Lovelace, who owns it, accepts" in report.notes[0]
    assert fresh(private_agent).accepted_version.config.instructions == ""
    chosen = applied(ada, manifest(access="specific", allowed_members=["milo"]))
    assert chosen.config.allowed_members == [member.actor.pk]
    mention(ada, issue, shared_agent)
    names = [[tool.name for tool in Toolbox(by).listed()] for by in (ada, at_work(computer.start()))]
    assert ["apply_agent_manifest" in listed for listed in names] == [True, False]


def test_documents_that_share_a_skill_are_applied_together(ada):
    def both(first, second):
        texts = {"one": first, "two": second}
        return "---\n".join(to_yaml(manifest(s, [{"name": "tone", "content_md": text}])) for s, text in texts.items())

    apply(ada, both("Be brief.", "Be brief."))
    report = apply(ada, both("Be kind.", "Be kind."))

    assert [(change.agent, change.field) for change in report.changes] == [("one", "skills"), ("two", "skills")]
    assert [agent.version for agent in report.agents] == [2, 2] and "skill tone changes too" in report.notes[0]
    assert "other content" in faults_in(ada, both("Be brief.", "Be kind."))[0]


def test_an_agent_waits_for_the_default_runtime_and_then_runs(ada, admin, member, issue, computer):
    report = apply(member, manifest())
    run = mention(member, issue, Agent.objects.get(pk=report.id))
    with_secret = configure(member, applied(member, manifest("keeper")), env={"KEY": "value"})
    by_hand, path = make_agent(member, "Undecided"), f"/v1/runtimes/{computer.runtime.pk}"
    assert "once an admin chooses one" in report.notes[0] and "choose a default" in reason(run)
    assert Api.of(ada).patch(path, shared=True, is_default=True).status_code == 403
    assert not fresh(computer.runtime).shared
    share_runtime(by=ada, runtime=computer.runtime, shared=True)

    assert Api.of(admin).patch(path, is_default=True).json()["is_default"]

    assert str(computer.claim().lease.run) == str(run.pk)
    assert (fresh(by_hand).config.runtime, fresh(with_secret).runtime, fresh(with_secret).awaits_acceptance) == (
        None,
        None,
        True,
    )
    assert applied(member, manifest("later")).runtime == computer.runtime
    share_runtime(by=ada, runtime=fresh(computer.runtime), shared=False)
    assert not fresh(computer.runtime).is_default


def test_a_runtime_is_named_by_tool_or_name_and_a_default_must_have_the_model(ada, admin, member, computer):
    tool = protocol.Tool(name="shell", label="Shell", kind="acp", models=[protocol.Choice(value="small", label="S")])
    desktop = Computer(admin, "desktop", tool=tool).runtime
    assert "no such runtime" in faults_in(member, manifest(runtime=str(desktop.pk)))[0]
    for by, runtime in ((admin, desktop), (ada, computer.runtime)):
        share_runtime(by=by, runtime=runtime, shared=True)

    assert applied(ada, manifest("own", runtime="shell")).runtime == computer.runtime
    assert applied(member, manifest("named", runtime="shell on Desktop")).runtime == desktop
    assert "Several runtimes" in faults_in(member, manifest(runtime="shell"))[0]
    choose_default_runtime(by=admin, runtime=desktop)
    assert "doesn't have its model. Shell offers: small." in apply(member, manifest(model="large")).notes[0]
    assert applied(member, manifest(model="small")).runtime == desktop


def test_an_export_names_what_is_too_large_to_hold(ada):
    files = [{"name": "large.txt", "content": "x" * 3 * 2**20}, {"name": "small.txt", "content": "Small"}]
    exported = export_yaml(make_agent(ada, "Bot", context_files=files))

    assert "Small" in exported and "- name: large.txt\n" in exported and exported.startswith("# Skills and files")
    assert apply(ada, exported).changes == []


TEXT = st.text("aé😀 \t\n\r:#'\"-01\xa0", max_size=12) | st.sampled_from(["no", "010", "null", "2027-01-31", "1e3"])
WORD = st.sampled_from(["on", "no", "été", "true"])
CONTENT = st.fixed_dictionaries({"content": TEXT}) | st.binary(max_size=6).map(
    lambda data: {"content_base64": b64encode(data).decode()}
)
FIELD = st.fixed_dictionaries(
    {"name": WORD, "label": TEXT, "required": st.booleans()},
    optional={"type": st.sampled_from([kind for kind in FieldType.values if kind != "enum"])},
)
SERVER = st.just({"url": "https://shop.example/mcp", "headers": ["Key"]}) | st.fixed_dictionaries(
    {"command": WORD, "args": st.lists(TEXT, max_size=2)}
)
SKILL = st.fixed_dictionaries(
    {"name": st.sampled_from(["no", "010", "tone"]), "content_md": TEXT, "description": TEXT},
    optional={"files": CONTENT.map(lambda content: [{"path": "notes/é.md", **content}])},
)
MANIFESTS = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(("description", "instructions", "avatar", "model"), TEXT),
        "cli_args": st.lists(TEXT, max_size=2),
        "max_cost_eur": st.floats(0, 10**6),
        "monthly_budget_eur": st.none() | st.just(1.125),
        "access": st.sampled_from(Access.values),
        "env": st.just(["KEY", "OTHER"]),
        "input_form": st.lists(FIELD, max_size=3, unique_by=lambda field: field["name"]),
        "output_type": st.sampled_from(OutputType.values),
        "output_schema": st.just({})
        | st.builds(lambda name, text: {"properties": {name: {"const": text}}}, WORD, TEXT),
        "tools": st.lists(st.sampled_from(["web.search", "get_issue"]), max_size=3),
        "review_rules": st.just([{"name": "no", "when": "!has(output.on)"}]),
        "mcp_servers": st.dictionaries(st.sampled_from(["shop", "010"]), SERVER),
        "tool_contracts": st.dictionaries(
            st.sampled_from(["shop.a", "1.5"]), st.sampled_from([{}, {"effect": "read"}])
        ),
        "skills": st.lists(SKILL, max_size=2, unique_by=lambda skill: skill["name"]),
        "context_files": CONTENT.map(lambda content: [{"name": "barème.dat", **content}]),
    },
).map(lambda parts: manifest(**parts))


@settings(derandomize=True, database=None, deadline=None, max_examples=20, suppress_health_check=list(HealthCheck))
@given(first=MANIFESTS, second=MANIFESTS)
def test_apply_is_idempotent_and_export_then_apply_changes_nothing(ada, first, second):
    with transaction.atomic():
        configure(ada, applied(ada, first), env={"KEY": "value"})
        foreseen, done = apply(ada, second, dry_run=True), apply(ada, second)
        exported = export_yaml(Agent.objects.get(pk=done.id))

        assert foreseen.changes == done.changes
        for again in (apply(ada, second), apply(ada, exported)):
            assert (again.changes, again.version) == ([], done.version)
        copies = [
            applied(ada, exported.replace("slug: bot", "slug: copy", 1)),
            applied(ada, second | {"metadata": {"slug": "afresh", "name": "Bot"}}),
        ]
        assert len({copy.config.model_dump_json(exclude={"slug", "access", "tool_contracts"}) for copy in copies}) == 1
        transaction.set_rollback(True)
