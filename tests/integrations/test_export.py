import csv
import io
import json

import pytest
from django.db.models import ManyToOneRel

from agents.models import Agent, StoredFile
from agents.teams.forms import TeamChanges
from crewroom import protocol
from crewroom.actions.approvals import decide_approval
from crewroom.actions.bench.sets import save_set
from crewroom.actions.comment_changes import delete_comment, edit_comment, react
from crewroom.actions.imports.people import link_person
from crewroom.actions.issues import place_issue
from crewroom.actions.side_effects import rule_on_call
from crewroom.actions.teams.changes import update_team
from crewroom.actions.verdicts import Verdict, review_result
from crewroom.actions.views import save_view
from runs.bench.cases import NewSet
from runs.models import LineComment, Revision, Run, ToolUse
from tests.support.automations import automate
from tests.support.cast import (
    add,
    at_work,
    attach,
    configure,
    edit,
    found_by,
    give_repository,
    make_agent,
    make_project,
    mention,
    open_chat,
    open_issue,
    run_with,
    say,
    tell,
)
from tests.support.importing import counts, imported, sample
from tests.support.rest import Api, body_of
from tests.support.team_runs import begin, make_desk, play_desk
from workspace.forms import CommentEdit, Placement, ReactionChange, ViewToSave
from workspace.models import Actor, Attachment, Comment, Issue, Notification, SavedView

SECRET = "s3cret-value-9"


def export(by):
    return body_of(Api.of(by).get("/v1/export"))


@pytest.fixture
def busy(owner, ada, member, issue, shared_agent, computer):
    """A workspace with some of everything."""
    cases = [{"name": "Greets", "input": "Hello", "contains": {"output": "hi"}}] * 3
    save_set(by=ada, agent=shared_agent, new=NewSet(name="Core", cases=cases))
    configure(
        ada, shared_agent, instructions="Be brief", access="specific", allowed_members=[owner.actor.pk, member.actor.pk]
    )
    for text in ("First", "Second"):
        skill = {"name": "notices", "content_md": text, "files": [{"path": "a/b.bin", "content_base64": "AP8="}]}
        configure(ada, shared_agent, skills=[skill], context_files=[{"name": "scale.md", "content": text * 20_000}])
    project = make_project(ada, brief="The brief", lead=shared_agent.pk, triage=True)
    edit(
        ada,
        issue,
        description="Ask @milo 导出",
        labels=["Bug"],
        project=project.pk,
        due_date="2027-01-31",
        priority="high",
    )
    child = open_issue(member, parent=issue.key, blocked_by=[issue.key], assignee=ada.actor.pk).issue
    place_issue(by=ada, issue=child, placement=Placement(after=issue.key))
    file = attach(ada, None, "shot.png", bytes(range(256)) * 1000)
    root = say(ada, issue, f"![shot](attachment:{file.uid})").comment
    reply = say(member, issue, "Reply", parent=root.pk).comment
    edit_comment(by=member, comment=reply, edit=CommentEdit(body="Edited for @ada"))
    react(by=owner, comment=reply, change=ReactionChange(emoji="👍"))
    delete_comment(by=ada, comment=say(ada, issue, "Gone", parent=reply.pk).comment)
    give_repository(owner, issue, setup_command="npm ci")
    configure(ada, shared_agent, mcp_servers=[{"name": "shop", "url": "https://shop.example"}])
    mention(ada, issue, shared_agent)
    work = computer.start()
    computer.report(work, protocol.Text(kind="thought", text="Hm"), protocol.Usage(input_tokens=5, cost_usd=0.25))
    decide_approval(by=ada, approval=computer.ask(work), allowed=True)
    rule_on_call(at_work(work), server="shop", tool="refund", arguments={"order": 7}, digest="")
    revision = computer.commit(work)
    computer.finish(work, "The answer")
    Api.of(ada).post(f"/v1/revisions/{revision.pk}/review", comments=[{"path": "app.py", "line": 2, "body": "Why?"}])
    computer.finish(computer.start())
    for person, words in ((owner, "My own chat"), (member, "PRIVATE-MARK")):
        tell(person, open_chat(person, shared_agent), words)
        computer.finish(computer.start(), f"About {words}")
    save_view(
        by=ada, new=ViewToSave(name="Ada's", query=f"assignee={ada.actor.pk}&label=Bug&layout=board", shared=True)
    )
    save_set(by=ada, agent=shared_agent, new=NewSet(name="Usual", cases=[{"input": text} for text in "abc"]))
    automate(ada, shared_agent, event="label_added", filter_label="Bug", work="issue", project=project.pk)
    _reviewed_run(ada, shared_agent, computer)
    imported(owner, sample("jira.csv"))


