"""The limits that one request can meet."""

import json

from crewroom.integrations.skills.uploads import as_zip
from tests.input.builders import (
    case,
    dense,
    each,
    field,
    front_matter_of,
    github_json,
    loose,
    manifest_nested,
    nested,
    padded,
    route,
    rule,
    sheet,
    skill,
    skill_md,
    skill_of,
    spread,
    string_schema,
    text,
    tracker_csv,
    workbook_with,
)
from tests.input.limits.limit import Limit
from tests.support.batches import workbook
from tests.support.manifests import manifest


def webhooks(c, count, length=100):
    """The reply to the last. All are deleted again, so that no other case's events are sent."""
    url = f"{c.model.url}/".ljust(length, "a")
    replies = [c.post("/v1/webhooks", url=url) for _ in range(count)]
    for made in c.person.all("/v1/webhooks"):
        c.person.call("DELETE", f"/v1/webhooks/{made['id']}")
    return replies[-1]


LIMITS = [
    Limit("Name", "80", lambda c, n: c.agent(name=text(n))),
    Limit("Issue title", "500", lambda c, n: c.issue(title="🙂" * n)),
    Limit("Description, comment", "200,000", lambda c, n: c.issue(description=text(n))),
    Limit("Description, comment", "200,000", lambda c, n: c.post(f"/v1/issues/{c.key}/comments", body="🙂" * n)),
    Limit("Description, comment", "200,000", lambda c, n: c.post(f"/v1/chats/{c.chat}/messages", body=text(n))),
    Limit("Label's or project's", "255", lambda c, n: c.post("/v1/labels", name=text(n))),
    Limit("Label's or project's", "255", lambda c, n: c.post("/v1/projects", name=text(n))),
    Limit("Labels, or blockers", "100", lambda c, n: c.issue(labels=each(n, str)), slow=True),
    Limit("Labels, or blockers", "100", lambda c, n: c.issue(blocked_by=c.keys(n)), slow=True),
    Limit(
        "Issues in one bulk",
        "200",
        lambda c, n: c.post("/v1/bulk-edits", keys=c.keys(n), changes={"priority": "low"}),
        slow=True,
    ),
    Limit("[Outgoing webhooks]", "2,000", lambda c, n: webhooks(c, 1, length=n)),
    Limit("[Outgoing webhooks]", "20", lambda c, n: webhooks(c, n), slow=True),
    Limit("Attachment", "50 MiB", lambda c, n: c.raw(f"/v1/issues/{c.key}/attachments?name=a", bytes(n))),
    Limit("Attachment", "50 MiB", lambda c, n: c.raw("/v1/files?name=a", bytes(n), chunked=True), slow=True),
    Limit("File to import", "500 MiB", lambda c, n: c.imported(tracker_csv(n)), slow=True),
    Limit(
        "File to import",
        "20,000",
        lambda c, n: c.imported(b"Summary,Issue key" + b",c" * (n - 2) + b"\nA,A-1\n"),
        slow=True,
    ),
    Limit(
        "File to import",
        "2 million",
        lambda c, n: c.imported(b"Summary,Issue key,C\nA,A-1," + b"x" * n),
        slow=True,
        says="2,000,000",
    ),
    Limit("File to import", "100", lambda c, n: c.imported(github_json(n)), slow=True),
    Limit("Agent's instructions", "60,000", lambda c, n: c.agent(instructions=text(n))),
    Limit("Agent's instructions", "60,000", lambda c, n: c.post("/v1/projects", name="Brief", brief=text(n))),
    Limit(
        "[The builder]",
        "10,000",
        lambda c, n: c.post("/v1/agents/builds", description=text(n), runtime=c.provider),
        slow=True,
    ),
    Limit(
        "A procedure", "60,000", lambda c, n: c.post("/v1/agents/from-sop", text=text(n), runtime=c.provider), slow=True
    ),
    Limit("Agent's skills", "50", lambda c, n: c.agent(skills=each(n, skill)), slow=True),
    Limit(
        "Agent's skills", "50", lambda c, n: c.agent(context_files=each(n, lambda name: {"name": name, "content": "A"}))
    ),
    Limit(
        "Agent's skills",
        "10 MiB",
        lambda c, n: c.raw(f"/v1/agents/{c.bot['id']}/context-files?name=a.txt", b"a" * n, chunked=True),
        slow=True,
    ),
    Limit("A skill", "64", lambda c, n: c.skill(name="a" * n)),
    Limit("A skill", "1,024", lambda c, n: c.skill(description=text(n))),
    Limit("A skill", "200,000", lambda c, n: c.skill(content_md=text(n - 1) + "\n")),
    Limit("A skill", "20,000", lambda c, n: c.skills(front_matter_of(n))),
    Limit(
        "A skill", "500", lambda c, n: c.skill(files=each(n, lambda path: {"path": path, "content": "A"})), slow=True
    ),
    Limit("A skill", "10 MiB", lambda c, n: c.skills(skill_of(n)), slow=True, slack=100),
    Limit(
        "Skills in one",
        "100",
        lambda c, n: c.skills(as_zip("all", {f"{s}/SKILL.md": skill_md(s) for s in each(n, str)})),
        slow=True,
    ),
    Limit(
        "Skills in one",
        "20,000",
        lambda c, n: c.skills(as_zip("all", {"a/SKILL.md": skill_md()} | dict.fromkeys(each(n - 1, str), b""))),
        slow=True,
    ),
    Limit(
        "Skills in one",
        "50 MiB",
        lambda c, n: c.skills(
            as_zip(
                "all",
                {
                    f"s{at}/{name}": content
                    for at, size in enumerate(spread(n, 6))
                    for name, content in (("SKILL.md", skill_md(f"s{at}")), ("a.bin", bytes(size)))
                },
            )
        ),
        slow=True,
        slack=1000,
    ),
    Limit("Agent's variables", "100", lambda c, n: c.agent(env=dict.fromkeys(each(n, str.upper), "a"))),
    Limit("Agent's variables", "32,000", lambda c, n: c.agent(env={"A": "x" * n})),
    Limit(
        "Agent's variables",
        "256,000",
        lambda c, n: c.agent(env={f"A{at}": "x" * size for at, size in enumerate(spread(n, 9))}),
        slack=100,
    ),
    Limit(
        "Agent's MCP servers",
        "20",
        lambda c, n: c.agent(mcp_servers=each(n, lambda name: {"name": name, "command": "a"})),
    ),
    Limit("Agent's MCP servers", "50", lambda c, n: c.agent(cli_args=["a"] * n)),
    Limit(
        "A team's [scenarios]", "200", lambda c, n: c.team(scenarios=each(n, lambda name: {"name": name})), slow=True
    ),
    Limit(
        "A team's [scenarios]",
        "500",
        lambda c, n: c.team(
            messages={"m": route(c)}, scenarios=[{"name": "A", "given": [{"message": "m", "from": c.bot["slug"]}] * n}]
        ),
        slow=True,
    ),
    Limit(
        "A team's [scenarios]",
        "500",
        lambda c, n: c.team(scenarios=[{"name": "A", "model": {c.bot["slug"]: [{"end_turn": True}] * n}}]),
        slow=True,
    ),
    Limit(
        "A team's [scenarios]",
        "100,000",
        lambda c, n: c.team(scenarios=[{"name": "A", "input": text(n)}]),
        slow=True,
        slack=2,
    ),
    Limit("Form fields", "100", lambda c, n: c.agent(input_form=each(n, field))),
    Limit(
        "Form fields", "500", lambda c, n: c.agent(input_form=[field("a") | {"type": "enum", "options": each(n, str)}])
    ),
    Limit(
        "Form fields",
        "50",
        lambda c, n: c.agent(output_type="json", review_rules=each(n, lambda name: rule(9) | {"name": name})),
        slow=True,
    ),
    Limit(
        "A [policy's]",
        "200",
        lambda c, n: c.agent(policy={"default": "allow", "never": [{"tool": "create_issue"}] * n}),
        slow=True,
    ),
    Limit(
        "A [policy's]",
        "20",
        lambda c, n: c.agent(
            mcp_servers=[{"name": "a", "command": "a"}],
            tool_contracts={"a.b": {"effect": "read", "attests": each(n, str)}},
        ),
    ),
    Limit("Agent's examples", "10", lambda c, n: c.agent(examples=each(n, lambda name: case(name=name)))),
    Limit("Agent's examples", "20,000", lambda c, n: c.agent(examples=[{"name": "A", "input": text(n)}]), slack=2),
    Limit("A [team's]", "200", lambda c, n: c.team(members=[{"member": id} for id in c.agents(n - 1)]), slow=True),
    Limit("A [team's]", "500", lambda c, n: c.team(members=[{"member": c.aide["id"], "role": text(n)}])),
    Limit("A [team's]", "200", lambda c, n: c.team(messages=dict.fromkeys(each(n, str), route(c))), slow=True),
    Limit("A [team's]", "200", lambda c, n: c.team(delegations=dict.fromkeys(each(n, str), route(c))), slow=True),
    Limit(
        "A [team's]",
        "200",
        lambda c, n: c.team(shared={key: {"writers": c.bot["slug"]} for key in each(n, str)}),
        slow=True,
    ),
    Limit("One request to a team", "100", lambda c, n: c.team(limits={"max_rounds": n})),
    Limit("One request to a team", "1,000", lambda c, n: c.team(limits={"max_runs": n})),
    Limit("One request to a team", "7", lambda c, n: c.team(limits={"max_wait_minutes": n * 24 * 60}), says="10,080"),
    Limit("Cases of a test", "10", lambda c, n: c.cases([case()] * n)),
    Limit("Cases of a test", "50", lambda c, n: c.up_to(n, lambda _: c.cases([case()] * 3, c.aide)), slow=True),
    Limit("What one case expects", "500", lambda c, n: c.cases([case(expect={"output": [1] * (n - 2)})] * 3)),
    Limit("What one case expects", "20,000", lambda c, n: c.cases([case(contains={"output": text(n)})] * 3), slack=14),
    Limit(
        "What one case expects", "20", lambda c, n: c.cases([case(conditions=["true"] * n), case(), case()]), slow=True
    ),
    Limit("A run's input", "250,000", lambda c, n: c.post(f"/v1/agents/{c.bot['id']}/runs", input=text(n)), slack=2),
    Limit("A run's input", "500 MiB", lambda c, n: c.run_with_files(spread(n, 11)), slow=True),
    Limit(
        "Output schema", "100,000", lambda c, n: c.agent(output_type="json", output_schema=string_schema(n)), slow=True
    ),
    Limit("Output schema", "2,000", lambda c, n: c.agent(output_type="json", review_rules=[rule(n)])),
    Limit("Nesting of an input", "40", lambda c, n: c.post(f"/v1/agents/{c.bot['id']}/runs", input=nested(n))),
    Limit("Manifest", "2 MiB", lambda c, n: c.raw("/v1/agents/validate", padded(manifest(), n))),
    Limit("Manifest", "50", lambda c, n: c.read_whole(manifest_nested(n))),
    Limit("Manifest", "200,000", lambda c, n: c.read_whole(b"[" + b"1," * (n - 1) + b"]"), slow=True, slack=2),
    Limit(
        "Manifest",
        "250",
        lambda c, n: c.raw(
            "/v1/agents/validate", "\n---\n".join(each(n, lambda slug: json.dumps(manifest(slug)))).encode()
        ),
        slow=True,
    ),
    Limit(
        "Repositories of a project",
        "10",
        lambda c, n: c.up_to(n, lambda at: c.post("/v1/repositories", project=c.project, address=f"/srv/{at}")),
    ),
    Limit("A run's open", "5", lambda c, n: c.at_work(n, c.ask_question), slow=True),
    Limit("A run's open", "20", lambda c, n: c.at_work(n, c.call_tool, side_effect_policy="confirm"), slow=True),
    Limit(
        "An MCP call's",
        "200,000",
        lambda c, n: c.at_work(1, lambda *call: c.call_tool(*call, text(n))),
        slow=True,
        slack=9,
    ),
    Limit("A catalogue tool's", "4,000", lambda c, n: c.patch("/v1/tool-settings", brave_api_key="k" * n), slow=True),
    Limit("A [batch's]", "50 MiB", lambda c, n: c.batch(sheet(300, cell="x" * 160_000).ljust(n, b"\n")), slow=True),
    Limit("A [batch's]", "50,000", lambda c, n: c.batch(sheet(n)), slow=True),
    Limit("A [batch's]", "200", lambda c, n: c.batch(sheet(1, n))),
    Limit("A [batch's]", "200,000", lambda c, n: c.batch(sheet(1, cell="x" * n)), slack=20),
    Limit(
        "A [batch's]",
        "1 million",
        lambda c, n: c.batch(sheet(n // 100 - 1, 100) + b"a\n" * (n % 100)),
        slow=True,
        says="1,000,000",
    ),
    Limit(
        "A [batch's]",
        "50 million",
        lambda c, n: c.batch(b"Request\n" + b"".join(b"x" * size + b"\n" for size in spread(n - 7, 300))),
        slow=True,
        says="50,000,000",
    ),
    Limit(
        "An xlsx workbook", "100 MiB", lambda c, n: c.batch(workbook_with(lambda _, size: [loose(n - size)])), slow=True
    ),
    Limit("An xlsx workbook", "200", lambda c, n: c.batch(workbook_with(lambda *_: [dense(n)], level=9)), slow=True),
    Limit(
        "An xlsx workbook",
        "2,000",
        lambda c, n: c.batch(workbook_with(lambda count, _: [b""] * (n - count))),
        slow=True,
    ),
    Limit(
        "An xlsx workbook",
        "100",
        lambda c, n: c.batch(workbook(dict.fromkeys(each(n, str), (["Request"], ["a"]))), sheet="n0"),
        slow=True,
    ),
    Limit(
        "An xlsx workbook", "50", lambda c, n: c.batch(workbook_with(lambda *_: [b"<a>" * n + b"</a>" * n])), slow=True
    ),
    Limit(
        "An xlsx workbook",
        "5 million",
        lambda c, n: c.batch(
            workbook_with(lambda *_: [b"<a>%s</a>" % (b"<c/>" * (size - 1)) for size in spread(n, 25)])
        ),
        slow=True,
        says="5,000,000",
        slack=1000,
    ),
    Limit(
        "[Automations]",
        "500",
        lambda c, n: c.up_to(
            n, lambda _: c.automation(), made=len(c.person.all("/v1/automations?limit=200")) if n == 500 else 0
        ),
        slow=True,
    ),
    Limit("[Automations]", "50,000", lambda c, n: c.automation(prompt=text(n), keep=False)),
    Limit("A webhook's body", "256 KiB", lambda c, n: c.deliver(padded({}, n))),
    Limit("A webhook's body", "256 KiB", lambda c, n: c.deliver(padded([], n), chunked=True)),
    Limit("Any other request body", "4 MiB", lambda c, n: c.raw("/v1/issues", padded({"title": "A"}, n))),
    Limit("Any other request body", "4 MiB", lambda c, n: c.raw("/v1/issues", padded({"title": "A"}, n), chunked=True)),
    Limit("Any other request body", "4 MiB", lambda c, n: c.form("/issues/new", b"title=A&more=".ljust(n, b"x"))),
    Limit(
        "Any other request body",
        "4 MiB",
        lambda c, n: c.raw("/v1/daemons/stored", padded({"heads": {}}, n), token=c.daemon),
    ),
    Limit(
        "Any other request body",
        "4 MiB",
        lambda c, n: c.raw("/mcp", padded({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, n), chunked=True),
        slow=True,
    ),
    Limit("A message on a socket", "8 MiB", lambda c, n: c.daemon_frame(n), says="1009"),
    Limit("A message on a socket", "8 MiB", lambda c, n: c.daemon_frame(n, pieces=9), says="1009", slow=True),
    Limit("A message on a socket", "8 MiB", lambda c, n: c.browser_frame(n), says="1009"),
    Limit("Wrong passwords", "5", lambda c, n: c.up_to(n, c.wrong_password), slow=True),
]
