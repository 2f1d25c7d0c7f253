"""A policy's order and its conditions, what may be saved, and where it goes with its agent."""

import pytest

from agents import checks
from agents.config import AgentChanges, AgentConfig
from agents.manifests.export import export_yaml
from agents.manifests.reading import read_manifest
from agents.policy import Policy
from crewroom.actions.approvals import decide_approval
from crewroom.actions.contracts import contract_faults
from crewroom.actions.copies import NewClone, clone_agent
from crewroom.actions.manifests import report_on_applying
from crewroom.tools.toolbox import Toolbox
from runs.models import Approval
from tests.actions.test_trials import try_out
from tests.policy.cashier import GUARD, SETTINGS, refunds, ruling, shop
from tests.support.cast import at_work, configure, fresh, give_repository, mention, run_of
from tests.support.teams import call, make_team
from workspace.errors import Conflict, Forbidden, Invalid
from workspace.inputs import parse

LARGE, BROKEN = {"tool": "shop.pay", "when": "args.sum > 100"}, {"tool": "shop.pay", "when": "args.missing"}


def outcomes(tool, arguments, conditions):
    return checks.outcomes(conditions, {"args": arguments, "tool": tool, "untrusted": False}, {})


@pytest.mark.parametrize(
    ("policy", "amount", "allowed", "rule", "passage"),
    [
        ({}, 5, True, "", "always"),
        ({"default": "deny"}, 5, False, "default: deny", "never"),
        ({"allow": ["shop.find"]}, 5, False, "default: deny", "never"),
        ({"allow": ["shop.*"]}, 5, True, "allow: shop.*", "always"),
        ({"allow": ["sho.*", "shop.PAY"]}, 5, False, "default: deny", "never"),
        ({"allow": ["*"], "deny": ["shop.PAY"]}, 5, False, "deny: shop.PAY", "never"),
        ({"allow": ["*"], "deny": ["*"], "never": ["shop.*"]}, 5, False, "never: shop.*", "never"),
        ({"never": [LARGE]}, 100, True, "", "sometimes"),
        ({"never": [LARGE]}, 100.5, False, "never: shop.pay when args.sum > 100", "sometimes"),
        ({"never": [LARGE | {"name": "Large"}]}, "5", False, "never: Large", "sometimes"),
        ({"never": [LARGE | {"name": "Large"}]}, float("nan"), False, "never: Large", "sometimes"),
        ({"never": [LARGE | {"name": "Large"}]}, "\ud800", False, "never: Large", "sometimes"),
        ({"allow": [LARGE]}, 5, False, "default: deny", "sometimes"),
        ({"allow": [LARGE | {"name": "Large"}]}, 500, True, "allow: Large", "sometimes"),
        ({"default": "allow", "allow": [BROKEN]}, 5, False, "allow: shop.pay when args.missing", "sometimes"),
        ({"deny": [{"tool": "*", "when": "args.sum"}]}, 0, False, "deny: * when args.sum", "sometimes"),
        ({"deny": [{"tool": "*", "when": 'tool.endsWith("pay")', "name": "P"}]}, 5, False, "deny: P", "sometimes"),
    ],
)
def test_never_then_deny_then_allow_or_the_default_and_an_error_refuses(policy, amount, allowed, rule, passage):
    verdict = Policy(**policy).verdict_on("shop.pay", {"sum": amount}, outcomes)

    assert (verdict.allowed, verdict.rule) == (allowed, rule)
    assert AgentConfig(name="", policy=policy).passage_of("shop.pay") == passage


def test_the_default_leaves_an_agent_its_own_files_its_question_and_what_its_team_grants():
    own = ["ask_person", "load_skill", "read_context_file", "read_attachment", "read_shared", "write_shared"]
    others = ["get_issue", "post_comment", "push_branch", "hand_off", "refund_request", "web.browse"]

    assert [name for name in own + others if Policy(default="deny").passage_of(name) == "always"] == own
    assert {Policy(deny=own).passage_of(name) for name in own} == {"never"}


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        *((name, "") for name in ("*", "shop.*", "web.*", "web.browse", "shop.void", "score_order", "get_status")),
        ({"tool": "*", "when": 'args.orders.all(o, attested(string(o), "shop.find_return"))'}, ""),
        ("post_coment", "Did you mean post_comment?"),
        ("web_browse", "Did you mean web.browse?"),
        ("shop__refund", "Did you mean shop.refund?"),
        ("shop.refnud", "Did you mean shop.refund?"),
        ("shpo.refund", "Did you mean shop.refund?"),
        ("bank.*", "no MCP server bank"),
        ("shop.ref*", "all of a server's as shop.*"),
        ({"tool": "*", "if": "true"}, "no such field"),
        ({"tool": "*", "when": "untrusted and true"}, "write && for and"),
        ({"tool": "*", "when": "untrustd"}, "There is no untrustd"),
        ({"tool": "*", "when": GUARD.replace("attested", "atested")}, "Did you mean attested?"),
        ({"tool": "*", "when": GUARD.replace("find_return", "find_retrun")}, "Did you mean shop.find_return?"),
        ({"tool": "*", "when": "true" + " " * 2000}, "at most 2,000"),
    ],
)
def test_a_slip_is_named_on_saving(rule, fault):
    settings = SETTINGS | {"policy": {"never": [rule]}}
    try:
        parse(AgentChanges, settings)
        found = " ".join(contract_faults(AgentConfig(name="", **settings), ["policy"]).values())
    except Invalid as invalid:
        found = invalid.message

    assert fault in found and bool(found) == bool(fault)


