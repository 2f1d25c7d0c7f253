"""The limits of docs/limits.md, on a real server under caps: just under works, and just over is refused by name."""

import re
from collections import Counter
from pathlib import Path

import pytest

from tests.input.capped import Capped
from tests.input.limits import LIMITS
from tests.support.installation import Installation
from tests.support.marks import repeat
from tests.support.scripted_model.provider import ScriptedProvider

# Seconds of the server's CPU time.
TO_TAKE, TO_TAKE_A_LARGE_ONE, TO_REFUSE, TO_REFUSE_A_LARGE_ONE = 10, 600, 2, 15
# The rows' other numbers. No one request meets them: they are defaults, bound a run at work, or clip what is shown.
NOT_SENT_HERE = {}


@pytest.mark.parametrize("slow", [False, repeat(True)], ids=["small", "large"])
@pytest.mark.timeout(0)
def test_just_under_a_limit_works_and_just_over_is_refused_by_name(slow, tmp_path):
    faults = []
    with ScriptedProvider() as model, Installation(tmp_path, env=model.env) as installation:
        capped = Capped(installation.start(), model)
        for limit in [limit for limit in LIMITS if limit.slow == slow]:
            import time; t=sum(capped.server.cpu_times()[:2])
            capped.allow_cpu(TO_TAKE_A_LARGE_ONE if slow else TO_TAKE)
            under = limit.send(capped, limit.amount - limit.slack)
            m=sum(capped.server.cpu_times()[:2])
            capped.allow_cpu(TO_REFUSE_A_LARGE_ONE if slow else TO_REFUSE)
            over = limit.send(capped, limit.amount + 1)

            if under.status >= 300:
                faults.append(f"{limit.row}, {limit.stated}: refused under it with {under.status} {under.text[:300]}")
            if not (400 <= over.status < 500 and re.search(rf"\b{limit.says or limit.stated}\b", over.text)):
                faults.append(f"{limit.row}, {limit.stated}: over it, {over.status} {over.text[:300]}")
            print(limit.row, limit.stated, f"{m-t:.2f} {sum(capped.server.cpu_times()[:2])-m:.2f}", capped.server.memory_info().data>>20, faults and faults, flush=True); faults=[]
        assert installation.is_ready() and "Traceback" not in installation.output()
    assert not faults, "\n".join(faults)


def test_each_number_in_the_table_has_a_case_and_each_case_a_number():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    rows = dict(re.findall(r"^\| (.+?) \| (.+) \|$", page.partition("| What | Ends after |")[0], re.MULTILINE)[1:])
    stated = {row: set(re.findall(r"\d+(?:,\d{3})*(?: [KM]iB| million)?", cell)) for row, cell in rows.items()}
    known = {row: set() for row in rows}

    for start, numbers in [*((limit.row, [limit.stated]) for limit in LIMITS), *NOT_SENT_HERE.items()]:
        known[next(row for row in rows if row.startswith(start))].update(numbers)

    assert {row: stated[row] ^ known[row] for row in rows if stated[row] != known[row]} == {}
