"""What a webhook is told, and what it never is."""

import json

import pytest
from jsonschema import validate

from crewroom.actions.approvals import decide_approval
from crewroom.actions.bulk import edit_issues
from crewroom.actions.comment_changes import delete_comment, edit_comment
from crewroom.actions.projects import update_project
from crewroom.actions.questions import ask_question
from crewroom.actions.webhooks.changes import resend, send_test
from crewroom.webhook_payloads import DATA_OF
from tests.support.batches import started
from tests.support.cast import (
    at_work,
    configure,
    edit,
    let_leases_lapse,
    make_project,
    mention,
    open_chat,
    open_issue,
    run_with,
    say,
    tell,
)
from tests.support.importing import imported
from tests.support.rest import Api
from tests.support.team_runs import begin
from tests.support.teams import end_turn, make_team
from tests.support.webhooks import Hook
from workspace.errors import Conflict
from workspace.forms import BulkEdit, CommentEdit, NewQuestion, ProjectChanges
from workspace.models import WebhookAttempt, WebhookDelivery


def test_the_standard_webhooks_library_verifies_a_delivery_that_has_the_apis_shapes(hook, ada, admin, settings):
    issue = open_issue(ada, "Ça coûte 10 € 🙂", labels=["bug"]).issue

    [payload] = hook.news()

    assert payload["data"] == {"issue": Api.of(admin).get(f"/v1/issues/{issue.key}").json()}
    assert payload["actor"] == {"id": str(ada.actor.pk), "name": "Ada Lovelace", "kind": "person"}
    assert (payload["type"], payload["url"]) == ("issue.created", f"{settings.BASE_URL}/w/acme/issues/{issue.key}")
    [delivery], [request] = hook.log(), hook.receiver.received
    assert (delivery.status, str(delivery.uid)) == ("sent", request.id)
    assert request.headers["Content-Type"] == "application/json"


def test_every_event_is_sent_by_its_act_as_the_openapi_document_describes_it(
    hook, admin, ada, issue, computer, shared_agent, private_agent
):
    edit(ada, open_issue(ada).issue, priority="high")
    comment = say(ada, issue, "One").comment
    edit_comment(by=ada, comment=comment, edit=CommentEdit(body="Two"))
    payloads = hook.news()
    delete_comment(by=ada, comment=comment)
    update_project(by=ada, project=make_project(ada), changes=ProjectChanges(brief="New"))
    begin(ada, make_team(ada, shared_agent, private_agent))
    computer.ask(work := computer.start())
    end_turn(computer, work)
    imported(admin, "Summary,Issue key\nOld,OLD-1")
    send_test(by=admin, webhook=hook.webhook)
    payloads += hook.news()

    document = Api.of(admin).get("/v1/openapi.json").json()
    assert sorted(payload["type"] for payload in payloads) == sorted(DATA_OF) == sorted(document["webhooks"])
    for payload in payloads:
        body = document["webhooks"][payload["type"]]["post"]["requestBody"]
        validate(payload, body["content"]["application/json"]["schema"] | {"components": document["components"]})


def test_a_change_says_what_was_there_before_and_each_keeps_its_own_moment(hook, ada, issue):
    edit(ada, issue, status="in_progress", labels=["bug"])
    edit(ada, issue, status="in_progress")
    edit(ada, issue, status="done")
    edit_issues(by=ada, edit=BulkEdit(keys=[issue.key], changes={"priority": "low"}, dry_run=True))

    told = [(payload["data"]["previous"], payload["data"]["issue"]["status"]) for payload in hook.news()]

    assert told == [({"status": "todo", "labels": []}, "in_progress"), ({"status": "in_progress"}, "done")]


def test_a_webhook_gets_only_the_events_that_it_chose_of_its_own_workspace(admin, ada, stranger, receiver):
    hook = Hook(admin, receiver, events=["comment.created"])

    for person in (ada, stranger):
        say(person, open_issue(person).issue, f"By {person.actor.name}")

    assert [payload["data"]["comment"]["body"] for payload in hook.news()] == ["By Ada Lovelace"]


def test_a_run_tells_of_its_start_of_each_wait_once_and_of_its_end(
    admin, ada, issue, receiver, computer, private_agent
):
    hook = Hook(admin, receiver, events=["run.started", "run.waiting", "run.ended"])
    configure(ada, private_agent, env={"KEY": "s3cret-value"})
    run, work = mention(ada, issue, private_agent), computer.start()
    first, second = computer.ask(work), computer.ask(work, "second")
    for approval in (first, second):
        decide_approval(by=ada, approval=approval, allowed=True)
    ask_question(by=at_work(work), new=NewQuestion(question="Which file?"))
    computer.finish(work)
    say(ada, issue, f"@{private_agent.slug} that one")
    computer.finish(computer.start(), "Fixed.")

    news = hook.news()

    assert [payload["type"] for payload in news] == ["run.started", *["run.waiting"] * 3, "run.ended"]
    waits = [(data["waits_for"], data["approval"] or data["question"]) for data in (p["data"] for p in news[1:4])]
    assert waits == [("approval", str(first.pk)), ("approval", str(second.pk)), ("answer", "Which file?")]
    assert news[-1]["data"]["run"] == Api.of(admin).get("/v1/runs").json()["results"][0]
    assert (news[-1]["data"]["run"]["id"], news[-1]["data"]["run"]["output"]) == (str(run.pk), "Fixed.")
    assert "s3cret" not in json.dumps(news) and work.token not in json.dumps(news)


def test_a_held_result_and_a_silent_computer_are_told_too(hook, ada, computer, private_agent):
    configure(ada, private_agent, review_rules=[{"name": "All", "when": "true"}])
    for end in (computer.finish, lambda work: let_leases_lapse()):
        run_with(ada, private_agent, "Check")
        end(computer.start())

    told = [(p["type"], p["data"]["run"]["status"], p["data"].get("waits_for")) for p in hook.news()]

    assert told[1::2] == [("run.waiting", "in_review", "review"), ("run.ended", "interrupted", None)]


def test_no_chat_is_told_even_the_admins_own_and_no_batch_floods(hook, admin, ada, computer, shared_agent):
    for person in (ada, admin):
        tell(person, open_chat(person, shared_agent), "Between us")
        computer.ask(work := computer.start())
        computer.finish(work)
    started(ada, shared_agent, 2)
    computer.finish(computer.start())

    assert hook.log() == []


def test_an_import_is_one_event(hook, admin):
    imported(admin, "Summary,Issue key,Comment\n" + "".join(f"Old,OLD-{n},Hello\n" for n in range(1, 31)))

    [payload] = hook.news()

    assert (payload["type"], payload["data"]["created"]) == ("import.finished", 30)


def test_a_deleted_comment_leaves_the_log_and_what_is_yet_to_be_sent(hook, admin, ada, issue, computer, shared_agent):
    mention(ada, issue, shared_agent)
    answer = computer.finish(computer.start(), "The password is hunter2").answer
    hook.receiver.answers += [200, 200, 200, 500]
    assert hook.types() == ["comment.created", "run.started", "comment.created", "run.ended"]

    delete_comment(by=admin, comment=answer)

    assert hook.types() == ["comment.deleted"] and hook.statuses() == ["sent", "sent", "sent", "failed", "sent"]
    assert not WebhookDelivery.objects.filter(body__contains="hunter2").exists()
    assert WebhookAttempt.objects.filter(reply="").count() == 2
    with pytest.raises(Conflict, match="was deleted"):
        resend(by=admin, delivery=hook.log()[2])
