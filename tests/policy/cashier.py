"""An agent that may refund only what it has checked, and its calls of the shop, whose replies are scripted."""

import json

from crewroom import protocol
from crewroom.actions.side_effects import end_call, rule_on_call
from runs.models import ToolUse
from tests.support.cast import at_work, fresh

GUARD = 'untrusted && !attested(args.order, "shop.find_return")'
SETTINGS = {
    "mcp_servers": [{"name": "shop", "url": "https://shop.example/mcp"}],
    "tool_contracts": {
        "shop.find_return": {"effect": "read", "attests": "order"},
        "shop.read_mail": {"effect": "read"},
        "shop.refund": {"effect": "write"},
    },
    "side_effect_policy": "allow",
    "policy": {"never": [{"tool": "shop.refund", "when": GUARD}]},
}


def ruling(work, tool, **arguments):
    digest = protocol.digest_of(arguments)
    return rule_on_call(at_work(work), server="shop", tool=tool, arguments=arguments, digest=digest)


def shop(work, tool, returns=None, failed=False, **arguments):
    """The call's record."""
    use = ruling(work, tool, **arguments).use
    end_call(ToolUse.objects.filter(pk=use.pk), failed=failed, result=json.dumps(returns))
    return fresh(use)


def refunds(work, order):
    return shop(work, "refund", order=order).outcome == "succeeded"