def _team_at_work(ada, member, issue, computer):
    scenario = {"name": "Asked", "given": [{"message": "refund_request", "from": "intake"}], "model": {"cashier": []}}
    desk = make_desk(ada, computer, scenarios=[scenario], avatar="🧾")
    seats = [{"member": who.pk, "role": "Helps"} for who in (desk.cashier, desk.intake, desk.fraud, member.actor)]
    update_team(by=ada, team=desk.team, changes=TeamChanges(members=seats))
    edit(ada, issue, assignee=desk.team.pk, start=False)
    begin(ada, desk.team, issue)
    play_desk(computer)
    automate(ada, desk.team, name="For the team")


def _reviewed_run(ada, agent, computer):
    form, rules = [{"name": "quote", "type": "file"}], [{"name": "Always", "when": "true"}]
    configure(ada, agent, input_form=form, output_schema={"required": ["z", "a"]}, review_rules=rules)
    run = run_with(ada, agent, {"quote": str(attach(ada, None, "quote.txt").uid)})
    for answer in ("{}", '{"z": 1, "a": 2, "_sources": {"z": "quote.txt"}}'):
        computer.finish(computer.start(), answer)
    review_result(by=ada, run=run, verdict=Verdict(decision="correct", output={"z": 1, "a": 3}, note="It is 3"))


def without_ids(text):
    """With each person's or agent's id replaced by its name, since a member keeps their own id."""
    file = json.loads(text)
    for named in file["people"] + file["agents"]:
        text = text.replace(named["id"], named["name"])
    file = json.loads(text)
    for listed in (
        *(issue["subscribers"] for issue in file["issues"]),
        *(v["config"]["allowed_members"] for a in file["agents"] for v in a["versions"]),
    ):
        listed.sort()
    agents = [agent for agent in file["agents"] if not agent["is_built_in"]]
    return file | {"workspace": None, "agents": agents, "people": sorted(map(str, file["people"]))}


def test_a_workspace_imports_again_without_loss(owner, ada, member, computer, busy):
    _team_at_work(ada, member, Issue.objects.get(key="ACM-2"), computer)
    new_owner = add("Olive Owner", "owner", workspace="moved")
    for name in ("Ada Lovelace", "Milo Member"):
        add(name, "member", workspace="moved")
    first, told = export(owner), Notification.objects.count()

    job = imported(new_owner, first)

    assert counts(job) == (5, 0, 0, 0) and all(json.loads(first).values())
    assert without_ids(export(new_owner)) == without_ids(first)
    assert StoredFile.objects.filter(workspace=new_owner.workspace_id).count() == 7
    files = Attachment.objects.filter(workspace=new_owner.workspace_id)
    assert files.get(name="shot.png").read() == bytes(range(256)) * 1000
    assert files.get(name="quote.txt").runs.get().result.output_json == '{"z": 1, "a": 3}'
    moved = Revision.objects.get(run__workspace=new_owner.workspace_id)
    assert moved.patch(only_this_run=True) == Revision.objects.exclude(pk=moved.pk).get().patch(only_this_run=True)
    assert LineComment.objects.count() == ToolUse.objects.filter(run__team_run=None).count() == 2
    assert found_by(new_owner, "导出 edited") == ["ACM-1"] and Notification.objects.count() == told


def test_importing_an_export_again_or_back_where_it_came_from_changes_nothing(owner, stranger, busy):
    first = export(owner)
    imported(stranger, first)
    moved = export(stranger)

    assert counts(imported(stranger, first)) == counts(imported(owner, first)) == (0, 0, 5, 0)
    assert (export(stranger), export(owner)) == (moved, first)


def test_people_with_no_account_there_keep_their_names_and_no_run_is_queued(
    owner, ada, stranger, issue, shared_agent, busy
):
    mention(ada, issue, shared_agent)

    imported(stranger, json.dumps(json.loads(export(owner)), sort_keys=True, indent=2))

    comments = Comment.objects.filter(issue__workspace=stranger.workspace_id, issue__key="ACM-1")
    assert set(comments.values_list("author__name", "author__kind")) == {
        ("Ada Lovelace", "imported"),
        ("Milo Member", "imported"),
        ("Code Reviewer", "agent"),
    }
    assert not Run.objects.unfinished().filter(workspace=stranger.workspace_id).exists()
    assert Actor.objects.get(workspace=stranger.workspace_id, name="Code Reviewer").agent.runtime is None


