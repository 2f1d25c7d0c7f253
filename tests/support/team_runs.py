"""A team run with one of everything in it, for the pages and routes that show one."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from agents.config import Access
from crewroom import protocol
from crewroom.actions.side_effects import end_call, rule_on_call
from crewroom.actions.teams.controls import run_team
from runs.models import TeamRun, ToolUse
from tests.support.cast import Computer, at_work, make_agent, say
from tests.support.teams import call, end_turn, make_team, start_all
from workspace.errors import Problem

ORDER = {"type": "object", "required": ["order"], "properties": {"order": {"type": "string"}}}
RULES = {
    "limits": {"max_rounds": 6, "max_runs": 12},
    "messages": {"refund_request": {"from": "intake", "to": "cashier", "payload": ORDER}},
    "delegations": {"score_order": {"from": "cashier", "to": "fraud-check", "input": ORDER}},
    "shared": {"orders": {"writers": ["intake", "cashier", "fraud-check"]}},
}
SETTINGS = {
    "cashier": {
        "mcp_servers": [{"name": "shop", "url": "https://shop.example/mcp"}],
        "tool_contracts": {"shop.find_return": {"effect": "read", "attests": "order"}},
        "side_effect_policy": "confirm",
        "policy": {
            "default": "allow",
            "never": [{"tool": "shop.refund", "when": 'untrusted && !attested(args.order, "shop.find_return")'}],
        },
    }
}
# A command tool's way to call the team's tools: `tool NAME JSON`.
CALLS_TOOLS = f"""tool() {{ {sys.executable} -IS {Path(__file__).with_name("tool_caller.py")} "$1" "$2"; }}"""


def make_desk(by, computer, private=(), name="Refund desk", **rules):
    """Everyone may run its agents, but for those whose slugs are `private`."""
    agents = {}
    for agent_name in ("Intake", "Cashier", "Fraud check"):
        slug = agent_name.lower().replace(" ", "-")
        access = Access.ONLY_ME if slug in private else Access.WORKSPACE
        agents[slug.split("-")[0]] = make_agent(
            by, agent_name, runtime=computer.runtime.pk, access=access, **SETTINGS.get(slug, {})
        )
    return SimpleNamespace(team=make_team(by, *agents.values(), name=name, **RULES | rules), **agents)


def begin(by, team, issue=None, given="Refund order A-17"):
    if issue is None:
        return run_team(by=by, team=team, given=given)
    return TeamRun.objects.get(runs=say(by, issue, f"@{team.slug} {given}").outcomes[0].run)


def spend(computer, work, usd):
    computer.report(work, protocol.Usage(input_tokens=900, output_tokens=80, cost_usd=usd, billed_usd=usd))


def use_shop(work, tool, **arguments):
    """As the relay records it. Nothing is sent, and a call that may go is answered with its own arguments."""
    asked = {"server": "shop", "tool": tool, "arguments": arguments, "digest": protocol.digest_of(arguments)}
    use = rule_on_call(at_work(work), **asked).use
    end_call(ToolUse.objects.filter(pk=use.pk), failed=False, result=json.dumps(arguments))


def play_desk(computer, order="A-17"):
    """From a team run that has just begun to its end, three rounds later."""
    intake = start_all(computer)["intake"]
    with suppress(Problem):
        call(intake, "refund_request", invoice=order)
    call(intake, "refund_request", order=order)
    spend(computer, intake, 0.02)
    end_turn(computer, intake, f"Asked for {order}.")
    cashier = start_all(computer)["cashier"]
    use_shop(cashier, "refund", order=order)
    call(cashier, "score_order", order=order)
    call(cashier, "write_shared", key="orders", value=[order])
    end_turn(computer, cashier, "Waiting for the score.")
    fraud = start_all(computer)["fraud-check"]
    call(fraud, "write_shared", key="orders", value=[f"not {order}"])
    spend(computer, fraud, 0.01)
    end_turn(computer, fraud, f"{order} looks honest.")
    cashier = start_all(computer)["cashier"]
    use_shop(cashier, "find_return", order=order)
    spend(computer, cashier, 0.04)
    end_turn(computer, cashier, f"Refunded {order}.")
    while works := start_all(computer):
        for work in works.values():
            spend(computer, work, 0.01)
            end_turn(computer, work, f"Order {order} is settled.")


def team_run_ids(admin, text):
    """For the tests that walk every route: a team run under way, with the text wherever it can go."""
    computer = Computer(admin, "team's")
    lead, aide = (make_agent(admin, text, slug=slug, runtime=computer.runtime.pk) for slug in ("team-lead", "aide"))
    team = make_team(admin, lead, aide, name=text, slug="at-work", shared={"notes": {"writers": "team-lead"}})
    team_run, work = begin(admin, team, given=text), computer.start()
    call(work, "write_shared", key="notes", value={text: text})
    call(work, "hand_off", member="aide", task=text)
    end_turn(computer, work, text)
    return {"teams": team.pk, "team-runs": team_run.pk}
