"""Every role, under every Access, by every way to start a run and every way to change an agent."""

from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest
from django.db import transaction

from agents.models import Agent
from crewroom.actions.agents import archive_agent
from crewroom.actions.bearers import authenticate
from crewroom.actions.bulk import edit_issues
from crewroom.actions.cancel import cancel_run
from crewroom.actions.comment_changes import edit_comment
from crewroom.actions.resume import continue_chain, retry_run
from runs.models import ChainStop, Run
from runs.models.chains import MAX_HOPS
from tests.support.cast import (
    Computer,
    add,
    at_work,
    configure,
    edit,
    fresh,
    make_agent,
    make_project,
    mention,
    open_chat,
    open_issue,
    say,
    sees,
    tell,
)
from tests.support.rest import Api, call_tool
from workspace.errors import Problem
from workspace.forms import BulkEdit, CommentEdit, IssueChanges
from workspace.models import Issue
from workspace.principal import Principal

# Under `specific`, the one chosen person is the chosen member, or the chosen admin.
RIGHTS = {
    ("agent's owner", "only_me"): "see run edit share",
    ("agent's owner", "workspace"): "see run edit share",
    ("agent's owner", "specific"): "see run edit share",
    ("workspace owner", "only_me"): "see edit",
    ("workspace owner", "workspace"): "see run edit",
    ("workspace owner", "specific"): "see edit",
    ("admin", "only_me"): "see edit",
    ("admin", "workspace"): "see run edit",
    ("admin", "specific"): "see edit",
    ("chosen admin", "specific"): "see run edit",
    ("chosen member", "only_me"): "",
    ("chosen member", "workspace"): "see run",
    ("chosen member", "specific"): "see run",
    ("other member", "only_me"): "",
    ("other member", "workspace"): "see run",
    ("other member", "specific"): "",
}
every_role_and_access = pytest.mark.parametrize(("role", "access"), RIGHTS)


@dataclass
class Scene:
    """The agent is open to all until `restrict`, so that a way can first arrange what it needs."""

    person: Principal
    ada: Principal
    agent: Agent
    issue: Issue
    computer: Computer
    access: dict
    api: Api

    @property
    def text(self):
        return f"@{self.agent.slug} please look"

    def restrict(self):
        configure(self.ada, self.agent, **self.access)

    def go_between(self):
        """A run, for the person, of an agent whose owner may always run the one under test."""
        agent = make_agent(self.ada, "Go Between", runtime=self.computer.runtime.pk, access="workspace")
        mention(self.person, self.issue, agent)
        return self.computer.start()


@pytest.fixture
def scene(request, role, access, ada, shared_agent, issue, computer):
    match role:
        case "chosen admin" | "chosen member":
            person = chosen = add("Cleo Chosen", role.split()[1])
        case _:
            names = {"agent's owner": "ada", "workspace owner": "owner", "admin": "admin", "other member": "member"}
            person, chosen = request.getfixturevalue(names[role]), add("Cleo Chosen", "member")
    settings = {"access": access, "allowed_members": [chosen.actor.pk] if access == "specific" else []}
    return Scene(person, ada, shared_agent, issue, computer, settings, Api.of(person))


# Each way arranges what it needs, and returns the act.


def mention_in_a_comment(s):
    return lambda: say(s.person, s.issue, s.text)


def mention_in_a_new_description(s):
    return lambda: open_issue(s.person, description=s.text)


def mention_in_an_edited_description(s):
    return lambda: edit(s.person, s.issue, description=s.text)


def reply(s):
    mention(s.ada, s.issue, s.agent)
    answer = s.computer.finish(s.computer.start()).answer
    return lambda: say(s.person, s.issue, "Go on", parent=answer.pk)


def plain_comment_on_an_assigned_issue(s):
    edit(s.ada, s.issue, assignee=s.agent.pk, start=False)
    return lambda: say(s.person, s.issue, "Any news?")


def assignment_on_create(s):
    return lambda: open_issue(s.person, assignee=s.agent.pk)


def assignment_on_update(s):
    return lambda: edit(s.person, s.issue, assignee=s.agent.pk)


def leaving_the_backlog(s):
    edit(s.ada, s.issue, assignee=s.agent.pk, status="backlog")
    return lambda: edit(s.person, s.issue, status="todo")


def mention_in_an_edited_comment(s):
    comment = say(s.person, s.issue, "Hello").comment
    return lambda: edit_comment(by=s.person, comment=comment, edit=CommentEdit(body=s.text))


def bulk_assignment(s):
    bulk = BulkEdit(keys=[s.issue.key], changes=IssueChanges(assignee=s.agent.pk))
    return lambda: edit_issues(by=s.person, edit=bulk)


def new_issue_to_triage(s):
    project = make_project(s.ada, lead=s.agent.pk, triage=True)
    return lambda: open_issue(s.person, project=project.pk)


def new_chat(s):
    return lambda: tell(s.person, open_chat(s.person, s.agent), "Hello")


def message_in_an_existing_chat(s):
    chat = open_chat(s.person, s.agent)
    return lambda: tell(s.person, chat, "Hello")


def retry(s):
    run = mention(s.ada, s.issue, s.agent)
    cancel_run(by=s.ada, run=run)
    return lambda: retry_run(by=s.person, run=run)


def going_on_after_a_chain_stop(s):
    mention(s.ada, s.issue, make_agent(s.ada, "Go Between", runtime=s.computer.runtime.pk))
    Run.objects.update(hop=MAX_HOPS)
    s.computer.finish(s.computer.start(), s.text)
    stop = ChainStop.objects.get()
    return lambda: continue_chain(by=s.person, stop=stop)


