import json
from datetime import timedelta
from io import BytesIO

import pytest
from django.utils import timezone

from crewroom.actions.attachments import add_attachment, erase_abandoned_drafts, remove_attachment
from crewroom.actions.comment_changes import delete_comment, edit_comment, react
from crewroom.actions.task_lists import tick_in_comment, tick_in_description
from runs.models import Run
from tests.support.cast import at_work, attach, configure, edit, fresh, inbox_of, mention, refusals, run_of, say
from tests.support.rest import Api, body_of
from workspace.errors import Conflict, Forbidden, NotFound, TooLarge
from workspace.forms import CommentEdit, NewFile, ReactionChange, Tick
from workspace.markdown_tasks import basis_of
from workspace.models import Attachment
from workspace.storage import store


def rewrite(by, comment, body):
    return edit_comment(by=by, comment=comment, edit=CommentEdit(body=body))


def test_an_edit_starts_only_the_agents_that_it_adds(ada, member, issue, shared_agent, scout, computer):
    comment = say(ada, issue, "@code-reviewer look").comment
    computer.finish(computer.start())

    edited = rewrite(ada, comment, "@Code Reviewer and @scout and @milo, look again")

    assert [outcome.agent for outcome in edited.outcomes] == [scout]
    assert inbox_of(member) == [("mention", issue.key)] and fresh(comment).edited_at


def test_a_mention_added_by_an_edit_obeys_access_and_notes(admin, issue, private_agent, scout):
    assert refusals(rewrite(admin, say(admin, issue, "Hm").comment, "@private-eye")) == ["no_access"]
    assert rewrite(admin, say(admin, issue, "Hm").comment, "/note @scout").outcomes == []
    assert not Run.objects.exists()


def test_who_may_edit_and_delete(ada, admin, member, issue, shared_agent, computer):
    mention(ada, issue, shared_agent)
    agent = at_work(computer.start())
    comment, agents_own = say(ada, issue, "Mine").comment, say(agent, issue, "Its own").comment
    for by, target in ((admin, comment), (member, comment), (agent, comment), (agent, agents_own)):
        with pytest.raises(Forbidden):
            rewrite(by, target, "Changed")
    with pytest.raises(Forbidden):
        delete_comment(by=member, comment=comment)

    delete_comment(by=admin, comment=comment)

    with pytest.raises(NotFound):
        rewrite(ada, comment, "Back")


def test_a_deleted_comment_is_gone_everywhere_but_its_replies_stay(
    ada, member, issue, shared_agent, computer, django_capture_on_commit_callbacks
):
    file = attach(member, None)
    comment = say(member, issue, f"SECRET-MARK @ada @code-reviewer [a](attachment:{file.uid})").comment
    say(ada, issue, "A reply", parent=comment.pk)

    with django_capture_on_commit_callbacks(execute=True):
        delete_comment(by=member, comment=comment)

    assert Run.objects.get().status == "cancelled" and inbox_of(ada) == [] and file.stored_as not in set(store().keys())
    assert [row["body"] for row in Api.of(ada).all(f"/v1/issues/{issue.key}/comments")] == ["A reply"]
    mention(ada, issue, shared_agent)
    assert "SECRET-MARK" not in computer.claim().prompt


def test_deleting_one_of_two_requests_leaves_the_run(ada, issue, shared_agent, computer):
    first = say(ada, issue, "@code-reviewer FIRST-MARK").comment
    mention(ada, issue, shared_agent, "SECOND-MARK")

    delete_comment(by=ada, comment=first)

    prompt = computer.claim().prompt
    assert "SECOND-MARK" in prompt and "FIRST-MARK" not in prompt


@pytest.mark.parametrize("schema", [None, {"type": "object"}])
def test_a_run_whose_answer_was_deleted_is_listed_without_it(schema, ada, admin, issue, shared_agent, computer):
    configure(ada, shared_agent, output_schema=schema)
    mention(ada, issue, shared_agent)
    run = computer.finish(computer.start(), '{"grade": "sign"}')

    delete_comment(by=admin, comment=run.answer)

    assert [listed["output"] for listed in Api.of(ada).get("/v1/runs").json()["results"]] == [None]


@pytest.mark.parametrize(
    ("contract", "answer"),
    [
        ({}, "SECRET-MARK"),
        ({"output_schema": {"type": "object"}}, '{"grade": "SECRET-MARK"}'),
        ({"output_schema": {"type": "object"}, "output_type": "report"}, '{"grade": "SECRET-MARK"}'),
    ],
)
def test_a_deleted_answer_takes_its_result_and_deliverable_with_it(
    contract, answer, ada, admin, member, issue, private_agent, computer, pages
):
    mention(ada, issue, configure(ada, private_agent, **contract))
    run = computer.finish(computer.start(), answer)
    route = f"/v1/runs/{run.pk}"
    assert "SECRET-MARK" in body_of(Api.of(member).get(f"{route}/deliverable"))

    delete_comment(by=admin, comment=run.answer)

    assert Api.of(member).get(f"{route}/deliverable").status_code == 404
    assert "SECRET-MARK" not in Api.of(admin).get(route).text
    exported = Api.of(admin).get("/v1/export")
    assert [name for name, part in json.loads(body_of(exported)).items() if "SECRET-MARK" in str(part)] == ["events"]
    for path in (f"/runs/{run.pk}", f"/issues/{issue.key}"):
        assert "SECRET-MARK" not in pages(ada).text(path)


