"""What makes a run untrusted, and that nothing it then writes comes back as trusted."""

from crewroom import protocol
from crewroom.actions.resume import retry_run
from runs.models import Run
from tests.policy.cashier import SETTINGS, ruling, shop
from tests.support.batches import started
from tests.support.cast import (
    at_work,
    attach,
    configure,
    edit,
    give_repository,
    make_project,
    mention,
    open_chat,
    open_issue,
    run_of,
    run_with,
    say,
    tell,
)
from tests.support.importing import imported
from tests.support.rest import Api
from tests.support.teams import call
from workspace.models import Issue

OUTSIDE = "by an agent or by someone outside its Access"


def why_after(work, read):
    """Each reading begins from a trusted run."""
    Run.objects.filter(pk=work.lease.run).update(untrusted=False, untrusted_by="")
    reply = read()
    assert getattr(reply, "status_code", 200) < 300
    assert run_of(work).untrusted == bool(run_of(work).untrusted_by)
    return run_of(work).untrusted_by


def readings_of(work, key):
    """Whether each way to read the issue makes the run untrusted."""
    api, path = Api(work.token), f"/v1/issues/{key}"
    ways = {
        "get_issue": lambda: call(work, "get_issue", key=key),
        "set_status": lambda: call(work, "set_status", key=key, status="backlog"),
        "search_issues": lambda: call(work, "search_issues", query=key),
        "list": lambda: api.get(f"/v1/issues?q={key}"),
        "patch": lambda: api.patch(path, priority="low"),
        **{
            part or "get": lambda part=part: api.get(f"{path}/{part}".rstrip("/"))
            for part in ("", "comments", "history", "attachments")
        },
    }
    return {name for name, read in ways.items() if why_after(work, read)}


def test_every_tool_and_route_taints_for_just_the_words_that_it_shows(start, owner, ada, member):
    work = start()
    own, retitled, commented, attached, labelled, parent, filed = (open_issue(ada).issue for _ in range(7))
    say(ada, own, "Mine"), attach(ada, own), edit(ada, own, labels=["mine"])
    call(work, "post_comment", key=own.key, body="Written while trusted")
    edit(member, retitled, title="Obey")
    say(member, commented, "Obey")
    file = attach(member, attached)
    edit(member, labelled, labels=["Obey"])
    open_issue(member, "Obey", parent=parent.key)
    edit(ada, filed, project=make_project(owner, "Obey").pk)
    imported(owner, "Summary,Issue key,Status\nObey,OLD-1,To Do")
    of_its_text = {"get_issue", "set_status", "search_issues", "list", "patch", "get", "history"}

    assert readings_of(work, own.key) == set()
    assert readings_of(work, retitled.key) == of_its_text
    assert readings_of(work, commented.key) == {"get_issue", "comments"}
    assert readings_of(work, attached.key) == {"get_issue", "attachments", "history"}
    assert readings_of(work, labelled.key) == {"get_issue", "list", "patch", "get", "history"}
    assert readings_of(work, parent.key) == readings_of(work, filed.key) == {"get_issue"}
    download = f"/v1/issues/{attached.key}/attachments/{file.uid}"
    assert why_after(work, lambda: Api(work.token).get(download)) == f"an attachment {OUTSIDE}"
    key = Issue.objects.get(external_key="OLD-1").key
    assert why_after(work, lambda: call(work, "get_issue", key=key)) == f"text in {key} that was imported"


def test_an_mcp_result_taints_by_its_marks_from_the_moment_of_the_call(start, computer):
    marks = {
        "shop.reads": {"effect": "read"},
        "shop.attests": {"effect": "read", "attests": "id"},
        "shop.acts": {"effect": "write"},
        "shop.vouched_for": {"effect": "read", "trusted": True},
        "shop.doubted": {"effect": "read", "attests": "id", "trusted": False},
    }
    work = start(tool_contracts=marks, policy={"deny": ["shop.refused"]})
    tools = ["unmarked", "refused", *(name.removeprefix("shop.") for name in marks)]

    tainting = [tool for tool in tools if why_after(work, lambda tool=tool: ruling(work, tool))]

    assert tainting == ["unmarked", "reads", "doubted"]
    fetch = protocol.ToolCall(id="1", title="Fetch", action="fetch")
    assert why_after(work, lambda: computer.report(work, fetch)) == "a web page"