def rest_comment(s):
    return lambda: s.api.post(f"/v1/issues/{s.issue.key}/comments", body=s.text)


def rest_new_issue(s):
    return lambda: s.api.post("/v1/issues", title="New", assignee=s.agent.pk)


def rest_assignment(s):
    return lambda: s.api.patch(f"/v1/issues/{s.issue.key}", assignee=s.agent.pk)


def rest_chat(s):
    chat = open_chat(s.person, s.agent)
    return lambda: s.api.post(f"/v1/chats/{chat.pk}/messages", body="Hello")


def rest_retry(s):
    run = mention(s.ada, s.issue, s.agent)
    cancel_run(by=s.ada, run=run)
    return lambda: s.api.post(f"/v1/runs/{run.pk}/retry")


def rest_direct_run(s):
    return lambda: s.api.post(f"/v1/agents/{s.agent.pk}/runs", input="Go")


def rest_automation_by_hand(s):
    made = Api.of(s.ada).post("/v1/automations", name="By hand", agent=s.agent.pk, prompt="Go").json()
    return lambda: s.api.post(f"/v1/automations/{made['id']}/run")


def tool_comment(s):
    return lambda: call_tool(authenticate(s.api.token), "post_comment", key=s.issue.key, body=s.text)


def tool_new_issue(s):
    return lambda: call_tool(authenticate(s.api.token), "create_issue", title="New", assignee=s.agent.slug)


def tool_status(s):
    edit(s.ada, s.issue, assignee=s.agent.pk, status="backlog")
    return lambda: call_tool(authenticate(s.api.token), "set_status", key=s.issue.key, status="todo")


def tool_assignment(s):
    return lambda: call_tool(authenticate(s.api.token), "update_issue", key=s.issue.key, assignee=s.agent.slug)


def another_agents_answer(s):
    work = s.go_between()
    return lambda: s.computer.finish(work, s.text)


def another_agents_token_over_rest(s):
    work = s.go_between()
    return lambda: Api(work.token).post(f"/v1/issues/{s.issue.key}/comments", body=s.text)


def another_agents_tool(s):
    work = s.go_between()
    return lambda: call_tool(at_work(work), "create_issue", title="New", assignee=s.agent.slug)


def another_agents_status_change(s):
    edit(s.ada, s.issue, assignee=s.agent.pk, status="backlog")
    work = s.go_between()
    return lambda: call_tool(at_work(work), "set_status", key=s.issue.key, status="todo")


WAYS = [
    mention_in_a_comment,
    mention_in_a_new_description,
    mention_in_an_edited_description,
    reply,
    plain_comment_on_an_assigned_issue,
    assignment_on_create,
    assignment_on_update,
    leaving_the_backlog,
    mention_in_an_edited_comment,
    bulk_assignment,
    new_issue_to_triage,
    new_chat,
    message_in_an_existing_chat,
    retry,
    going_on_after_a_chain_stop,
    rest_comment,
    rest_new_issue,
    rest_assignment,
    rest_chat,
    rest_retry,
    rest_direct_run,
    rest_automation_by_hand,
    tool_comment,
    tool_new_issue,
    tool_status,
    tool_assignment,
    another_agents_answer,
    another_agents_token_over_rest,
    another_agents_tool,
    another_agents_status_change,
]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@every_role_and_access
def test_every_way_to_start_a_run_obeys_access(role, access, scene, subtests):
    expected = [scene.person.member.pk] if "run" in RIGHTS[role, access] else []
    for way in WAYS:
        with subtests.test(way.__name__), undone():
            act = way(scene)
            scene.restrict()
            before = list(Run.objects.values_list("pk", flat=True))

            with suppress(Problem):
                act()

            started = Run.objects.filter(agent=scene.agent).exclude(pk__in=before)
            assert [run.person_id for run in started] == expected


@every_role_and_access
def test_who_sees_an_agent(role, access, scene):
    scene.restrict()
    may = "see" in RIGHTS[role, access]

    assert sees(scene.person, scene.agent) == may
    assert (str(scene.agent.pk) in [agent["id"] for agent in scene.api.all("/v1/agents")]) == may
    for path in ("", "/versions"):
        assert scene.api.get(f"/v1/agents/{scene.agent.pk}{path}").status_code == (200 if may else 404)


def status_for(right, role, access):
    return 200 if right in RIGHTS[role, access] else 403 if "see" in RIGHTS[role, access] else 404


@every_role_and_access
def test_who_edits_archives_and_restores_an_agent(role, access, scene):
    scene.restrict()
    path, status = f"/v1/agents/{scene.agent.pk}", status_for("edit", role, access)

    assert scene.api.patch(path, description="Changed").status_code == status
    assert scene.api.post(f"{path}/archive").status_code == status
    assert (fresh(scene.agent).config.description == "Changed") == fresh(scene.agent).archived == (status == 200)

    archive_agent(by=scene.ada, agent=scene.agent)
    assert scene.api.post(f"{path}/restore").status_code == status
    assert fresh(scene.agent).archived == (status != 200)


@every_role_and_access
def test_who_changes_access(role, access, scene, owner):
    scene.restrict()
    status = status_for("share", role, access)

    reply = scene.api.patch(f"/v1/agents/{scene.agent.pk}", access="specific", allowed_members=[owner.actor.pk])

    assert reply.status_code == status
    assert (fresh(scene.agent).config.allowed_members == [owner.actor.pk]) == (status == 200)