def test_linking_a_name_hands_over_all_that_stood_under_it(owner, stranger, busy):
    imported(stranger, export(owner))
    stand_in = Actor.objects.get(workspace=stranger.workspace_id, name="Ada Lovelace")
    ada_there = add("Ada King", "member", workspace=stranger.member.workspace.slug)

    link_person(by=stranger, imported=stand_in, member=ada_there.member)

    keys = [field.field for field in Actor._meta.get_fields(include_hidden=True) if isinstance(field, ManyToOneRel)]
    assert [str(key) for key in keys if key.model._default_manager.filter(**{key.name: stand_in.pk}).exists()] == []
    assert f"assignee={ada_there.actor.pk}" in SavedView.objects.get(owner__workspace=stranger.workspace_id).query


def test_an_export_holds_no_secret_and_no_one_elses_chat_and_is_for_admins(owner, ada, member, shared_agent, busy):
    configure(
        ada,
        shared_agent,
        env={"KEY": SECRET},
        mcp_servers=[{"name": "d", "url": "https://x.example", "headers": {"A": SECRET}}],
    )

    text = export(owner)

    for stored in StoredFile.objects.all():
        text = text.replace(f'"digest":"{stored.digest}"', "")
    assert "My own chat" in text and not [word for word in (SECRET, "PRIVATE-MARK", "gAAAA", 'digest"') if word in text]
    assert Api.of(member).get("/v1/export").status_code == 403


def test_a_file_cannot_name_another_workspaces_rows(owner, stranger, busy):
    file, theirs = json.loads(export(owner)), Comment.objects.filter(root=None).first()
    for comment in file["comments"]:
        comment |= {"parent": str(theirs.pk)}
    file["issues"][0]["creator"] = str(owner.actor.pk)

    job = imported(stranger, json.dumps(file))

    assert (
        not Issue.objects.filter(workspace=stranger.workspace_id, creator=owner.actor).exists() and counts(job)[0] == 4
    )
    assert not Comment.objects.filter(issue__workspace=stranger.workspace_id).exclude(parent=None).exists()


def rows_of(by, query=""):
    return list(
        csv.DictReader(io.StringIO(body_of(Api.of(by).get(f"/v1/export/issues?{query}")).removeprefix("\ufeff")))
    )


def test_a_views_csv_has_its_filter_and_order(ada, issue):
    for priority in ("low", "urgent"):
        open_issue(ada, 'Café, "quoted"', priority=priority, labels=["Bug"], parent=issue.key, description="A\n- list")

    rows = rows_of(ada, "label=bug&q=cafe")

    assert [(row["Key"], row["Priority"], row["Parent"]) for row in rows] == [
        ("ACM-3", "Urgent", "ACM-1"),
        ("ACM-2", "Low", "ACM-1"),
    ]
    assert (rows[0]["Title"], rows[0]["Description"]) == ('Café, "quoted"', "A\n- list")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "＝1", " =1", "\t=1", "\r=1", "a;=1", "a\n=1"])
def test_no_text_becomes_a_formula_whatever_separator_the_spreadsheet_expects(ada, text):
    open_issue(ada, text, description=text, labels=[text], project=make_project(ada, text).pk)
    content = body_of(Api.of(ada).get("/v1/export/issues"))

    cells = [
        cell
        for separator in ",;\t"
        for row in csv.reader(io.StringIO(content, newline=""), delimiter=separator)
        for cell in row
    ]

    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] and text[-1] in content


def test_a_file_that_lacks_pinned_content_gives_an_agent_that_can_still_run(owner, ada):
    make_agent(ada, "Checker", skills=[{"name": "a", "content_md": "A"}], context_files=[{"name": "b", "content": "B"}])
    file, new_owner = json.loads(export(owner)), add("Olive Owner", "owner", workspace="moved")
    file["contents"] = [kept for kept in file["contents"] if kept["content"] != ["QQo="]]  # the skill's text

    job = imported(new_owner, json.dumps(file))

    config = Agent.objects.get(workspace=new_owner.workspace_id, is_built_in=False).config
    assert (counts(job)[3], config.skills, [pin.name for pin in config.context_files]) == (1, [], ["b"])
