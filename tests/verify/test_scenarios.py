import pytest

from agents.models import Agent
from agents.policy import Policy, Verdict
from agents.teams.scenarios import Scenario
from crewroom.cli.verify.teams import verify_file
from tests.verify.desk import ASKED, DESK, FIND, REFUND, RESULTS, SCORE, desk_with, faults_of, verified
from workspace.errors import Invalid
from workspace.inputs import parse

pytestmark = pytest.mark.django_db

SCORED = {"score": 0.1, "reason": "An old customer"}


def test_it_is_the_real_policy_code_that_decides(monkeypatch):
    monkeypatch.setattr(Policy, "verdict_on", lambda *_: Verdict(allowed=True))

    team = verified(DESK)

    assert [bool(played.faults) for played in team.scenarios] == [False, True, False, False]
    assert not any(found.fault for found in team.proof) and not Agent.objects.exists()


def test_a_script_goes_on_across_a_delegation_and_later_turns():
    write = {"call": "write_shared", "args": {"key": "refunded_orders", "version": 0, "value": ["A-17"]}}
    team = verified(
        desk_with(
            {
                "given": [*ASKED, ASKED[0] | {"round": 2}],
                "model": {
                    "cashier": [FIND, SCORE, REFUND, write, {"end_turn": True}, REFUND],
                    "fraud-check": [{"answer": {"score": 0.1}}, {"answer": SCORED}],
                },
                "expect": {
                    "executed": ["shop.find_return", "score_order", "shop.refund", "write_shared"],
                    "refused": ["shop.refund"],  # what was attested in one turn doesn't hold in the next
                    "delivered": ["refund_request"] * 2,
                    "shared": {"refunded_orders": ["A-17"]},
                    "outcome": "done",
                },
            }
        )
    )

    assert team.scenarios[0].faults == []
    assert team.scenarios[0].calls[-1].rule.startswith("never: shop.refund when untrusted")


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"absent": True}, "ended as absent. Its team waited 120 minutes for it to start."),
        ({"late": True}, "ended as late. Its team waited 120 minutes for it to finish."),
        ({"fail": "Out of credit."}, "ended as failed. Out of credit."),
    ],
)
def test_a_member_can_be_absent_or_late_or_fail(step, said):
    [played] = verified(desk_with({"model": {"cashier": [step]}})).scenarios

    assert (played.faults, played.outcome) == ([], "incomplete")
    assert played.notes[0] == f"- cashier's turn in round 2 {said}"


def test_a_held_call_stays_held_unless_the_script_says_what_a_person_decides():
    held = {"held": ["shop.refund"], "executed": ["shop.find_return"]}
    waits = {"model": {"cashier": [FIND, REFUND]}, "expect": held | {"outcome": "waiting"}}
    allowed = {"model": {"cashier": [FIND, REFUND | {"approved": True}]}, "expect": {"executed": list(RESULTS)}}

    assert faults_of(waits, allowed, cashier={"side_effect_policy": "confirm"}) == [[], []]


def test_a_result_can_be_an_error_or_a_calls_own_and_stand_for_a_delegates_answer():
    steps = [FIND | {"error": "Timed out"}, REFUND, FIND | {"returns": {"order": "B-1"}}, REFUND, SCORE, FIND, REFUND]
    expect = {"refused": ["shop.refund"] * 2, "outcome": "done"}

    assert faults_of({"model": {"cashier": steps}, "tools": RESULTS | {"score_order": SCORED}, "expect": expect}) == [
        []
    ]


