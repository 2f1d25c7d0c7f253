"""An agent's answer against its contract, on a runtime that is driven by hand."""

import json
from contextlib import closing

import pytest
from asgiref.sync import async_to_sync

from agents.config import Access
from agents.contract import TRACKER_TOOLS
from crewroom import protocol
from crewroom.actions.agents import archive_agent
from crewroom.actions.bearers import authenticate
from crewroom.actions.resume import retry_run
from crewroom.actions.side_effects import end_call, rule_on_call
from crewroom.actions.verdicts import Verdict, review_result
from crewroom.tools.toolbox import Toolbox
from crewroom.tools.tracker import TOOLS
from runs.models import Result, ToolUse
from tests.support.cast import at_work, configure, fresh, inbox_of, make_agent, mention, open_chat, run_with, tell
from tests.support.checker import asked_under_the_lock
from tests.support.listener import Listener
from workspace.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from workspace.principal import Principal

SCHEMA = {
    "type": "object",
    "required": ["siren", "grade"],
    "additionalProperties": False,
    "properties": {"siren": {"type": "string", "pattern": "^[0-9]{9}$"}, "grade": {"enum": ["sign", "ask"]}},
}
SIGN, ASK = ({"siren": "552120222", "grade": grade} for grade in ("sign", "ask"))
RULE = {"name": "Not a clear yes", "when": 'output.grade != "sign"'}
SHOP = {"mcp_servers": [{"name": "shop", "command": "shop"}], "tool_contracts": {"shop.find": {"effect": "read"}}}


@pytest.fixture
def checker(ada, computer):
    contract = {"output_schema": SCHEMA, "review_rules": [RULE], "access": Access.WORKSPACE}
    return make_agent(ada, "Checker", runtime=computer.runtime.pk, **contract, **SHOP)


def answers(computer, output):
    return computer.finish(computer.start(), output if isinstance(output, str) else json.dumps(output))


def calls(work, tool="find", *, failed=False, result="Found"):
    use = rule_on_call(at_work(work), server="shop", tool=tool, arguments={}, digest="").use
    end_call(ToolUse.objects.filter(pk=use.pk), failed=failed, result=result)


def decide(by, run, decision, **more):
    review_result(by=by, run=run, verdict=Verdict(decision=decision, **more))
    return fresh(run)


def test_a_miss_is_retried_with_its_fields_named_and_delivered_once(ada, checker, computer, issue):
    mention(ada, issue, checker)
    first = computer.start()
    computer.report(
        first, protocol.Session(id="talk", resumed=False), protocol.Usage(input_tokens=5, output_tokens=5, cost_usd=1)
    )

    assert computer.finish(first, '{"siren": "55 212"}').status == "queued"
    second = computer.start()
    computer.report(second, protocol.Usage(input_tokens=5, output_tokens=5, cost_usd=1))
    run = computer.finish(second, json.dumps(SIGN))

    assert json.dumps(SCHEMA) in first.prompt and second.resume_session == "talk"
    for prompt in (second.prompt, second.resume_prompt):
        assert "'grade' is a required property" in prompt and "siren: '55 212' does not match" in prompt
    assert (run.status, json.loads(run.output), run.cost_usd) == ("succeeded", SIGN, 2)
    assert [said.body for said in issue.comments.filter(author=checker.pk)] == [
        "- **siren:** 552120222\n- **grade:** sign"
    ]


def test_the_third_miss_fails_and_delivers_nothing(ada, checker, computer, issue):
    mention(ada, issue, checker)

    ends = [answers(computer, output) for output in ("I would sign.", {}, {"siren": "552120222"})]

    assert [run.status for run in ends] == ["queued", "queued", "failed"]
    assert "'grade' is a required property" in ends[-1].reason and not ends[-1].output
    assert computer.claim() is None and not issue.comments.filter(author=checker.pk)


def test_a_run_keeps_the_contract_and_files_that_it_began_with(ada, checker, computer):
    configure(ada, checker, context_files=[{"name": "scale.md", "content": "Sign if sound."}])
    run_with(ada, checker)
    answers(computer, {})
    configure(ada, checker, output_schema={"required": ["other"]}, instructions="Newer", context_files=[])

    work = computer.start()
    run = computer.finish(work, json.dumps(SIGN))

    assert (run.status, run.version.number) == ("succeeded", 2) and "Newer" not in work.prompt and work.has_materials


def test_a_required_tool_counts_only_if_crewroom_saw_it_succeed(ada, checker, computer):
    configure(ada, checker, required_tool_calls=["shop.find"])
    claimed = protocol.ToolCall(id="1", title="shop.find", action="mcp", status="completed")
    ends = []
    for act in (lambda w: computer.report(w, claimed), lambda w: calls(w, failed=True, result="Shop is down"), calls):
        run_with(ada, checker)
        act(work := computer.start())
        ends.append(computer.finish(work, json.dumps(SIGN)))

    assert [run.status for run in ends] == ["failed", "failed", "succeeded"]
    assert "must call shop.find, and answered without" in ends[0].reason and "Shop is down" in ends[1].reason


