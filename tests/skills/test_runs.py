"""What a run is given of its agent's skills and files."""

import pytest
from django.test import Client
from pydantic import ValidationError

from agents import providers
from crewroom import protocol
from crewroom.actions.claim import claim_for_built_in
from crewroom.actions.providers import add_provider
from crewroom.tools.materials import material_tools
from runs.materials import DOCUMENTS, context_path
from tests.support.cast import Computer, at_work, attach, configure, make_agent, mention
from tests.support.pdfs import pdf_of
from workspace.errors import Problem

SKILL = {"name": "notices", "description": "ABOUT", "content_md": "BODY", "files": [{"path": "a/b.md", "content": "B"}]}


def test_a_model_with_no_folder_is_told_of_skills_and_reads_on_demand(owner, ada, issue):
    tested = providers.Tested(
        providers.Connection("openai", "https://model.example", "key", "gpt-5.2"), {"gpt-5.2": "gpt-5.2"}
    )
    runtime = add_provider(by=owner, new=providers.NewProvider(kind="openai"), tested=tested).runtime
    files = [{"name": "scale.md", "content": "SMALL"}, {"name": "long.txt", "content": "x" * 20_000 + "END"}]
    agent = make_agent(ada, "Checker", runtime=runtime.pk, skills=[SKILL], context_files=files)
    attach(ada, issue, "quote.pdf", pdf_of("Société Exemple"))
    attach(ada, issue, "logo.png", b"\x89PNG\0")
    mention(ada, issue, agent)
    work = claim_for_built_in(runtime)
    configure(ada, agent, skills=[SKILL | {"content_md": "NEWER"}], context_files=[])
    attach(owner, issue, "later.txt")
    by = at_work(work)
    tools = {tool.name: tool for tool in material_tools(by.run)}

    def call(tool, **arguments):
        return tools[tool].call(by, arguments)

    assert [mark for mark in ("notices: ABOUT", "SMALL", "BODY", "xxx") if mark in work.prompt] == [
        "notices: ABOUT",
        "SMALL",
    ]
    assert "working folder" not in work.prompt
    assert call("load_skill", name="notices") == {"text": "BODY\n", "pages": 1, "files": ["a/b.md"]}
    assert call("read_skill_file", name="notices", path="./a/b.md")["text"] == "B"
    assert call("read_context_file", name="long.txt")["next_page"] == 2
    assert call("read_context_file", name="long.txt", page=2) == {"text": "END", "pages": 2}
    assert "Société Exemple" in call("read_attachment", name="attachments/quote.pdf")["text"]
    for tool, arguments, cause in (
        ("read_attachment", {"name": "logo.png"}, "neither UTF-8 text nor PDF"),
        ("read_attachment", {"name": "later.txt"}, "no such attachment"),
        ("read_context_file", {"name": "long.txt", "page": 3}, "last page of long.txt is 2"),
        ("load_skill", {"name": "other"}, "There are: notices"),
    ):
        with pytest.raises(Problem, match=cause):
            call(tool, **arguments)


def test_only_the_computer_at_work_on_a_run_gets_its_files(ada, issue, computer, private_agent):
    configure(ada, private_agent, skills=[SKILL])
    mention(ada, issue, private_agent)
    work = computer.start()

    def status(token):
        path = f"{protocol.DAEMON_PATH}/materials/{work.lease.run}"
        return Client().get(path, headers={"Authorization": f"Bearer {token}"}).status_code

    assert [status(token) for token in (computer.token, Computer(ada, "other").token, work.token)] == [200, 404, 401]
    computer.finish(work)
    assert status(computer.token) == 404


def test_a_daemon_writes_only_where_materials_belong():
    for name in ("json.py", "opencode.json", *(f"a{ending.upper()}" for ending in DOCUMENTS)):
        protocol.Material(path=context_path(name, has_checkout=False), base64="")
    for path in ("json.py", "/a.md", "../a.md", "agent-materials/skills/../../a", "agent-materials/hooks/hooks.json"):
        with pytest.raises(ValidationError):
            protocol.Material(path=path, base64="")