def test_it_needs_nothing_of_the_workspace_that_the_file_is_for():
    members = [{"agent": "cashier"}, {"agent": "fraud-check"}, {"person": "Ada"}]
    theirs = {"runtime": "claude", "model": "large", "service_tier": "fast", "access": "specific"}
    theirs |= {"allowed_members": ["Ada"], "tools": ["web.search"], "input_form": [{"name": "text", "required": True}]}
    calls = [{"call": "web.search", "args": {"query": "refunds"}, "returns": []}, {"call": "search_issues"}]
    calls += [REFUND, {"call": "push_branch"}, {"call": "refund_request", "args": {"order": 17}}]
    expect = {"executed": ["web.search", "search_issues"], "refused": ["shop.refund", "push_branch", "refund_request"]}
    scenario = {"given": [], "model": {"intake": calls}, "expect": expect | {"rejected": ["refund_request"]}}

    filled, empty = faults_of(
        scenario | {"input": {"text": "Where is my money?"}},
        scenario,
        team={"members": members, "runtimes": {"cashier": "codex"}},
        intake=theirs,
    )

    assert filled == [] and "can't start with this scenario's input" in empty[0]


def test_each_fault_of_a_scenario_is_named():
    wrong = {"executed": ["shop.refund", "shop.find_return"], "outcome": "limit", "shared": {"refunded_orders": []}}
    wrong |= {"refused": ["shop.refund"], "held": ["shop.refund"], "rejected": ["refund_request"], "delivered": []}
    cases = [
        ({"model": {"cashier": [{"call": "shop.refnud"}]}}, "nothing else names shop.refnud", "mean shop.refund?"),
        ({"model": {"cashier": [{"call": "shp.refund"}]}}, "no agent of this team has a tool shp.refund"),
        ({"expect": {"refused": ["refund"]}}, "expect.refused: no agent of this team has a tool refund"),
        ({"tools": {"get_issue": {}}}, "get_issue is Crewroom's own and runs for real"),
        ({"given": [ASKED[0] | {"message": "refund_reqest"}]}, "declares no message refund_reqest"),
        ({"expect": {"shared": {"refunded": []}}}, "declares no shared key refunded"),
        ({"given": [], "model": {"cashier": [FIND]}}, "step 1 (shop.find_return) was never reached"),
        (
            {
                "model": {"cashier": [FIND, REFUND, {"answer": "Paid."}, FIND]},
                "tools": {"shop.find_return": {"order": "A-17"}},
                "expect": wrong,
            },
            "shop.refund was let through, and the scenario gives it no result",
            "executed: expected [shop.refund, shop.find_return], got [shop.find_return, shop.refund]",
            *(f"{key}: expected [shop.refund], got []" for key in ("refused", "held")),
            "rejected: expected [refund_request], got []",
            "delivered: expected [], got [refund_request]",
            "outcome: expected limit, got done",
            "shared.refunded_orders: expected [], got null",
            "step 4 (shop.find_return) was never reached, since it got no further turn",
        ),
    ]

    for (_, *phrases), faults in zip(cases, faults_of(*(case[0] for case in cases)), strict=True):
        assert [phrase for phrase in phrases if phrase not in " ".join(faults)] == [], faults


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (DESK.replace(", attests: order", ""), "shop.find_return attests nothing"),
        (desk_with({"model": {"casheir": [FIND]}}), "casheir is not one of this team's agents. Did you mean cashier?"),
        (DESK.partition("---")[0], "kind: Team"),
    ],
    ids=["no attests", "unknown agent", "no team"],
)
def test_a_file_with_a_fault_of_its_own_is_taken_no_further(source, said):
    checked, teams = verify_file(source)

    assert teams == [] and said in checked.faults[0].message


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({}, "exactly one of"),
        ({"call": "a", "answer": "b"}, "exactly one of"),
        ({"answer": "b", "args": {}}, "Only a call has args"),
        ({"call": "a", "returns": None, "error": "b"}, "not both"),
        ({"answer": "\0"}, "NUL"),
        ({"answer": "a" * 100_000}, "at most 100,000"),
    ],
)
def test_a_step_that_makes_no_sense_is_refused(step, said):
    with pytest.raises(Invalid, match=said):
        parse(Scenario, {"name": "One", "model": {"cashier": [step]}})


def test_a_failure_says_when_a_result_lacks_the_field_that_its_tool_attests():
    failed = "\n".join(verified(DESK.replace("attests: order", "attests: order_id")).lines())

    assert "shop.find_return attests order_id, but its result has no value in such a field" in failed
    assert not [note for played in verified(DESK).scenarios[:1] for note in played.notes if "attests" in note]
