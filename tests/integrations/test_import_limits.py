"""What a workspace has already and what an export brings count against the same limits."""

import pytest

from crewroom.actions.automations.changes import MAX_AUTOMATIONS
from crewroom.actions.bench.sets import save_set
from crewroom.actions.repositories import MAX_REPOSITORIES, add_repository
from crewroom.integrations.workspace_file.writer import write_workspace
from runs.bench.cases import MOST_SETS, NewSet
from runs.models import Automation, CaseSet
from tests.support.automations import automate
from tests.support.cast import make_agent, make_project
from tests.support.importing import imported, notes
from workspace.forms import NewRepository


@pytest.fixture
def bring_over(owner, stranger):
    """Returns what the report says."""
    return lambda: [note for *_, note in notes(imported(stranger, "".join(write_workspace(owner))))]


def test_automations_past_the_limit_are_skipped(bring_over, owner, stranger, shared_agent):
    own = {"workspace_id": stranger.workspace_id, "creator": stranger.member, "agent": make_agent(stranger, "Theirs")}
    Automation.objects.bulk_create(Automation(name=f"Own {n}", **own) for n in range(MAX_AUTOMATIONS - 1))
    for name in "ABC":
        automate(owner, shared_agent, name)

    for _ in range(2):
        assert sum("at most 500 automations" in note for note in bring_over()) == 2

    assert Automation.objects.visible_to(stranger).count() == MAX_AUTOMATIONS


def test_test_sets_past_the_limit_are_skipped(bring_over, ada, stranger, shared_agent):
    cases = [{"name": "Greets", "input": "Hello"}] * 3
    save_set(by=ada, agent=shared_agent, new=NewSet(name="First", cases=cases))
    bring_over()
    agent = CaseSet.objects.visible_to(stranger).get().agent
    for number in range(MOST_SETS - 1):
        save_set(by=stranger, agent=agent, new=NewSet(name=f"Own {number}", cases=cases))
    save_set(by=ada, agent=shared_agent, new=NewSet(name="Second", cases=cases))

    assert any("50 sets" in note for note in bring_over()) and agent.case_sets.count() == MOST_SETS


def test_repositories_past_the_limit_arrive_as_removed(bring_over, owner, stranger):
    theirs = make_project(stranger)
    for by, project, count in ((stranger, theirs, MAX_REPOSITORIES - 1), (owner, make_project(owner), 2)):
        for number in range(count):
            address = f"https://git.example/{by.workspace_id}/shop-{number}.git"
            add_repository(by=by, new=NewRepository(project=project.pk, address=address))

    assert any("at most 10 repositories" in note for note in bring_over())
    assert (theirs.repositories.current().count(), theirs.repositories.count()) == (10, 11)
