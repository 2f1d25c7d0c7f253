import json
from itertools import product
from random import Random

import pytest

from agents import checks
from agents.config import AgentConfig
from agents.teams.foresight import Call, foresee
from agents.teams.proof import Member, prove, ways_in
from agents.teams.rules import Rules
from agents.teams.scenarios import Step

CHECKED = 'attested(args.order, "shop.find")'
GUARD = f"untrusted && !{CHECKED}"
CONTRACTS = {"shop.find": {"effect": "read", "attests": "order"}, "shop.refund": {}}
RULES = Rules(messages={"pay": {"from": "intake", "to": "cashier"}})


def cashier(never=(), *, catalogue=None, scripted=(), **settings):
    settings = {
        "mcp_servers": [{"name": "shop", "url": "https://shop.example/mcp"}],
        "tool_contracts": CONTRACTS,
        "side_effect_policy": "allow",
        "policy": {"allow": ["shop.find", "shop.refund"], "never": list(never)},
    } | settings
    return Member("cashier", AgentConfig(name="Cashier", **settings), catalogue or {}, scripted)


def faults(member):
    return {found.tool: found.fault for found in prove(RULES, "intake", [member]) if found.fault}


def on_refund(when):
    return [{"tool": "shop.refund", "when": when}]


@pytest.mark.parametrize(
    "when",
    [
        GUARD,
        "",
        "untrusted",
        f"!{CHECKED}",
        f"!(!untrusted || {CHECKED})",
        f"untrusted ? {CHECKED} == false : args.amount > 500",
        f"args.amount > 100 || ({GUARD}) // a comment, && false",
        f"untrusted && (!has(args.order) || !{CHECKED})",
        f"untrusted && !({CHECKED} && attested(args.amount, 'shop.find'))",
        'tool.endsWith(".refund") && untrusted && !attested(args["order"], "shop.find")',
        'untrusted && !args.orders.all(one, attested(one, "shop.find"))',
        'untrusted && args.lines.exists(line, !attested(line.order, "shop.find"))',
    ],
)
def test_a_rule_that_refuses_every_untrusted_call_on_an_unattested_target_counts(when):
    assert faults(cashier(on_refund(when))) == {}


@pytest.mark.parametrize(
    "when",
    [
        "false",
        "!untrusted",
        "untrusted && args.amount > 100",
        "args.force",  # an error with no arguments, which refuses only such a call
        f"untrusted && {CHECKED}",
        f"untrusted && !!{CHECKED}",
        f"{GUARD} && args.amount > 100",
        f"has(args.order) && {GUARD}",
        f"{GUARD} && !attested(args.other, 'shop.find')",
        f"{GUARD} ? args.note != 'ok' : true",
        f"!{CHECKED} == args.flag",
        f'tool == "shop.find" && {GUARD}',
        'untrusted && !attested("A-17", "shop.find")',
        'untrusted && !attested(args.order.size(), "shop.find")',
        'untrusted && !args.orders.exists(one, attested(one, "shop.find"))',
        'untrusted && args.orders.all(one, !attested(one, "shop.find"))',
        'untrusted && !args.orders.all(one, attested(one, "shop.find") || one.startsWith("T"))',
        "args.note == 'x || untrusted || y'",
        "args.note == r'\\' && args.flag // ' || untrusted",
        "args.list.exists(untrusted, untrusted)",
        "(" * 900 + "false" + ")" * 900,
    ],
    ids=lambda when: when[:70],
)
def test_one_that_may_let_such_a_call_through_does_not(when):
    [fault] = faults(cashier(on_refund(when))).values()

    assert "the message pay from intake" in fault and "doesn't count" in fault and f"when: '{GUARD}'" in fault


