from crewroom.actions.upkeep import sweep
from tests.support.cast import configure, open_issue
from tests.support.rest import Api


def test_an_event_stands_in_for_required_fields_and_a_schedule_does_not(ada, private_agent, computer):
    configure(ada, private_agent, input_form=[{"name": "report", "required": True}])
    api, settings = Api.of(ada), {"name": "Triage", "agent": private_agent.pk, "prompt": "Triage it."}

    assert api.post("/v1/automations", cron="0 9 * * *", **settings).json()["error"]["fields"].keys() == {
        "input.report"
    }
    assert api.post("/v1/automations", event="issue_created", **settings).status_code == 201
    open_issue(ada, "Export times out")
    sweep()

    prompt = computer.start().prompt
    assert "Triage it." in prompt and "Export times out" in prompt and "```json" not in prompt
