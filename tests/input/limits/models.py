"""The limits of runs on a model API, the builder's among them."""

import re
import threading

from tests.input.builders import each
from tests.input.capped import Reply, eventually
from tests.input.limits.limit import Clip, Limit
from tests.input.limits.tools import remote_shop
from tests.support.drafts import PROCEDURE, built, drafted
from tests.support.providers import settings_of
from tests.support.scripted_model import steps
from tests.support.scripted_model.steps import Call, Forever, Say


def run(c, *script, **settings):
    c.model.script(*script)
    agent = c.agent(runtime=c.provider, **settings).json
    return c.person.run_in(c.post(f"/v1/agents/{agent['id']}/runs", input="Hello").json["id"], seconds=600)


def replied(c, tokens):
    ended = run(c, Forever(steps.Reply(Say("word " * tokens), tokens_out=tokens)))
    return Reply(200 if ended["status"] == "succeeded" else 400, ended["reason"])


def result_passed_on(c, length):
    run(c, Call("shop__find", {}), Say("Done."), **remote_shop(c, length))
    [result] = [item["output"] for item in c.model.requests[1].body["input"] if "output" in item]
    assert ("clipped" in result) == (result.count("~") < length)
    return len(result)


def models_listed(c, count):
    c.model.routes["GET /v1/models"] = lambda _: (
        200,
        {"data": [{"id": id} for id in ["gpt-5.2", *each(count - 1, str)]]},
    )
    try:
        return len(c.named("/v1/providers", settings_of(c.model, "openai")).json["models"])
    finally:
        del c.model.routes["GET /v1/models"]


def runs_at_once(c, count):
    """Those that the model has heard from, while it answers none. The others follow once it does."""
    c.model.script(Forever(steps.Reply(Say("Done."), until=(go_on := threading.Event()))))
    agents = [c.agent(runtime=c.provider, max_concurrent_runs=10).json["id"] for _ in range(count // 10 + 1)]
    runs = [c.post(f"/v1/agents/{agents[n // 10]}/runs", input="Hello").json["id"] for n in range(count)]

    def is_settled():
        queued = c.person.all("/v1/runs?status=queued&limit=200")
        return len(c.model.requests) == count - len(queued) >= count - 1 and len(queued) <= count - 200

    eventually("the runs to start", is_settled)
    at_once = len(c.model.requests)
    go_on.set()
    for id in runs:
        c.person.succeeds(id, 600)
    return at_once


def build(c, *script, path="/v1/agents/builds", **given):
    """Answers each question. Returns the build once it has a draft, or has failed."""
    c.cancel_all()
    c.model.script(*script)
    id = c.post(path, runtime=c.provider, **given or {"description": "Reads prices."}).json["id"]

    def at_rest():
        if (found := c.person.get(f"/v1/agents/builds/{id}"))["status"] == "waiting":
            c.post(f"/v1/agents/builds/{id}/answer", body="Yes.")
        return found if found["agent"] or found["status"] in ("failed", "in_review") else None

    return eventually("the build", at_rest)


def asked_by_the_builder(c, questions):
    turns = [step for n in range(questions) for step in (Call("ask_person", {"question": f"{n}?"}), Say(built()))]
    assert build(c, *turns, Forever(Say(built())))["agent"]
    refusal = re.search(r"you have had your \d+", "".join(request.text for request in c.model.requests))
    return Reply(409, refusal[0]) if refusal else Reply(200, "")


def drafted_with_skills(c, count):
    skills = each(count, lambda name: {"name": f"{name}-of-{count}", "description": "Reads.", "content_md": "# A"})
    made = build(c, Forever(Say(built(skills=skills))))
    return Reply(200 if made["agent"] else 400, made["reason"])


def saved_with_steps(c, count):
    draft = build(c, Say(drafted()), path="/v1/agents/from-sop", text=PROCEDURE)
    return c.named(f"/v1/agents/builds/{draft['id']}/save", {"steps": each(count, str)})


LIMITS = [
    Limit("On a [model API]", "32,000", replied),
    Clip("On a [model API]", "60,000", result_passed_on),
    Clip("On a [model API]", "1,000", models_listed),
    Limit("A procedure", "200", saved_with_steps),
    Limit("[The builder]", "3", asked_by_the_builder),
    Limit("[The builder]", "8", drafted_with_skills),
    Clip("On a [model API]", "200", runs_at_once),
]
