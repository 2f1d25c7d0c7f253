import json

import pytest

from agents.attestation import MAX_ATTESTED, attested_in, documents_in
from crewroom.actions.side_effects import end_call, rule_on_source
from runs.models import ToolUse
from tests.policy.cashier import SETTINGS, refunds, ruling, shop
from tests.support.cast import at_work, configure, make_agent, mention, run_of


@pytest.mark.parametrize(
    ("structured", "texts", "path", "values"),
    [
        ({"order": "A"}, ['{"order": "B"}'], "order", ["A"]),
        ({"order": None}, ['{"order": "B"}'], "order", []),
        (None, ['\ufeff {"order": 17}'], "order", [17]),
        (None, ['{"order": "A"}', '{"order": "B"}'], "order", ["A", "B"]),
        (None, ["The customer wrote:", '{"order": "B"}'], "order", []),
        (None, ['{"order": null, "note": "", "order": "B"}'], "order", []),
        (None, ['{"note": "{\\"order\\": \\"B\\"}", "asked": {"order": "B"}}'], "order", []),
        (None, ["[" * 100_000], "order", []),
        ({"result": '{"order": "A"}'}, [], "order", ["A"]),
        ({"result": [{"order": "A"}, 3]}, [], "order", ["A"]),
        ({"result": "A"}, [], "result", ["A"]),
        ({"all": [{"ids": ["A", ["B"]]}, {"ids": []}, {}, None]}, [], "all.ids", ["A", "B"]),
        ({"order": ["", " ", None, {}, [], "[secret]"]}, [], "order", []),
        ({"order": [0, False, 1, 1.0, True, "1"]}, [], "order", [0, False, 1, 1.0, True, "1"]),
        ({"order": ["x" * MAX_ATTESTED, "A"]}, [], "order", ["A"]),
    ],
    ids=lambda given: str(given)[:30],
)
def test_which_values_a_result_attests(structured, texts, path, values):
    found = attested_in(documents_in(structured, texts), [path], mask="[secret]")

    assert found.get(path, []) == [json.dumps(value) for value in values]


def test_only_the_exact_value_that_the_named_tool_returned_when_it_succeeded(start, ada, private_agent):
    work = start()
    shop(work, "read_mail", {"order": "by another tool"})
    shop(work, "find_return", {"order": "failed"}, failed=True)
    shop(work, "find_return", {"order": None, "asked": "only asked"}, order="only asked")
    ruling(work, "find_return", order="unanswered")
    shop(work, "find_return", {"notes": "x" * 100_000, "order": ["A-17", 1, "é\0", {"b": 1, "a": 2}]})

    for order in ("A-17", 1, "é\0", {"a": 2, "b": 1}):
        assert refunds(work, order), order
    for order in ("by another tool", "failed", "only asked", "unanswered", "a-17", "A-17 ", ["A-17"], "1", True, None):
        assert not refunds(work, order), order
    assert "couldn't be worked out: there is no order" in ruling(work, "refund").refusal

    moved = SETTINGS["tool_contracts"] | {"shop.find_return": {"effect": "read", "attests": "id"}}
    configure(ada, private_agent, tool_contracts=moved)
    assert not refunds(work, "A-17")


def test_another_agents_call_or_an_earlier_runs_attests_nothing(start, ada, issue, computer):
    first = start()
    mention(ada, issue, make_agent(ada, "Other", runtime=computer.runtime.pk, **SETTINGS))
    other = computer.start()
    for work in (first, other):
        shop(work, "read_mail")
    shop(first, "find_return", {"order": "A-17"})

    assert refunds(first, "A-17") and not refunds(other, "A-17")
    computer.finish(first)
    assert not refunds(start(), "A-17")


def test_a_condition_keeps_a_result_that_only_echoes_from_attesting(start):
    contract = {"effect": "read", "attests": "order", "attests_when": "result.returned && result.order == args.id"}
    work = start(tool_contracts={"shop.find_return": contract})
    shop(work, "read_mail")

    for order, said in (("A", {"returned": True}), ("B", {"returned": False}), ("C", {})):
        shop(work, "find_return", {"order": order} | said, id=order)

    assert [refunds(work, order) for order in "ABC"] == [True, False, False]


def test_a_catalogue_tool_attests_too(start):
    rule = {"tool": "shop.refund", "when": '!attested(args.order, "sirene.search")'}
    contracts = {"sirene.search": {"attests": "companies.siren"}}
    work = start(tools=["sirene.search"], tool_contracts=contracts, policy={"never": [rule]})

    use = rule_on_source(at_work(work), "sirene.search", {"query": "La Poste"}, reads=True).use
    end_call(ToolUse.objects.filter(pk=use.pk), failed=False, result='{"companies": [{"siren": "356000000"}]}')

    assert refunds(work, "356000000") and not refunds(work, "La Poste")
    assert run_of(work).untrusted_by == "the result of sirene.search"
