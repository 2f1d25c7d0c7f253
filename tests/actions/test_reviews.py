import re
from uuid import UUID

import pytest
from django.urls import reverse

from crewroom import protocol
from crewroom.actions.approvals import decide_approval
from crewroom.actions.cancel import cancel_run
from crewroom.actions.comment_changes import delete_comment
from crewroom.actions.pushes import end_push, push_revision
from crewroom.actions.repositories import remove_repository
from crewroom.actions.runtimes import unpair_daemon
from runs.models import Branch, LineComment, Run
from tests.support.cast import Computer, configure, edit, fresh, give_repository, make_agent, mention, run_of
from tests.support.rest import Api

COMMENT = {"path": "app.py", "line": 2, "body": "Spell it out."}


@pytest.fixture
def revision(owner, ada, issue, computer, private_agent):
    give_repository(owner, issue)
    mention(ada, issue, private_agent)
    revision = computer.commit(work := computer.start())
    computer.finish(work)
    return revision


def test_drafts_are_private_and_go_back_together_as_one_run(revision, ada, member, issue, computer, pages):
    path = f"/changes/{revision.pk}"
    for line in (2, 1):
        pages(ada).submit(f"{path}/comments", COMMENT | {"line": line, "body": f"NOTE-{line}"})
    assert ["NOTE-1" in pages(person).text(path) for person in (ada, member)] == [True, False]
    assert Run.objects.count() == 1

    pages(ada).submit(f"{path}/send", body="Nearly.")

    prompt = computer.start().prompt
    assert prompt.index("Nearly.") < prompt.index("one\n```\n\nNOTE-1") < prompt.index("2\n```\n\nNOTE-2")
    assert Run.objects.count() == 2 and "NOTE-1" in pages(member).text(path)
    delete_comment(by=ada, comment=issue.comments.latest("created_at"))
    assert not LineComment.objects.exists()


def test_a_review_with_a_line_that_is_not_there_or_with_nothing_is_refused_whole(revision, ada):
    api, path = Api.of(ada), f"/v1/revisions/{revision.pk}/review"

    assert "no new line 9 in app.py" in api.post(path, comments=[COMMENT, COMMENT | {"line": 9}]).text
    assert api.post(path).status_code == 400 and not LineComment.objects.exists()


def test_outside_access_a_review_is_kept_but_starts_nothing_and_push_is_refused(revision, admin, member, computer):
    for api in map(Api.of, (admin, member)):
        sent = api.post(f"/v1/revisions/{revision.pk}/review", comments=[COMMENT]).json()

        assert (sent["runs"], sent["refused"][0]["code"]) == ([], "no_access")
        assert api.post(f"/v1/revisions/{revision.pk}/push").status_code == 403
    assert "@private-eye" not in sent["body"] and computer.pushes() == []


@pytest.mark.parametrize("cause", ["was removed from its project", "has left the project"])
def test_a_review_is_refused_while_its_agent_would_work_without_the_branch(cause, revision, ada, admin, issue, pages):
    if "removed" in cause:
        remove_repository(by=admin, repository=revision.branch.repository)
    else:
        edit(ada, issue, project=None)

    refused = Api.of(ada).post(f"/v1/revisions/{revision.pk}/review", comments=[COMMENT])

    assert refused.status_code == 409 and cause in refused.text and not Run.objects.unfinished().exists()
    changes, its_issue = pages(ada).text(f"/changes/{revision.pk}"), pages(ada).text(f"/issues/{issue.key}")
    assert cause in changes and cause in its_issue and "Send review" not in changes


def test_the_dialog_says_beforehand_that_a_review_will_start_nothing(revision, ada, member, pages):
    address = reverse("send_review", args=["acme", revision.pk]).removeprefix("/w/acme")

    assert ["No agent will run" in pages(person).text(address) for person in (ada, member)] == [False, True]


def test_a_push_stands_until_its_computer_answers_and_then_offers_the_pull_request(revision, ada, issue, computer):
    api = Api.of(ada)
    for _ in range(2):
        api.post(f"/v1/revisions/{revision.pk}/push")

    [order] = computer.pushes()
    assert order in computer.connect() and api.all("/v1/branches")[0]["pull_request_url"] is None
    end_push(Computer(ada, "another").daemon, protocol.Pushed(id=order.id))
    assert computer.pushes() == [order]
    end_push(computer.daemon, protocol.Pushed(id=order.id))

    assert api.all("/v1/branches")[0]["pull_request_url"] == (
        "https://github.com/acme/shop/compare/crewroom/acm-1-export-times-out?quick_pull=1&title=ACM-1%3A+Export+times+out"
    )


def test_unpairing_ends_a_push_that_waits(revision, ada, computer):
    Api.of(ada).post(f"/v1/revisions/{revision.pk}/push")

    unpair_daemon(by=ada, daemon=computer.daemon)

    assert revision.pushes.get().problem == "laptop was unpaired."