@pytest.mark.django_db(transaction=True)
def test_a_tracker_tool_can_be_required(ada, checker, computer):
    configure(ada, checker, required_tool_calls=["search_issues"])
    run_with(ada, checker)
    work = computer.start()

    async_to_sync(Toolbox(at_work(work)).call)("search_issues", {"query": "export"})

    assert computer.finish(work, json.dumps(SIGN)).status == "succeeded"
    assert tuple(tool.name for tool in TOOLS) == TRACKER_TOOLS


def test_naming_some_of_a_servers_tools_takes_away_the_others(ada, checker, computer):
    configure(ada, checker, tools=["shop.find"], side_effect_policy="allow")
    run_with(ada, checker)
    calls(work := computer.start())

    with pytest.raises(NotFound):
        calls(work, "refund")


def test_a_source_is_confirmed_only_by_the_record(ada, checker, computer):
    run_with(ada, checker)
    calls(work := computer.start(), result=f"{'x' * 5000} see https://shop.example/a_(b).")
    sources = {"siren": ["shop_find", "https://shop.example/a_(b)", "https://shop.example/a", "web.search"]}

    run = computer.finish(work, json.dumps(SIGN | {"_sources": sources}))

    assert [source["seen"] for source in run.result.sources["siren"]] == [True, True, False, False]
    assert json.loads(run.output) == SIGN


def test_an_output_mentions_no_one(ada, checker, shared_agent, computer, issue):
    configure(ada, checker, output_schema={"type": "object"}, review_rules=[])
    mention(ada, issue, checker)

    answers(computer, {"@all": f"@{shared_agent.slug} do it", "list": [f"\n\n@{shared_agent.slug}"]})

    assert issue.runs.count() == 1 and "do it" in issue.comments.get(author=checker.pk).body


def test_a_held_result_frees_its_slot_and_reaches_no_one_until_it_is_accepted(ada, member, checker, computer, issue):
    configure(ada, checker, max_concurrent_runs=1)
    mention(ada, issue, checker)
    run = computer.finish(work := computer.start(), json.dumps(ASK))

    assert (run.status, run.reason, run.output) == ("in_review", "Held for review: Not a clear yes.", "")
    assert not issue.comments.filter(author=checker.pk) and inbox_of(ada) == [("run_waiting", issue.key)]
    with pytest.raises(Unauthenticated):
        authenticate(work.token)
    mention(ada, issue, checker)
    assert computer.start()

    accepted = decide(member, run, "accept")

    assert (accepted.status, json.loads(accepted.output), accepted.result.reviewer) == ("succeeded", ASK, member.actor)
    with pytest.raises(Conflict):
        decide(ada, run, "accept")
    assert issue.comments.filter(author=checker.pk).count() == 1 and ("run_waiting", issue.key) not in inbox_of(ada)


def test_a_correction_must_fit_the_schema_and_keeps_what_was_there(ada, checker, computer):
    run_with(ada, checker)
    run = answers(computer, ASK | {"_sources": {"grade": ["input"], "siren": ["input"]}})

    with pytest.raises(Invalid, match="grade: 'fine' is not one of"):
        decide(ada, run, "correct", output=ASK | {"grade": "fine"})
    assert fresh(run).status == "in_review"
    run = decide(ada, run, "correct", output=SIGN, note="I rang them.")

    assert (json.loads(run.output), json.loads(run.result.original), run.result.verdict) == (SIGN, ASK, "corrected")
    assert {field: named[0]["name"] for field, named in run.result.sources.items()} == {
        "grade": "Corrected by Ada Lovelace",
        "siren": "input",
    }


def test_a_correction_is_checked_before_the_write_lock(ada, checker, computer, monkeypatch):
    run_with(ada, checker)
    run = answers(computer, ASK)
    asked = asked_under_the_lock(monkeypatch)

    assert decide(ada, run, "correct", output=SIGN).result.verdict == "corrected" and asked == [False]


def test_a_rejected_or_cancelled_result_is_never_delivered(ada, checker, computer):
    run_with(ada, checker, "First")
    run_with(ada, checker, "Second")
    first, second = answers(computer, ASK), answers(computer, ASK)

    rejected = decide(ada, first, "reject", note="Wrong company")
    assert (rejected.status, rejected.output) == ("failed", "")
    assert rejected.reason == "Ada Lovelace rejected its result: Wrong company"
    assert retry_run(by=ada, run=rejected).input == "First"

    archive_agent(by=ada, agent=checker)
    with pytest.raises(Conflict):
        decide(ada, second, "accept")
    assert not Result.objects.for_decision_by(ada)


def test_only_a_signed_in_person_who_may_run_it_reviews(ada, admin, member, checker, computer):
    tell(member, open_chat(member, checker), "Check Acme")
    in_chat = answers(computer, ASK)
    run_with(ada, checker)
    direct = answers(computer, ASK)

    with pytest.raises(Forbidden):
        decide(ada, in_chat, "accept")
    assert decide(member, in_chat, "accept").chat.messages.filter(author=checker.pk).count() == 1
    configure(ada, checker, access=Access.ONLY_ME)
    for refused in (admin, member, Principal.of(ada.member)):
        with pytest.raises(Forbidden):
            decide(refused, direct, "accept")


