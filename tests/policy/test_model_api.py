import pytest

from tests.model_api.conftest import model
from tests.model_api.crew import agent_on, ask
from tests.support.mcp_shop import shop_on_a_port
from tests.support.scripted_model.steps import Call, Reply, Say

__all__ = ["model"]
pytestmark = pytest.mark.django_db(transaction=True)


def test_calls_made_together_are_ruled_in_their_order_and_an_unlisted_one_by_its_rule(owner, model, settings, tmp_path):
    ledger, finds = tmp_path / "ledger", [Call("shop__find", {"order": str(number)}) for number in range(4)]
    with shop_on_a_port(ledger) as url:
        settings.PRIVATE_HOSTS = [model.host, url.split("/")[2]]
        agent = agent_on(
            owner,
            model,
            mcp_servers=[{"name": "shop", "url": url}],
            tools=["web.browse"],
            tool_contracts={"shop.find": {"effect": "read"}},
            side_effect_policy="allow",
            policy={"allow": ["shop.find", "search_issues"], "never": [{"tool": "shop.find", "when": "untrusted"}]},
        )
        unlisted = [Call("shop__refund", {"order": "A1"}), Call("web_browse", {}), Call("create_issue", {"title": "A"})]
        run = ask(owner, agent, model, Reply(Call("search_issues", {}), *finds), Reply(*unlisted), Say("Done."))

    uses = run.tool_uses.order_by("created_at")
    assert [(use.tool, use.arguments.get("order"), use.outcome, use.untrusted) for use in uses] == [
        ("search_issues", None, "succeeded", False),
        ("shop.find", "0", "succeeded", False),
        *(("shop.find", order, "refused", True) for order in "123"),
        ("shop.refund", "A1", "refused", True),
        ("web.browse", None, "refused", True),
        ("create_issue", None, "refused", True),
    ]
    assert {tool["name"] for tool in model.requests[0].body["tools"]} == {"search_issues", "ask_person", "shop__find"}
    assert model.requests[2].text.count("(default: deny)") == 3 and not ledger.exists()
