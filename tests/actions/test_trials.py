import pytest

from agents.config import Access
from crewroom import protocol
from crewroom.actions.direct import request_direct_run
from crewroom.actions.resume import retry_run
from crewroom.actions.side_effects import rule_on_call
from crewroom.actions.writing import acting
from runs.states import TriggerKind
from runs.triggers import Trial
from tests.support.cast import Computer, at_work, configure, fresh, make_agent
from tests.support.rest import Api
from workspace.errors import Conflict, Forbidden


@pytest.fixture
def agent(ada):
    models = [protocol.Choice(value=name, label=name) for name in ("small", "large")]
    computer = Computer(ada, tool=protocol.Tool(name="claude", label="Claude", kind="acp", models=models))
    settings = {"access": Access.WORKSPACE, "side_effect_policy": "allow", "instructions": "FIRST", "model": "small"}
    settings |= {"mcp_servers": [{"name": "shop", "command": "shop"}], "review_rules": [{"name": "R", "when": "true"}]}
    return make_agent(ada, "Tried", runtime=computer.runtime.pk, **settings), computer


def try_out(by, agent, number, **overlay):
    with acting(by):
        trial = Trial(agent.versions.get(number=number), overlay)
        return request_direct_run(by, fresh(agent), "Go", TriggerKind.TEST, trial).run


def test_a_trial_runs_its_version_changes_nothing_and_is_not_held(ada, member, agent, issue):
    agent, computer = agent
    configure(ada, agent, instructions="SECOND", model="large")
    try_out(member, agent, 1)
    work = computer.start()
    api = Api(work.token)

    assert "FIRST" in work.prompt and "SECOND" not in work.prompt and work.model == "small"
    assert rule_on_call(at_work(work), server="shop", tool="pay", arguments={}, digest="").use.outcome == "refused"
    assert api.post(f"/v1/issues/{issue.key}/comments", body="Hello").status_code == 403
    assert api.patch(f"/v1/issues/{issue.key}", status="done").status_code == 403
    assert api.get(f"/v1/issues/{issue.key}").status_code == 200
    run = computer.finish(work)
    assert (run.status, run.result.held_by, run.version.number) == ("succeeded", ["R"], 1)


def test_only_the_owner_tries_what_was_never_accepted(ada, admin, agent):
    agent, computer = agent
    configure(admin, agent, instructions="PROPOSED")

    for number, overlay in ((2, {}), (1, {"instructions": "MINE"})):
        with pytest.raises(Forbidden):
            try_out(admin, agent, number, **overlay)
    try_out(ada, agent, 1, instructions="MINE")
    work = computer.start()

    assert "MINE" in work.prompt
    with pytest.raises(Conflict):
        retry_run(by=ada, run=computer.finish(work, outcome="failed"))