def test_a_cancelled_runs_late_commit_is_kept_aside_for_the_next_run_to_merge(
    revision, ada, issue, computer, private_agent
):
    mention(ada, issue, private_agent)
    cancel_run(by=ada, run=run_of(cancelled := computer.start()))
    mention(ada, issue, private_agent)
    newer = computer.commit(work := computer.start())
    computer.finish(work)

    late = computer.commit(cancelled)

    assert Branch.objects.get().tip == newer
    mention(ada, issue, private_agent)
    assert [saved.head for saved in computer.start().code.checkouts[0].saved] == [revision.head, newer.head, late.head]


def test_a_bundle_goes_only_to_a_computer_that_works_on_the_issue(revision, member, issue, computer):
    other, path = Computer(member, "desktop"), f"/v1/daemons/bundles/{revision.pk}"
    assert [api.get(path).status_code for api in (Api(other.token), Api.of(member))] == [404, 401]

    mention(member, issue, make_agent(member, "Mine", runtime=other.runtime.pk))
    work = other.start()

    assert [Api(token).get(path).status_code for token in (other.token, work.token)] == [200, 401]


def test_only_an_admin_sets_a_repository_and_its_removal_keeps_the_diffs(
    revision, ada, admin, issue, computer, private_agent
):
    path, new = (
        f"/v1/repositories/{revision.branch.repository_id}",
        {"project": fresh(issue).project_id, "address": "/srv/x"},
    )
    member = Api.of(ada)
    refused = [
        member.post("/v1/repositories", **new),
        member.patch(path, setup_command="x"),
        member.send("DELETE", path),
    ]
    assert {reply.status_code for reply in refused} == {403}
    assert "address" in Api.of(admin).patch(path, address="ext::sh -c id").json()["error"]["fields"]

    Api.of(admin).send("DELETE", path)

    mention(ada, issue, private_agent)
    assert computer.start().code is None and member.get(f"/v1/revisions/{revision.pk}/patch").status_code == 200


def test_a_failed_set_up_and_leftover_markers_show_on_the_issue_and_hold_back_an_allowed_push(
    owner, ada, issue, computer, private_agent, pages
):
    give_repository(owner, issue)
    run = mention(ada, issue, configure(ada, private_agent, side_effect_policy="allow"))
    computer.report(work := computer.start(), protocol.Notice(text="The set-up failed.\nLONG-OUTPUT", is_warning=True))
    Api(work.token).post("/v1/run/push")
    computer.commit(work, conflicts=["app.py"])
    computer.finish(work)

    shown = pages(ada).text(f"/issues/{issue.key}")
    assert "The set-up failed." in shown and "LONG-OUTPUT" not in shown and "left in <code>app.py</code>" in shown
    assert computer.pushes() == []
    decide_approval(by=ada, approval=run.approvals.get(), allowed=False)
    assert "Ada Lovelace refused pushing crewroom/" in pages(ada).text(f"/runs/{run.pk}")


def waits_for(browser):
    """The revisions that the review queue offers, which its count must agree with."""
    offered = re.findall(r"/changes/([\w-]+)", browser.text("/review"))
    assert re.findall(r">(\d+)<", browser.text("/review/count")) == ([str(len(offered))] if offered else [])
    return [UUID(pk) for pk in offered]


def test_a_branch_waits_in_the_review_queue_of_those_who_may_run_its_agent(revision, ada, admin, member, pages):
    assert [waits_for(pages(person)) for person in (ada, admin, member)] == [[revision.pk], [], []]
    assert "Nothing waits for you" not in pages(ada).text("/review")


@pytest.mark.parametrize("how", ["pushed", "reviewed", "closed"])
def test_a_branch_stops_waiting(how, revision, ada, issue, computer, pages):
    if how == "pushed":
        for problem in ("Rejected.", ""):
            assert waits_for(pages(ada)) == [revision.pk]
            push = push_revision(by=ada, revision=revision)
            end_push(computer.daemon, protocol.Pushed(id=push.pk.hex, problem=problem))
    elif how == "reviewed":
        pages(ada).submit(f"/changes/{revision.pk}/send", body="Nearly.")
    else:
        edit(ada, issue, status="done")

    assert waits_for(pages(ada)) == []


def test_new_commits_wait_once_their_run_ends_whatever_became_of_the_earlier(revision, ada, computer, pages):
    pages(ada).submit(f"/changes/{revision.pk}/send", body="Nearly.")
    newer = computer.commit(work := computer.start())
    assert waits_for(pages(ada)) == []

    computer.finish(work)
    end_push(computer.daemon, protocol.Pushed(id=push_revision(by=ada, revision=revision).pk.hex))

    assert waits_for(pages(ada)) == [newer.pk]


@pytest.mark.parametrize(
    ("is_assigned", "never", "is_asked"), [(True, [], True), (False, [], False), (True, ["set_status"], False)]
)
def test_code_work_asks_the_assignee_to_set_the_status_if_it_may(
    is_assigned, never, is_asked, owner, ada, issue, computer, private_agent
):
    give_repository(owner, issue)
    configure(ada, private_agent, policy={"never": never})
    edit(ada, issue, assignee=private_agent.pk) if is_assigned else mention(ada, issue, private_agent)

    assert ("in_review with set_status" in computer.start().prompt) == is_asked
