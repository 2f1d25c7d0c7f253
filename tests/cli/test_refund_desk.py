"""The example team on a real server, with the real provider client and a real MCP server."""

import json
from pathlib import Path

from tests.support.installation import Installation
from tests.support.mcp_shop import shop_on_a_port
from tests.support.providers import add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Reply, Say

MANIFEST = Path(__file__).parents[2] / "examples/refund-desk.yaml"


def test_the_shop_sees_a_refund_for_the_returned_order_and_none_for_the_unchecked_one(tmp_path):
    ledger, manifest = tmp_path / "ledger", tmp_path / "desk.yaml"
    with (
        ScriptedProvider() as model,
        shop_on_a_port(ledger, returned=["A-17"]) as shop,
        Installation(tmp_path, {"CREWROOM_PRIVATE_HOSTS": "127.0.0.1"}) as installation,
    ):
        ada = installation.start().person("Ada", "owner")
        add_provider(ada, model)
        credentials = {"CREWROOM_URL": installation.url, "CREWROOM_TOKEN": ada.token}
        manifest.write_text(MANIFEST.read_text().replace("https://shop.example/mcp", shop))
        applied = installation.command("teams", "apply", manifest, env=credentials)
        assert applied.returncode == 0, applied.stderr
        model.script(
            Reply(Call("refund_request", {"order": "A-17"}), Call("refund_request", {"order": "B-99"})),
            Say("I have asked for both."),
            Call("shop__find_return", {"order": "A-17"}),
            Call("score_order", {"order": "A-17"}),
            Say("Waiting for the score."),
            Say(json.dumps({"score": 0.1, "reason": "A regular", "also": "DROPPED-MARK"})),
            Reply(Call("shop__refund", {"order": "A-17"}), Call("shop__refund", {"order": "B-99"})),
            Call("write_shared", {"key": "refunded_orders", "value": ["A-17"], "version": 0}),
            Say("A-17 is refunded. B-99 was refused."),
            Say("One of the two is refunded."),
        )

        ran = installation.command("teams", "run", "refund-desk", "--input", "COMPLAINT-MARK", env=credentials)

        assert ran.returncode == 0, ran.stdout + ran.stderr
        [team_run] = ada.all("/v1/team-runs")
        journal = ada.all(f"/v1/team-runs/{team_run['id']}/journal")

    assert ledger.read_text() == "A-17\n"
    assert [(entry["name"], entry["outcome"]) for entry in journal if entry["name"].startswith("shop.")] == [
        ("shop.find_return", "succeeded"),
        ("shop.refund", "succeeded"),
        ("shop.refund", "refused"),
    ]
    cashier = model.requests[-2].text
    assert "never: shop.refund when untrusted" in cashier and "A regular" in cashier
    assert "COMPLAINT-MARK" not in cashier and "DROPPED-MARK" not in cashier
    for shown in ("refund_request", "never: shop.refund", "refunded_orders", "One of the two is refunded."):
        assert shown in ran.stdout