def test_it_goes_with_its_agent_and_anothers_change_waits_for_the_owner(start, ada, admin, private_agent, pages):
    work = start()
    shop(work, "read_mail")
    exported = export_yaml(fresh(private_agent))
    assert "attests: order" in exported and "default: allow" in exported
    assert not report_on_applying(by=ada, manifest=read_manifest(exported), dry_run=True).changes
    with pytest.raises(Invalid, match="no MCP server shop"):
        configure(ada, private_agent, mcp_servers=[])

    loosened = {"shop.refund": {"trusted": True}}
    assert configure(admin, private_agent, policy=None, tool_contracts=loosened).awaits_acceptance

    assert not refunds(work, "B-99")
    assert clone_agent(by=ada, agent=private_agent, new=NewClone()).config.policy.never[0].when == GUARD
    proposal = pages(ada).text(f"/agents/{private_agent.pk}")
    assert "never: shop.refund when" in proposal and "is trusted" in proposal


def test_a_refusal_names_its_rule_to_the_agent_and_on_the_runs_page(start, ada, pages):
    rule = {"tool": "shop.refund", "when": GUARD, "name": "Checked first", "reason": "Call find_return."}
    work = start(policy={"never": [rule]})
    assert refunds(work, "B-99")
    shop(work, "read_mail")

    told = ruling(work, "refund", order="B-99").refusal

    assert told == "Refused: shop.refund is stopped by this agent's policy (never: Checked first). Call find_return."
    uses = run_of(work).tool_uses.order_by("created_at").values_list("outcome", "acts", "untrusted")
    assert list(uses) == [("succeeded", True, False), ("succeeded", False, False), ("refused", True, True)]
    page = pages(ada).text(f"/runs/{work.lease.run}")
    assert "never: Checked first" in page and "Untrusted: it read the result of shop.read_mail," in page


def test_no_approval_is_asked_for_or_lets_through_what_never_refuses(start, ada):
    work = start(side_effect_policy="confirm")
    assert shop(work, "refund", order="B-99").outcome == "held"
    decide_approval(by=ada, approval=Approval.objects.get(), allowed=True)
    shop(work, "read_mail")

    assert [shop(work, "refund", order=order).outcome for order in ("B-99", "C-1")] == ["refused"] * 2
    assert Approval.objects.count() == 1
    shop(work, "find_return", {"order": "B-99"})
    assert [refunds(work, "B-99"), refunds(work, "B-99")] == [True, False]


@pytest.mark.parametrize("side_effects", ["allow", "confirm"])
def test_a_push_is_ruled_on_again_when_it_would_happen(side_effects, start, owner, ada, issue, computer, private_agent):
    give_repository(owner, issue)
    policy = {"never": [{"tool": "push_branch", "when": "untrusted"}]}
    work = start(access="workspace", side_effect_policy=side_effects, policy=policy)
    call(work, "push_branch")
    computer.commit(work)

    if side_effects == "allow":
        shop(work, "read_mail")
        assert "never: push_branch when untrusted" in computer.finish(work).warning
    else:
        computer.finish(work)
        configure(ada, private_agent, policy={"never": ["push_branch"]})
        with pytest.raises(Conflict, match="never: push_branch"):
            decide_approval(by=ada, approval=Approval.objects.get(), allowed=True)
    assert computer.pushes() == []


def test_a_trial_meets_its_own_versions_policy_and_the_accepted_one(ada, computer, private_agent):
    configure(ada, private_agent, **SETTINGS | {"policy": {"deny": ["shop.read_mail"]}})
    configure(ada, private_agent, policy={"deny": ["shop.find_return"]})
    try_out(ada, private_agent, 2)
    work = computer.start()

    rules = [shop(work, tool).rule for tool in ("read_mail", "find_return")]

    assert rules == ["deny: shop.read_mail", "deny: shop.find_return"]


def test_a_teams_tools_are_ruled_and_what_is_always_refused_is_not_listed(
    ada, issue, computer, private_agent, shared_agent
):
    route = {"from": private_agent.slug, "to": private_agent.slug}
    declared = {"messages": {"note": route, "order": route}, "shared": {"seen": {"writers": private_agent.slug}}}
    team = make_team(ada, private_agent, shared_agent, **declared)
    never = {"tool": "hand_off", "when": 'args.member == "code-reviewer"'}
    configure(ada, private_agent, tools=["web.browse"], policy={"allow": ["note", "hand_off"], "never": [never]})
    mention(ada, issue, team.actor)
    work = computer.start()

    listed = {tool.name for tool in Toolbox(at_work(work)).listed()}
    call(work, "note")
    call(work, "write_shared", key="seen", value=1)
    with pytest.raises(Forbidden, match="default: deny"):
        call(work, "order")
    with pytest.raises(Forbidden, match="never: hand_off"):
        call(work, "hand_off", member="@CODE Reviewer", task="Look")

    assert listed == {"ask_person", "note", "hand_off", "read_shared", "write_shared"}
    assert sorted(run_of(work).team_run.acts.values_list("name", flat=True)) == ["note", "seen"]
    assert not run_of(work).untrusted
    call(work, "read_shared", key="seen")
    assert run_of(work).untrusted_by == "its team's shared state"
