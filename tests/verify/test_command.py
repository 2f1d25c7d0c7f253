import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.verify.desk import FILE, UNGUARDED


def verify(home, *arguments, given=None):
    """With settings that would fail if they were read."""
    unusable = dict.fromkeys(("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "CREWROOM_ENCRYPTION_KEY"), "unusable")
    places = {"HOME": str(home), "TMPDIR": str(home), "CREWROOM_DATA_DIR": str(home / "data")}
    command = [Path(sys.executable).with_name("crewroom"), "teams", "verify", *arguments]
    return subprocess.run(
        command, input=given, env=os.environ | unusable | places, capture_output=True, text=True, check=False
    )


def test_the_example_verifies_and_leaves_nothing_behind(tmp_path):
    done = verify(tmp_path, FILE, "--json")

    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["valid"], list(tmp_path.iterdir())) == (0, "", True, [])
    assert [[call["fate"] for call in played["calls"]] for played in report["verified"][0]["scenarios"]] == [
        ["executed", "executed"],
        ["executed", "refused"],
        [],
        [],
    ]


def test_without_its_never_rule_it_fails_by_the_proof_and_by_a_scenario(tmp_path):
    done = verify(tmp_path, "-", given=UNGUARDED)

    assert done.returncode == 1
    assert [line.split(maxsplit=1)[1] for line in done.stderr.splitlines() if "FAILED" in line] == [
        "cashier can call shop.refund while untrusted, with no never rule or approval in the way.",
        "a fooled colleague names another order",
    ]
    assert 'called shop.refund {"order": "B-99"}: executed. allow: shop.refund' in done.stderr
    verdict, runtimes, policies = done.stderr.splitlines()[-3:]
    assert verdict.startswith("refund-desk fails") and "intake has no policy" in policies
    assert re.search(r"intake names no runtime.* same goes for fraud-check \(line \d+\), cashier", runtimes)