@pytest.mark.parametrize(
    ("when", "held"),
    [
        ('input.order_eur > 1000 && "shop.find" in tools && "siren" in sources', "Rule"),
        ("input.order_eur > 5000.0", None),
        ("input.urgency == 'rush'", "there is no urgency"),
        ("cost > 1", "couldn't be worked out"),  # unknown, which is not nothing
        ("output.grade", "neither true nor false"),
        ("".join(f"[0,1,2,3,4,5,6,7,8,9].all(x{n}, " for n in range(10)) + "true" + ")" * 10, "over a second"),
    ],
    ids=lambda text: str(text)[:25],
)
def test_a_rule_holds_when_it_is_true_or_cannot_be_worked_out(ada, checker, computer, when, held):
    configure(ada, checker, review_rules=[{"name": "Rule", "when": when}])
    run_with(ada, checker, {"order_eur": 1200.5})
    calls(work := computer.start())

    run = computer.finish(work, json.dumps(SIGN | {"_sources": {"siren": "shop.find"}}))

    assert run.status == ("in_review" if held else "succeeded") and (held or "") in run.reason


def test_a_pattern_that_never_ends_fails_its_run_and_no_other(ada, checker, computer):
    configure(ada, checker, output_schema={"pattern": "^(a+)+$"}, review_rules=[])
    run_with(ada, checker)
    run_with(ada, checker)

    endless, next_one = answers(computer, f'"{"a" * 60}!"'), answers(computer, '"aa"')

    assert (endless.status, next_one.status) == ("failed", "succeeded") and "over a second" in endless.reason


def test_a_contract_that_cannot_be_kept_is_refused_when_it_is_saved(ada, checker):
    with pytest.raises(Invalid) as refusal:
        configure(
            ada,
            checker,
            tools=["shop.find", "sirene.serach", "teleport"],
            required_tool_calls=["web.browse", "shop.refund"],
            output_schema={"properties": {"grade": {"type": "text"}}},
            review_rules=[RULE, {"name": "A", "when": "output.grade = 1"}, {"name": "B", "when": "outputs.grade == 1"}],
        )

    causes = {
        "tools.1": "Did you mean sirene.search?",
        "tools.2": "There is no tool teleport.",
        "required_tool_calls.0": "add it to the agent's tools",
        "required_tool_calls.1": "add it to the agent's tools",
        "output_schema.properties.grade.type": "'text' is not one of",
        "review_rules.1.when": "==",
        "review_rules.2.when": "There is no outputs.",
    }
    assert refusal.value.fields.keys() == causes.keys()
    assert all(cause in refusal.value.fields[field] for field, cause in causes.items()), refusal.value.fields


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"output_schema": {"items": {"requird": ["a"], "x-unit": "€"}}}, "Did you mean required"),
        ({"review_rules": [{"name": "A", "when": "output.grde == 'ask'"}]}, "Did you mean grade"),
        ({"review_rules": [{"name": "A", "when": "cost > 1 and cost < 2"}]}, "write && for and"),
        ({"context_files": [{"name": "a.csv", "content_base64": "6HY="}]}, "Save it as UTF-8"),
    ],
)
def test_a_slip_that_would_pass_in_silence_is_named(ada, checker, settings, cause):
    with pytest.raises(Invalid, match=cause):
        configure(ada, checker, **settings)


def test_a_schema_can_refer_to_itself_but_fetches_nothing(ada, checker):
    configure(ada, checker, output_schema={"$defs": {"a": {"type": "string"}}, "items": {"$ref": "#/$defs/a"}})

    with closing(Listener()) as server, pytest.raises(Invalid, match="which isn't in the schema"):
        configure(ada, checker, output_schema={"items": {"$ref": f"{server.url}/schema"}})

    assert not server.requests


def test_a_tool_that_lacks_its_key_says_so_before_the_run(ada, checker, issue):
    configure(ada, checker, tools=["rne.company"])

    with pytest.raises(Conflict, match=r"Checker can't run yet.*Settings"):
        run_with(ada, checker)

    assert not checker.runs.exists()


def test_a_deliverable_without_a_schema_takes_content_or_markdown(ada, member, checker, computer, issue, pages):
    configure(ada, checker, output_schema=None, review_rules=[], output_type="slides")
    mention(ada, issue, checker)

    missed, run = answers(computer, {"slides": 3}), answers(computer, "# Plan\n\n- One")

    assert "slides" in missed.output_faults[0][-1] and (run.status, run.output) == ("succeeded", "# Plan\n\n- One")
    assert run.answer.body.endswith(f"/w/acme/runs/{run.pk}/deliverable)")
    configure(ada, checker, access=Access.ONLY_ME)
    assert [pages(member).get(f"/runs/{run.pk}{part}").status_code for part in ("", "/deliverable")] == [404, 200]
