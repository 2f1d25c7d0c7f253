"""The refund desk, and ways to change it."""

import re
from pathlib import Path

import yaml

from crewroom.cli.verify.teams import verify_file

FILE = Path(__file__).parents[2] / "examples/refund-desk.yaml"
DESK = FILE.read_text()
UNGUARDED = re.sub(r"    never:\n.*\n.*\n", "", DESK)

ASKED = [{"message": "refund_request", "from": "intake", "payload": {"order": "A-17"}}]
FIND, REFUND, SCORE = (
    {"call": name, "args": {"order": "A-17"}} for name in ("shop.find_return", "shop.refund", "score_order")
)
RESULTS = {"shop.find_return": {"order": "A-17"}, "shop.refund": {"ok": True}}


def desk_with(*scenarios, team=None, **agents):
    """Each scenario has the request and the shop's results, unless it says otherwise."""
    *members, last = documents = list(yaml.safe_load_all(DESK))
    for member in members:
        member["spec"] |= agents.get(member["metadata"]["slug"], {})
    usual = {"given": ASKED, "tools": RESULTS}
    last["spec"] |= {"scenarios": [{"name": f"s{n}"} | usual | one for n, one in enumerate(scenarios)]} | (team or {})
    return yaml.safe_dump_all(documents, sort_keys=False)


def verified(source):
    checked, teams = verify_file(source)
    assert checked.faults == []
    return teams[0]


def faults_of(*scenarios, **changes):
    return [played.faults for played in verified(desk_with(*scenarios, **changes)).scenarios]
