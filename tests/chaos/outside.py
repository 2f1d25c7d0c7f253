"""The world outside Crewroom: a model that bills each call, and a bank that keeps each payment."""

import re
import time
from uuid import uuid4

from tests.support.mcp_bank import Bank
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Depending, Forever, Reply, Say

PRICES = {"input_price_usd": 0, "output_price_usd": 10}  # for a million tokens
TOKENS_OUT = 1_000
CALL_USD = TOKENS_OUT * PRICES["output_price_usd"] / 1e6
REPLY_SECONDS = 0.4


class Outside(ScriptedProvider):
    """Each reply follows from the request alone. So a conversation that is lost asks for its payment again."""

    def __init__(self):
        super().__init__()
        self.bank = Bank(self)
        self.calls = []
        self.script(Forever(Depending(self._reply)))

    def payments(self):
        return [call.body["params"]["arguments"]["order"] for call in self.bank.calls]

    def _reply(self, request):
        agent = re.search(r"You are (\w+), an agent", request.text)[1]
        results = [str(message["content"]) for message in request.body["messages"] if message["role"] == "tool"]
        step = Say(f"{'paid ' * ('PAID' in results)}answer {uuid4()}")
        if agent == "Payer" and not results:
            step = Call("bank__pay", {"order": re.findall(r"ask-\w+", request.text)[-1]})
        if agent == "Leader" and not results:
            step = Call("hand_off", {"member": "member", "task": f"Do ask-{uuid4().hex}"})
        tokens = min(TOKENS_OUT, next(value for name, value in request.body.items() if name.startswith("max_")))
        self.calls.append({"agent": agent, "at": time.time(), "usd": CALL_USD * tokens / TOKENS_OUT})
        self.requests.clear()  # a long run would fill the memory
        self.answered.clear()
        return Reply(step, until=REPLY_SECONDS, tokens_out=TOKENS_OUT)
