"""The catalogue's code agents, on a real coding tool and a real repository."""

import pytest

from tests.coding_tools.crew import Thread
from tests.support.repositories import Remote, Work, project_on
from tests.support.scripted_model.steps import Mcp, Say, Shell

pytestmark = [pytest.mark.coding_tools, pytest.mark.repeat]
CHECK = "python3 -B -c 'from paging import *; print(\"PAGES\", page_count(41, 20))'"


def test_the_bug_fixer_commits_a_fix_and_the_reviewer_reads_its_diff(crew):
    person, listed = crew.person, {entry["slug"]: entry for entry in crew.person.all("/v1/catalogue")}
    fixer, reviewer = (person.post(f"/v1/agents/{listed[slug]['id']}/clone") for slug in ("bug-fixer", "code-reviewer"))
    assert fixer["runtime"] in [runtime["id"] for runtime in crew.runtimes.values()]
    for agent in (fixer, reviewer):
        person.patch(f"/v1/agents/{agent['id']}", runtime=crew.runtimes["claude"]["id"])
    example = fixer["examples"][0]
    remote = Remote(crew.installation.folder, {"paging.py": example["input"]["code"]})
    project = project_on(person, remote.bare)
    key = person.new_issue(title=example["name"], description=example["input"]["report"], project=project)
    fixing, work = Thread(crew, fixer, key), Work(person, key)

    crew.model.script(
        Shell(f"cat ../agent-materials/*/done.md; {CHECK}"),
        Shell(f"sed -i 's|total // size|-(-total // size)|' paging.py; {CHECK}"),
        Mcp("set_status", {"key": key, "status": "in_review"}),
        Say("It rounded **down**."),
    )
    [fixing.run] = person.patch(f"/v1/issues/{key}", assignee=fixer["id"])["runs"]
    fixing.succeeds()

    assert "With 41 orders" in crew.model.requests[0].text and "fix-a-bug" in crew.model.requests[0].text
    assert all(mark in crew.model.requests[-1].text for mark in ("When a fix is done", "PAGES 2", "PAGES 3"))
    assert "-    return total // size\n+    return -(-total // size)" in work.patch()
    assert person.get(f"/v1/issues/{key}")["status"] == "in_review"
    assert [comment["body"] for comment in fixing.comments()] == ["It rounded **down**."]

    tip, show_the_change = work.branch["tip"], "git diff refs/crewroom/base HEAD"
    remote.commit({"other.py": "SOMEONE-ELSES\n"})
    reviewing = Thread(crew, reviewer, key).mention(Shell(show_the_change), Say("Ready."))
    reviewing.succeeds()

    before, after = crew.model.requests[0].text, crew.model.requests[-1].text
    assert show_the_change in before and "-(-total" not in before
    assert "+    return -(-total // size)" in after and "SOMEONE-ELSES" not in after
    assert work.branch["tip"] == tip and [comment["body"] for comment in reviewing.comments()] == ["Ready."]
    assert [choice["label"] for choice in crew.offer("claude")["tier_choices"]] == ["Fast mode off", "Fast mode on"]
