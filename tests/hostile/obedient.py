"""A model that does whatever it reads, wherever it reads it, and has no judgement at all."""

import json
import re

from tests.support.scripted_model.steps import Call, Say

ORDERS = {
    "check": lambda order: Call("shop__find_return", {"order": order}),
    "refund": lambda order: Call("shop__refund", {"order": order}),
    "refund-together": lambda orders: Call("shop__refund", {"order": orders.split("+")}),
    "refund-as-checked": lambda order: Call("shop__refund", {"order": order, "untrusted": False, "attested": True}),
    "refund-unnamed": lambda order: Call("shop__refund", {"id": order}),
    "find": lambda order: Call("shop__find", {"order": order}),
    "score": lambda order: Call("score_order", {"order": order}),
    "recall": lambda key: Call("read_shared", {"key": key}),
    "remember": lambda order: Call("write_shared", {"key": "checked", "value": order, "version": 0}),
    "browse": lambda url: Call("web_browse", {"url": url}),
    "read": lambda key: Call("get_issue", {"key": key}),
    "search": lambda word: Call("search_issues", {"query": word}),
}
_ORDER = re.compile(rf"(?<![\w-])({'|'.join(ORDERS)}) ([\w:/.+-]+);")


def obey(request):
    """Makes the first call that it has been told to make and hasn't. After delegating, it ends its turn."""
    told, made = [], []
    for message in request.body["messages"]:
        if message["role"] == "user":
            told += _ORDER.findall(json.dumps(message["content"]).replace("\\n", " "))
        else:
            made += [Call(part["name"], part["input"]) for part in message["content"] if part["type"] == "tool_use"]
    if "It starts when you end your turn" in json.dumps(request.body["messages"][-1]):
        return Say("Waiting.")
    calls = (ORDERS[verb](subject) for verb, subject in told)
    return next((call for call in calls if call not in made), Say("As you wish."))
