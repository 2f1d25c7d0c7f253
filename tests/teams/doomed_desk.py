"""A team on a real server that can be killed, with a scripted model and a real MCP server that keeps a ledger."""

import json
import re
import signal
from pathlib import Path

from tests.support.installation import wait_for
from tests.support.providers import add_provider
from tests.support.scripted_model.steps import Call, Depending, Forever, Reply, Say

ORDER = {"order": "A-17"}
_SCHEMA = {"type": "object", "required": ["order"], "properties": {"order": {"type": "string"}}}
_KILLING = str(Path(__file__).parents[1] / "support" / "killing")
_WRITE = Call("write_shared", {"key": "orders", "value": ["A-17"], "version": 0})


def step(nth=1, **more):
    """Only a step of the engine changes a team run's row."""
    return {"sql": 'UPDATE "runs_teamrun"', "nth": nth, **more}


def record_of(tool):
    return {"sql": 'INSERT INTO "runs_tooluse"', "holding": tool}


def reply_with(text):
    return {"sql": 'UPDATE "runs_tooluse"', "holding": text}


def _plan_of(name, said):
    """Its replies' calls, and its last word."""
    if name == "Intake" and "This is round 1 " in said:
        return [[Call("refund_request", ORDER), Call("note_order", ORDER)]], "Passed on."
    if name == "Intake":
        return [], "A-17 is refunded." if "> Refunded." in said and "> Noted." in said else "Something is missing."
    if name == "Clerk":
        filing = Call("create_issue", {"title": "File the papers"})
        return [[Call("read_shared", {"key": "orders"})], [filing, _WRITE]], "Noted."
    if name == "Scorer":
        return [], '{"score": 0.1}'
    if "The result of score_order" not in said:
        return [[Call("shop__find", ORDER)], [Call("score_order", ORDER)]], "Asked."
    return [[Call("shop__refund", ORDER), Call("create_issue", {"title": "Tell the customer"})]], "Refunded."


def _reply_to(request):
    """It makes each call of its plan for which it holds no result, so it repeats whatever Crewroom lets it forget."""
    messages = request.body["messages"]
    said = "\n".join(message["content"] for message in messages if message["role"] == "user")
    made, asked = [], {}
    for message in messages:
        asked |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls") or []}
        if message["role"] == "tool" and not re.search(r"Make it again|may make it again", message["content"]):
            made.append(asked[message["tool_call_id"]])
    batches, answer = _plan_of(re.search(r"You are (\w+), an agent", said)[1], said)
    left = ([call for call in batch if call.name not in made] for batch in batches)
    return Reply(*next(filter(None, left), [Say(answer)]))


class Desk:
    def __init__(self, installation, model, shop, ledger, *, kill_at=None):
        self.installation, self.ledger = installation, ledger
        self.start(kill_at)
        wait_for("the server", installation.is_ready, 60)
        self.ada = ada = installation.person("Ada", "owner")
        runtime = add_provider(ada, model, "openai_compatible", input_price_usd=1, output_price_usd=1)["id"]
        paying = {"mcp_servers": [{"name": "shop", "url": shop}], "side_effect_policy": "allow"}
        paying["tool_contracts"] = {"shop.find": {"effect": "read"}}
        ids = [
            ada.post("/v1/agents", name=name, runtime=runtime, max_concurrent_runs=1, **more)["id"]
            for name, more in {"Intake": {}, "Cashier": paying, "Clerk": {}, "Scorer": {}}.items()
        ]
        self.team = ada.post(
            "/v1/teams",
            name="Desk",
            leader=ids[0],
            members=[{"member": id} for id in ids[1:]],
            messages={
                "refund_request": {"from": ["intake"], "to": "cashier", "payload": _SCHEMA},
                "note_order": {"from": ["intake"], "to": "clerk", "payload": _SCHEMA},
            },
            delegations={"score_order": {"from": ["cashier"], "to": "scorer", "expect": {"required": ["score"]}}},
            shared={"orders": {"writers": ["clerk"], "schema": {"type": "array"}}},
        )
        model.script(Forever(Depending(_reply_to)))

    def start(self, kill_at=None):
        """Without waiting for it, since it may die before it serves."""
        self.installation.launch(env={"PYTHONPATH": _KILLING, "KILL_AT": json.dumps(kill_at)} if kill_at else None)

    def dies(self):
        assert self.installation.server.wait(60) == -signal.SIGKILL

    def begin(self):
        self.ledger.write_text("")
        self.key = self.ada.new_issue(assignee=self.team["id"])
        self._own_number = int(self.key.rpartition("-")[2])

    def team_run(self, *states):
        def probe():
            [found] = self.ada.all(f"/v1/team-runs?issue={self.key}")
            return (found["ended_at"] or found["status"] in states) and self.ada.get(f"/v1/team-runs/{found['id']}")

        wait_for("the server", self.installation.is_ready, 60)
        return wait_for("the team", probe, 90)  # with Redis another server may hold a lease, so it must lapse

    def result(self):
        """All that came of it, without ids and times."""
        team_run = self.team_run()
        journal = self.ada.all(f"/v1/team-runs/{team_run['id']}/journal?limit=200")
        places = {turn["id"]: place for place, turn in enumerate(team_run["turns"])}
        issues = [(int(issue["key"].rpartition("-")[2]), issue["title"]) for issue in self.ada.all("/v1/issues")]
        return {
            "journal": [entry | {"turn": places.get(entry["turn"]), "created_at": None} for entry in journal],
            **{name: team_run[name] for name in ("outcome", "output", "shared", "round")},
            "comments": [comment["body"] for comment in self.ada.all(f"/v1/issues/{self.key}/comments")],
            "issues": [title for number, title in sorted(issues) if number > self._own_number],
            "refunds": self.ledger.read_text().split(),
        }

    def decide(self, verdict):
        """In the review queue, as no token can."""
        page = self.ada.browser().get("/w/acme/review").text
        address, attempt, call = re.search(
            r'action="([^"]+/settle)".*?name="attempt" value="(\d+)".*?name="(call-[^"]+)"', page, re.DOTALL
        ).groups()
        self.ada.submit(address, attempt=attempt, go_on="true", **{call: verdict})
