"""What `crewroom teams check` finds. None of these tests may use the database."""

import jsonschema
import pytest
import yaml

from agents.manifests.schema import json_schema
from crewroom.actions.team_checks import check_team_file
from tests.support.manifests import EXAMPLE, REFUND_DESK

LIMITS = "  limits: { max_rounds: 6, max_runs: 12 }\n"
SCORER = "  instructions: Score the order for fraud from 0 to 1, and say why.\n"
INTAKE = "  instructions: Read the customer's complaint. If a refund is due, ask the cashier for it.\n"


def edited(*pairs):
    text = REFUND_DESK
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def faults(text):
    return [str(fault) for fault in check_team_file(text).faults]


def new_warnings(text):
    checked, usual = check_team_file(text), {one.message for one in check_team_file(REFUND_DESK).warnings}
    assert checked.faults == []
    return "\n".join(str(one) for one in checked.warnings if one.message not in usual)


def test_the_refund_desk_has_no_fault_and_reads_as_any_yaml_reader_and_editor_has_it():
    checked, documents = check_team_file(REFUND_DESK), list(yaml.safe_load_all(REFUND_DESK))

    assert checked.faults == []
    assert [(one.message.split()[0], one.path[1]) for one in checked.warnings] == [
        *(("intake", "runtime"), ("intake", "policy"), ("fraud-check", "runtime"), ("fraud-check", "policy")),
        ("cashier", "runtime"),
    ]
    assert (
        checked.manifest.teams[0].manifest.model_dump(exclude_unset=True)["spec"]["scenarios"]
        == (documents[-1]["spec"]["scenarios"])
    )
    editor = jsonschema.Draft202012Validator(json_schema())
    assert all(map(editor.is_valid, documents))
    assert not editor.is_valid(documents[-1] | {"kind": "Agent"}) and not editor.is_valid(
        documents[0] | {"kind": "Team"}
    )


def test_a_bare_value_is_text_where_a_name_is_wanted_and_has_its_own_type_in_schemas_and_scenarios():
    values = "[null, 3, 0.5, true, A-17, 010, no, 2027-01-31, '3']"
    text = edited(
        ("role: Pays refunds", "role: 1.10"),
        ("name: no request comes", "name: 404"),
        ("items: { type: string }", f"items: {{ enum: {values} }}, default: null"),
        ("args: { order: A-17 } }", f"args: {{ order: {values} }}, returns: null }}"),
        ("shop.refund: { ok: true }", "shop.refund: 12"),
    )

    spec = check_team_file(text).sound().teams[0].spec

    typed, step = (
        repr([None, 3, 0.5, True, "A-17", "010", "no", "2027-01-31", "3"]),
        spec.scenarios[0].model["cashier"][0],
    )
    schema = spec.shared["refunded_orders"].value_schema
    assert (repr(schema["items"]["enum"]), repr(step.args["order"]), schema["default"]) == (typed, typed, None)
    assert "returns" in step.model_fields_set and spec.scenarios[0].tools["shop.refund"] == 12
    assert (spec.members[1].role, spec.scenarios[3].name) == ("1.10", "404")


