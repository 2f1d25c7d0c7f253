"""A rule that could never hold isn't saved in silence."""

from typing import Literal

import pytest
from pydantic import BaseModel

from agents.config import AgentConfig
from agents.policy import OWN_TOOLS
from agents.policy_arguments import OWN_ARGUMENTS
from agents.policy_faults import policy_faults
from crewroom.actions.contracts import contract_faults
from crewroom.tools import materials, team
from crewroom.tools.own_run import RUN_TOOLS
from crewroom.tools.tracker import TOOLS
from tests.support.cast import configure
from tests.support.teams import make_team


def config_with(tool, when):
    return AgentConfig(name="A", policy={"never": [{"tool": tool, "when": when}]})


@pytest.mark.parametrize(
    ("tool", "when", "said"),
    [
        ("set_status", 'args.status == "Done"', "Did you mean done?"),
        ("set_status", "untrusted && 'Done' != args['status']", "Did you mean done?"),
        ("update_issue", 'args.status in ["done", "In progress"]', "Did you mean in_progress?"),
        ("create_issue", "args.priority == 1", "It is one of urgent, high"),
        ("set_status", 'args.state == "done"', "Did you mean status?"),
        ("set_status", "has(args.state)", "There is no args.state."),
        ("set_status", '"state" in args', "There is no args.state."),
        ("get_issue", 'args.key == "eng-1"', "Did you mean ENG-1?"),
        ("update_issue", '"eng-1" in args.blocked_by', "Did you mean ENG-1?"),
        ("hand_off", 'args.member == "@Fraud check"', "Did you mean fraud-check?"),
        ("web.browse", 'args.urll == "a"', "Did you mean url?"),
        ("web.*", "has(args.address)", "There is no args.address."),
        ("set_status", 'status = "done"', "write == for ="),
        ("set_status", "untrusted & true", "write && for &"),
        ("set_status", 'args.status == "do" + "ne" || "x" + args.status == "xdone"', ""),
        ("set_status", 'args.key.startsWith("ENG") && args.size() > 1 && args.key != "ENG-1"', ""),
        ("post_comment", "args.body == 'args.state == \"Done\"'", ""),
        ("update_issue", 'args.parent == null || args.assignee == ""', ""),
        ("read_shared", 'args.key == "orders"', ""),
        ("web.*", "has(args.url)", ""),
        ("*", 'args.status == "Done"', ""),
        ("a_message", 'args.status == "Done"', ""),
    ],
)
def test_a_condition_must_read_arguments_as_they_come(tool, when, said):
    fault = " ".join(contract_faults(config_with(tool, when), ["policy"]).values())

    assert said in fault if said else not fault


def test_a_catalogue_tools_fixed_values_come_from_its_form():
    class Form(BaseModel):
        size: Literal["small", "large"] | None = None

    faults = policy_faults(config_with("a.b", 'args.size == "Large"'), catalogue=lambda: {"a.b": Form})

    assert faults["policy.never.0.when"].endswith("Did you mean large?")


def test_the_arguments_are_those_of_the_real_tools():
    forms = {tool.name: tool.arguments for tool in (*TOOLS, *RUN_TOOLS)}
    forms |= {"hand_off": team.HandOff, "read_shared": team.Key, "write_shared": team.Write}
    forms |= dict.fromkeys(("load_skill", "read_context_file", "read_attachment"), materials.Named)
    forms |= {"read_skill_file": materials.InSkill}

    assert {name: set(known) for name, known in OWN_ARGUMENTS.items()} == {
        name: set(forms[name].model_fields) for name in OWN_TOOLS
    }


def test_the_agents_page_warns_of_a_name_until_its_team_declares_it(ada, private_agent, pages):
    configure(ada, private_agent, policy={"never": ["close_issue", "set_status"]})
    page, own = f"/agents/{private_agent.pk}", private_agent.slug
    assert pages(ada).text(page).count("declares that name") == 1

    make_team(ada, private_agent, messages={"close_issue": {"from": own, "to": own}})

    assert "declares that name" not in pages(ada).text(page)