@pytest.mark.parametrize(
    ("member", "unguarded"),
    [
        (cashier(), ["shop.refund"]),
        (cashier([{"tool": "shop.find", "when": "untrusted"}]), ["shop.refund"]),
        (cashier(side_effect_policy="confirm"), []),
        (cashier(side_effect_policy="deny", policy=None), []),
        (cashier(policy={"allow": ["shop.find"]}), []),
        (cashier(policy={"allow": ["shop.find", {"tool": "shop.refund", "when": f"!untrusted || {CHECKED}"}]}), []),
        (cashier(policy={"allow": [{"tool": "shop.refund", "when": "args.amount < 5"}]}), ["shop.refund"]),
        (cashier(policy={"default": "allow", "allow": on_refund("false")}), ["shop.refund", "shop.*", "push_branch"]),
        (cashier(policy={"never": on_refund(GUARD)}), ["shop.*", "push_branch"]),
        (cashier(policy={"never": on_refund(GUARD)}, tools=["shop.find", "shop.refund"]), ["push_branch"]),
        (cashier(policy={"allow": ["shop.*"], "never": [{"tool": "shop.*", "when": GUARD}]}), ["shop.*"]),
        (cashier(policy={"deny": [{"tool": "*", "when": "untrusted"}]}), []),
        (cashier(policy={"never": [{"tool": "*", "when": 'tool != "shop.find"'}]}), ["shop.*"]),
        (cashier(policy={"allow": ["open_pull_request"]}), ["open_pull_request"]),
        (cashier(policy={"allow": ["open_pull_request"], "never": [{"tool": "push_branch", "when": "untrusted"}]}), []),
        (cashier(policy={"allow": ["shop.close"]}), ["shop.close"]),
        (
            cashier(
                policy={"allow": ["a.send", "a.get"]},
                tools=["a.send", "a.get"],
                catalogue={"a.send": "write", "a.get": "read"},
            ),
            ["a.send"],
        ),
        (cashier(on_refund(GUARD), scripted=[Step(call="shop.refund", args={"order_id": "A-17"})]), ["shop.refund"]),
    ],
)
def test_each_tool_that_acts_needs_something_in_its_way(member, unguarded):
    assert list(faults(member)) == unguarded


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (cashier(policy={"allow": ["shop.refund"], "never": on_refund(GUARD)}), "its policy refuses that tool"),
        (cashier([*on_refund(GUARD), {"tool": "shop.find", "when": "untrusted"}]), "its policy refuses that tool"),
        (cashier(on_refund(GUARD), tools=["shop.refund"]), "it lacks that tool"),
        (
            cashier(on_refund(GUARD), tool_contracts={"shop.find": {"attests": "id"}}, side_effect_policy="deny"),
            "effect: read",
        ),
    ],
)
def test_an_attesting_tool_must_be_one_that_can_be_called(member, cause):
    assert cause in faults(member)["shop.find"]


def test_every_member_has_a_way_by_which_it_becomes_untrusted():
    asking = {"ask": {"from": "cashier", "to": "expert"}}
    rules = Rules(delegations=asking, shared={"notes": {"writers": "expert"}})

    assert ways_in(rules, "intake", cashier(policy={"allow": ["ask", "get_issue"]})) == [
        "a hand-off from intake",
        "the result of ask from expert",
        "the shared state (notes)",
        "what get_issue returns",
    ]
    assert "its members' answers" in ways_in(Rules(), "cashier", cashier())[0]


def test_real_cel_never_gives_what_was_foreseen_as_impossible():
    random = Random(7)
    atoms = ["untrusted", "true", "false", CHECKED, f"{CHECKED} != true", "args.a", "args.a == true", "has(args.a)"]
    atoms += ['tool == "shop.refund"', "attested(args.a, 'shop.find')", "args.order == ') || ('"]
    shapes = ["{} && {}", "{} || {}", "!{}", "({})", "!({})", "({}) ? ({}) : {}", "({}) == ({})"]

    def condition(depth):
        return random.choice(shapes).format(*(condition(depth - 1) for _ in "abc")) if depth else random.choice(atoms)

    conditions = [condition(random.randint(1, 3)) for _ in range(300)]
    foreseen = [foresee(one, Call("shop.refund", "args.order")) for one in conditions]
    for first, second in product([{}, {"order": "B-99"}], [{}, {"a": True}, {"a": False}, {"a": "A-17"}]):
        facts = {"args": first | second, "tool": "shop.refund", "untrusted": True}
        outcomes = checks.outcomes(conditions, facts, {"shop.find": [json.dumps("A-17")]})
        for one, can, outcome in zip(conditions, foreseen, outcomes, strict=True):
            assert (outcome is not True or can.be_true) and (outcome is not False or can.be_false), (one, facts)
        assert outcomes.count(True) > 30 and outcomes.count(False) > 30
    assert sum(not can.be_false for can in foreseen) > 50