@pytest.mark.parametrize(
    ("old", "new", "begins", "says"),
    [
        ("kind: Team", "kind: team", "Line 33, kind:", "Did you mean Team?"),
        ("kind: Team\n", "", "Line 32, kind:", "required"),
        ("slug: refund-desk", "slug: Cashier", "Line 34, metadata.slug:", "An earlier document"),
        ("slug: refund-desk", "slug: all", "Line 34, metadata.slug:", "can't be used"),
        ("  leader: intake\n", "", "Line 35, spec.leader:", "required"),
        ("leader: intake", "leader: intak", "Line 36, spec.leader:", "no agent intak. Did you mean intake?"),
        ("leader: intake", "leadr: intake", "Line 36, spec.leadr:", "Did you mean leader?"),
        ("  members:", "  member:", "Line 37, spec.member:", "Did you mean members?"),
        ("  messages:", "  mesages:", "Line 42, spec.mesages:", "Did you mean messages?"),
        (LIMITS, "    - { agent: ghost }\n", "Line 41, spec.members.3.agent:", "must be in its file"),
        (LIMITS, "    - { agent: Cashier }\n", "Line 41, spec.members.3:", "twice"),
        (LIMITS, "    - { agent: intake, person: ada }\n", "Line 41, spec.members.3:", "either agent or person"),
        (LIMITS, "    - { agent: '@' }\n", "Line 41, spec.members.3.agent:", "no agent @"),
        (LIMITS, "    - ada\n", "Line 41, spec.members.3:", "{ agent: its-slug"),
        ("Pays refunds", "Pays, if asked", "Line 39, spec.members.1.if asked:", "put that text in quotes"),
        (LIMITS, "  max_rounds: 6\n", "Line 41, spec.max_rounds:", "Move it under limits."),
        ("max_rounds: 6", "max_rounds: six", "Line 41, spec.limits.max_rounds:", "whole number"),
        (LIMITS, "  runtimes: { casheir: claude }\n", "Line 41, spec.runtimes.casheir:", "Did you mean cashier?"),
        ("from: [intake]", "from: intak", "Line 44, spec.messages.refund_request.from:", "Did you mean intake?"),
        ("from: [intake]", "from: []", "Line 44, spec.messages.refund_request.from:", "at least one"),
        ("to: cashier", "to: teller", "Line 45, spec.messages.refund_request.to:", "not one of this team's"),
        ("writers: [cashier]", "writers: [cashier, x]", "Line 63, spec.shared.refunded_orders.writers.1:", "x is not"),
        ("from: [cashier]", "from: [cashier, fraud-check]", "Line 51, spec.delegations.score_order:", "cycle"),
        (", score_order]", "]", "Line 52, spec.delegations.score_order.from.0:", "cashier's policy forbids"),
        ("type: number", "type: numbr", "Line 60, spec.delegations.score_order.expect.properties.score.type:", "numbr"),
        ("type: number", "type: [number, null]", "Line 60, spec.delegations.", '"null" needs its quotes'),
        ("required: [order]", "requierd: [order]", "Line 46, spec.messages.", "Did you mean required?"),
        ("score_order]", "score_order, post_coment]", "Line 27, spec.policy.allow.3", "Did you mean post_comment?"),
        ("tool: shop.refund", "tool: shop.refnud", "Line 29, spec.policy.never.0", "Did you mean shop.refund?"),
        ("score_order]", "score_order, teleport]", "Line 27, spec.policy.allow.3", "no tool, message or delegation"),
        ("effect: write", "effect: rite", "Line 23, spec.tool_contracts.shop.refund.effect:", "Did you mean write?"),
        ("url:", "uri:", "Line 20, spec.mcp_servers.shop.uri:", "Did you mean url?"),
        ("tool: shop.refund", "tool: shp.refund", "Line 29, spec.policy.never.0", "shp"),
        ("  side_effect_policy", "    bank.pay: {}\n  side_effect_policy", "Line 24, spec.tool_contracts.bank", "bank"),
        ("untrusted &&", "untrusted and", "Line 30, spec.policy.never.0.when:", "&&"),
        (SCORER, "  tools: [web.brows]\n", "Line 12, spec.tools.0:", "Did you mean web.browse?"),
        (SCORER, "  review_rules: [{ name: Big, when: cost > }]\n", "Line 12, spec.review_rules.0.when:", "CEL"),
        (SCORER, "context_files: [{ name: a.txt, content_base64: 6Q== }]\n", "Line 12, context_files.0:", "UTF-8"),
        ("        cashier:", "        casher:", "Line 73, spec.scenarios.0.model.casher:", "Did you mean cashier?"),
        ("{ call: shop.refund, args: { order: A-17 } }", "{ late: soon }", "Line 75, spec.scenarios.0.", "true"),
    ],
)
def test_one_slip_is_one_fault_with_its_line_and_what_to_do(old, new, begins, says):
    [fault] = faults(edited((old, new)))

    assert fault.startswith(begins) and says in fault


def test_faults_come_all_at_once_whichever_layer_finds_them():
    text = edited(
        ("instructions: Score", "instuctions: Score"),
        ("leader: intake", "leader: intake\n  colour: red"),
        ("max_runs: 12", "max_runs: 0"),
        ("to: cashier", "to: nobody"),
        (", score_order]", "]"),
        ("type: array", "type: list"),
        ("given: []", "given: none"),
    )

    assert [fault.line for fault in check_team_file(text).faults] == [12, 37, 42, 46, 53, 65, 96]


@pytest.mark.parametrize(
    ("text", "says"),
    [(EXAMPLE, "declares no team"), ("", "empty"), ("a: [", "not valid YAML"), ("#" * 2**22, "at most 2 MiB")],
    ids=["agent", "empty", "broken", "large"],
)
def test_what_holds_no_team_fails(text, says):
    [fault] = faults(text)

    assert says in fault


@pytest.mark.parametrize(
    ("pairs", "says"),
    [
        ([(INTAKE, "  policy: { default: deny }\n")], ["intake's policy forbids refund_request", "reach fraud-check"]),
        (
            [(INTAKE, "  policy: { allow: [refund_request] }\n"), (LIMITS, "    - { person: ada }\n")],
            [
                "Line 36, spec.leader: intake's policy forbids hand_off",
                "Line 41, spec.members.3: Nothing can reach ada",
            ],
        ),
        (
            [
                (
                    "  delegations:",
                    "    back: { from: intake, to: intake }\n  delegations:",
                )
            ],
            ["Messages form a loop", "after 6"],
        ),
        ([(SCORER, "  output_schema: { properties: { score: { type: string } } }\n")], ["score different types"]),
        ([(SCORER, "  output_schema: { additionalProperties: false }\n")], ["one requires score"]),
        ([("score_order]", "score_order, shop.stock]")], ["shop.stock is not under tool_contracts"]),
        ([(SCORER, "  runtime: codex\n"), (LIMITS, "  runtimes: { fraud-check: claude }\n")], ["has no effect"]),
        ([("    - { agent: intake, role: Talks to the customer }\n", "")], []),
        ([(SCORER, "  output_schema: { properties: { score: { type: integer } } }\n")], []),
    ],
)
def test_a_doubtful_team_is_warned_of_and_passes(pairs, says):
    said = new_warnings(edited(*pairs))

    assert all(words in said for words in says) and bool(said) == bool(says), said


def test_documents_that_run_together_and_a_list_of_recipients_are_named_as_such():
    together, [listed] = faults(REFUND_DESK.replace("---\n", "")), faults(edited(("to: cashier", "to: [cashier]")))

    assert len(together) == 3 and all("put a line of --- before it" in fault for fault in together)
    assert "Give one slug here" in listed