def test_a_reaction_counts_once_and_starts_nothing(ada, member, issue, shared_agent, computer):
    mention(ada, issue, shared_agent)
    answer = computer.finish(computer.start()).answer
    for by, on in ((ada, True), (ada, True), (member, True), (member, False)):
        react(by=by, comment=answer, change=ReactionChange(emoji="🎉", on=on))

    assert Api.of(ada).all(f"/v1/issues/{issue.key}/comments")[1]["reactions"] == {"🎉": [str(ada.actor.pk)]}
    assert Run.objects.count() == 1


TASKS = "```\n- [ ] code\n```\n- [ ] one [ ]\n  1. [X] two\n- [link](/) no\n\n> * [ ] three"


def test_ticks_by_two_people_both_hold_and_change_nothing_else(ada, member, issue):
    edit(ada, issue, description=TASKS)
    for by, task, done in ((member, 0, True), (ada, 1, False), (member, 2, True)):
        tick_in_description(by=by, issue=issue, tick=Tick(task=task, done=done, basis=basis_of(TASKS)))

    assert (
        fresh(issue).description == "```\n- [ ] code\n```\n- [x] one [ ]\n  1. [ ] two\n- [link](/) no\n\n> * [x] three"
    )
    assert fresh(issue).writers == [str(ada.actor.pk)]


def test_a_tick_in_a_text_that_has_changed_is_refused(ada, issue):
    comment = say(ada, issue, "/note\n- [ ] new\n- [ ] old").comment
    with pytest.raises(Conflict):
        tick_in_comment(by=ada, comment=comment, tick=Tick(task=0, done=True, basis=basis_of("- [ ] old")))

    tick_in_comment(by=ada, comment=comment, tick=Tick(task=1, done=True, basis=basis_of("- [ ] new\n- [ ] old")))

    assert fresh(comment).body == "/note\n- [ ] new\n- [x] old"


def test_a_drafts_file_is_its_uploaders_until_they_send_it(ada, member, issue):
    file = attach(ada, None)
    say(member, issue, f"[mine?](attachment:{file.uid})")
    assert not Attachment.objects.visible_to(member).exists()

    edit(ada, issue, description=f"[notes](attachment:{file.uid})")

    assert list(Attachment.objects.visible_to(member)) == list(issue.attachments.all()) == [file]
    with pytest.raises(Forbidden):
        remove_attachment(by=member, attachment=fresh(file))


def test_only_a_draft_that_was_never_sent_is_erased(ada, issue):
    attach(ada, None)
    kept = attach(ada, issue)
    Attachment.objects.update(created_at=timezone.now() - timedelta(days=31))

    erase_abandoned_drafts()

    assert list(Attachment.objects.all()) == [kept]


def test_a_file_past_the_limit_leaves_nothing(ada, issue, settings):
    attach(ada, issue, content=bytes(50 * 2**20))
    before = set(settings.DATA_DIR.glob("files/*/*/*"))
    with pytest.raises(TooLarge):
        add_attachment(by=ada, issue=issue, new=NewFile(name="big"), content=BytesIO(bytes(50 * 2**20 + 1)))

    assert set(settings.DATA_DIR.glob("files/*/*/*")) == before and Attachment.objects.count() == 1


@pytest.mark.parametrize(
    ("name", "kept", "shown_as"),
    [
        ("shot.PNG", "shot.PNG", "inline image/png"),
        ("page.html", "page.html", "attachment application/octet-stream"),
        ("logo.svg", "logo.svg", "attachment application/octet-stream"),
        ("../../.bashrc", "bashrc", "attachment application/octet-stream"),
        ("a%0D%0Ab%E2%80%AE.txt", "a b.txt", "attachment application/octet-stream"),
    ],
)
def test_a_file_comes_back_whole_and_can_script_nothing(ada, issue, name, kept, shown_as):
    api, route = Api.of(ada), f"/v1/issues/{issue.key}/attachments"

    stored = api.send("POST", f"{route}?name={name}", b"\0<script>\xff").json()
    reply = api.get(f"{route}/{stored['id']}")

    assert (stored["name"], reply.getvalue()) == (kept, b"\0<script>\xff")
    assert f"{reply['Content-Disposition'].partition(';')[0]} {reply['Content-Type']}" == shown_as
    assert reply["X-Content-Type-Options"] == "nosniff" and reply["Content-Security-Policy"].startswith("sandbox")


def test_a_run_is_given_each_file_under_its_own_name_and_an_outsiders_makes_it_untrusted(
    ada, member, issue, private_agent, computer
):
    older, _ = attach(ada, issue, "log.txt"), attach(member, issue, "LOG.txt")
    mention(ada, issue, private_agent)

    work = computer.start()

    assert [file.name for file in work.files] == ["LOG.txt", f"{older.uid.hex[:8]}-log.txt"]
    assert "attachments/LOG.txt" in work.prompt and run_of(work).untrusted
    assert Api(work.token).get(work.files[0].route).getvalue() == b"Notes"
