import json

import pytest

from agents.config import Access
from crewroom import protocol
from crewroom.actions.upkeep import sweep
from tests.support.cast import Computer, make_agent
from tests.support.rest import Api

CONTRACT = {
    "instructions": "Grade the supplier.",
    "input_form": [
        {"name": "supplier", "required": True},
        {"name": "order_eur", "type": "number"},
        {"name": "quote", "type": "file"},
    ],
    "output_schema": {"required": ["grade", "notes"], "properties": {"grade": {"enum": ["sign", "ask"]}, "notes": {}}},
    "review_rules": [{"name": "Not a clear yes", "when": 'output.grade != "sign"'}],
}
INPUTS = [{"supplier": name} for name in ("Lefevre", "Neon", "Dumas")]
CASES = [{"input": given, "expect": {"grade": "sign"}} for given in INPUTS]
SIGN, ASK = {"grade": "sign", "notes": "Sound."}, {"grade": "ask", "notes": "Young."}


class Checker:
    """Ada's agent on a coding tool that is driven by hand."""

    def __init__(self, ada):
        self.computer, self.api = Computer(ada, tool=protocol.Tool(name="c", label="C", kind="acp")), Api.of(ada)
        settings = {"access": Access.WORKSPACE, "mcp_servers": [{"name": "shop", "command": "shop"}]}
        self.agent = make_agent(ada, "Checker", runtime=self.computer.runtime.pk, **settings, **CONTRACT)
        self.route = f"/v1/agents/{self.agent.pk}"

    def start(self, **given):
        reply = self.api.post(f"{self.route}/test", **given)
        assert reply.status_code == 201, reply.json()
        return f"/v1/tests/{reply.json()['id']}"

    def answer(self, *outputs, usd=None):
        """The next runs, in order. None fails one. No wake-up is delivered, so the sweep does what follows."""
        for output in outputs:
            work = self.computer.start()
            if usd is not None:
                self.computer.report(work, protocol.Usage(cost_usd=usd, billed_usd=usd))
            self.computer.finish(work, json.dumps(output), "failed" if output is None else "succeeded")
        sweep()
        return work

    def read(self, route):
        return self.api.get(route).json()


@pytest.fixture
def checker(ada):
    return Checker(ada)
