"""A real server, which is killed and stopped under its runs."""

import signal
import threading

from tests.support.installation import Installation, wait_for
from tests.support.mcp_bank import Bank
from tests.support.providers import add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Reply, Say


def test_runs_outlast_the_server_and_no_act_is_repeated(tmp_path):
    with ScriptedProvider() as model, Installation(tmp_path, model.env) as installation:
        ada, payments = installation.start().person("Ada", "owner"), Bank(model, "is silent").calls
        runtime = add_provider(ada, model, "openai_compatible", input_price_usd=1, output_price_usd=1)["id"]
        bank = {"mcp_servers": [{"name": "bank", "url": f"{model.url}/mcp"}], "side_effect_policy": "allow"}
        agent, payer = (
            ada.post("/v1/agents", name=n, runtime=runtime, **s) for n, s in (("Plain", {}), ("Payer", bank))
        )
        endless = Reply(Say("Halfway through"), until=threading.Event())

        def start(agent, *steps):
            model.script(*steps)
            return (key := ada.new_issue()), ada.mention(key, agent)

        def streams(run, times=1):
            def seen():
                return "".join(event.get("text", "") for event in ada.events(run)).count("Halfway") == times

            wait_for("live text", seen, 90)  # with Redis another server may hold the lease, so it must lapse

        _, stopped = start(agent, endless)
        streams(stopped)
        ada.post(f"/v1/runs/{stopped}/cancel")
        wait_for("the stream to be closed", lambda: model.hung_up)
        wait_for("what it spent", lambda: ada.get(f"/v1/runs/{stopped}")["cost_usd"])

        asked_on, asking = start(agent, Call("ask_person", {"question": "Which?"}), Say("Asked."))
        assert ada.run_in(asking, {"waiting"})["status"] == "waiting"
        _, paying = start(payer, Call("bank__pay", {}))
        wait_for("the payment", lambda: payments)
        _, writing = start(agent, Call("create_issue", {"title": "Only once"}), endless)
        streams(writing)
        estimated = ada.get("/v1/budget")["estimated_eur"]

        installation.stop(installation.server, signal.SIGKILL)
        model.script(endless)
        installation.start()
        streams(writing, times=2)
        assert ada.get("/v1/budget")["estimated_eur"] - estimated > 0.9 * 32_000 / 1e6  # the call that was in flight
        assert "Only once" in model.requests[0].body["messages"][2]["content"]  # the result of its call
        assert "while it was calling a tool" in ada.run_in(paying)["reason"]

        model.script(Say("Checked."))
        ada.succeeds(ada.post(f"/v1/runs/{paying}/retry")["id"])
        assert "it may have been made" in model.requests[0].text and len(payments) == 1

        model.script(Say("That one."))
        ada.mention(asked_on, agent, "the first")
        assert ada.succeeds(asking)["output"] == "That one." and "Which?" in model.requests[0].text

        assert len(ada.all("/v1/issues?q=once")) == 1
        installation.stop(installation.server)
        assert installation.server.returncode == 0
        model.script(Say("Done."))
        installation.start()
        assert ada.succeeds(writing)["output"] == "Done."
        assert "Traceback" not in installation.output()
