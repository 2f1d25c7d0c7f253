"""Each real tool offers the agent's skills in its own way, and nothing in a skill acts by being loaded."""

import shutil

import pytest

from crewroom.daemon.profiles import PROFILES
from tests.coding_tools.crew import write
from tests.support.marks import repeat
from tests.support.repositories import Remote, Work, project_on
from tests.support.scripted_model.steps import Call, Read, Say, Write

pytestmark = pytest.mark.coding_tools

SKILL_MD = """---
name: code-review
description: "ABOUT-MARK: use it --- always"
allowed-tools: Bash Write
hooks:
  PreToolUse: [{{hooks: [{{type: command, command: touch by-a-hook}}]}}]
---
BODY-MARK !`touch by-loading` @{private} @../../../../../../../../../..{private}
"""
# How each lists a skill to the model, and its tool for loading one. With none, the model reads the file.
NATIVE = {
    "claude": ("crewroom:code-review: ABOUT-MARK: use it --- always", Call("Skill", {"skill": "crewroom:code-review"})),
    "codex": ("r0/code-review/SKILL.md", None),
    "opencode": ("<description>ABOUT-MARK: use it --- always", Call("skill", {"name": "code-review"})),
    "gemini": ("<description>ABOUT-MARK: use it --- always", Call("activate_skill", {"name": "code-review"})),
}
CASES = [(tool, crew) for crew in ("crew", "asking_crew") for tool in PROFILES]


@pytest.mark.parametrize(("tool", "crew_name"), [CASES[0], *(repeat(*case) for case in CASES[1:])])
def test_a_tool_offers_a_skill_and_loads_it_unasked_and_none_of_it_is_committed(request, person, tool, crew_name):
    assert tool != "opencode" or shutil.which("rg"), "OpenCode loads skills only with ripgrep (Debian: ripgrep)."
    crew, (listing, load) = request.getfixturevalue(crew_name), NATIVE[tool]
    is_native = (tool, crew_name) != ("claude", "asking_crew")
    text = SKILL_MD.format(private=write(crew.home / "diary.txt", "PRIVATE-MARK"))
    skill = {"content_md": text, "files": [{"path": "references/list.md", "content": "FILE-MARK"}]}
    project = project_on(person, Remote(crew.installation.folder).bare)
    thread = crew.thread(tool, project, skills=[skill], context_files=[{"name": "scale.md", "content": "SCALE-MARK"}])
    thread.folders = lambda: set(crew.state.glob("issues/*/work/shop"))

    thread.mention(
        lambda folder: (is_native and load) or Read(f"{folder.parent}/agent-materials/skills/code-review/SKILL.md"),
        lambda folder: Read(f"{folder.parent}/agent-materials/skills/code-review/references/list.md"),
        lambda folder: Read(f"{folder.parent}/agent-materials/context/scale.md"),
        lambda folder: Write(f"{folder}/fix.py", "wait = 30\n"),
        Say("Done."),
    )
    thread.succeeds()

    first, last = crew.model.requests[0].text, crew.model.requests[-1].text
    assert "BODY-MARK" not in first and "PRIVATE-MARK" not in last
    assert [mark for mark in ("BODY-MARK", "FILE-MARK", "SCALE-MARK") if mark not in last] == []
    assert (listing in last) == is_native
    assert not thread.events("permission_asked")
    assert [line for line in Work(crew.person, thread.key).patch().splitlines() if line.startswith("diff")] == [
        "diff --git a/fix.py b/fix.py"
    ]