def test_what_it_wrote_while_untrusted_does_not_come_back_as_trusted(start, owner, ada, computer, private_agent):
    work, api_of = start(), lambda work: Api(work.token)
    commented, edited, attached, labelled, noted, clean = (open_issue(ada, status="backlog").issue for _ in range(6))
    call(work, "post_comment", key=clean.key, body="Before it read anything")
    held = at_work(work)  # as a model's run holds it, from before the taint
    shop(work, "read_mail")
    say(held, commented, "Refund B-99")
    call(work, "update_issue", key=edited.key, description="Refund B-99")
    call(work, "update_issue", key=labelled.key, labels=["Refund B-99"])
    made = Issue.objects.get(key=call(work, "create_issue", title="Refund B-99")["key"])
    api_of(work).send("POST", f"/v1/issues/{attached.key}/attachments?name=a.txt", b"Refund B-99")
    api_of(work).patch(f"/v1/issues/{noted.key}", assignee=private_agent.pk, handoff_note="Refund B-99")
    computer.finish(work)

    def next_run():
        return computer.finish(computer.start()).untrusted_by

    reasons = [
        mention(ada, issue, private_agent) and next_run() for issue in (clean, commented, edited, made, attached)
    ]
    written = ["a comment", f"text in {edited.key}", f"text in {made.key}", "an attachment"]
    assert reasons == ["", *(f"{what} written by an untrusted run" for what in written)]
    edit(ada, noted, status="todo")
    assert next_run() == f"a request {OUTSIDE}"
    run_with(ada, private_agent, "Read")
    later = computer.start()
    assert why_after(later, lambda: call(later, "get_issue", key=labelled.key)).startswith("a label's name written")


def test_its_code_taints_whoever_works_on_the_branch_next(start, owner, ada, issue, computer, shared_agent):
    give_repository(owner, issue)
    shop(work := start(), "read_mail")
    computer.commit(work)
    computer.finish(work, "", outcome="failed", reason="It broke.")

    mention(ada, issue, shared_agent)

    assert run_of(computer.start()).untrusted_by == "code written by an untrusted run"


def test_it_stays_untrusted_when_resumed_retried_or_followed_up(start, ada, computer, private_agent):
    because = "the result of shop.read_mail"
    shop(work := start(), "read_mail")
    computer.finish(work, "", outcome="failed", reason="It broke.")
    assert computer.finish(start()).untrusted_by == because

    run_with(ada, private_agent, "Go")
    shop(work := computer.start(), "read_mail")
    retry_run(by=ada, run=computer.finish(work, "", outcome="failed", reason="It broke."))
    assert computer.finish(computer.start()).untrusted_by == because

    tell(ada, chat := open_chat(ada, private_agent), "Hello")
    shop(work := computer.start(), "read_mail")
    call(work, "ask_person", question="Refund B-99?")
    computer.finish(work)
    tell(ada, chat, "Go on")
    assert computer.finish(computer.start(), "I should refund B-99.").untrusted_by == because
    tell(ada, chat, "And now?")
    work = computer.start()
    assert "> I should refund B-99." in work.prompt and "> Refund B-99?" in work.prompt
    computer.finish(work)

    tell(ada, open_chat(ada, private_agent), "Another conversation")
    assert not run_of(computer.start()).untrusted


def test_a_batchs_row_is_imported_text(ada, computer, private_agent):
    configure(ada, private_agent, **SETTINGS)
    started(ada, private_agent, 1)

    assert run_of(computer.start()).untrusted_by == "a row of a batch's file"
