"""The limits of docs/limits.md, on a real server under caps: just under works, and just over is refused by name."""

import re
from pathlib import Path

import pytest

from tests.input.capped import Capped
from tests.input.limits import LIMITS
from tests.support.installation import Installation
from tests.support.marks import repeat
from tests.support.scripted_model.provider import ScriptedProvider

# Seconds of the server's CPU time.
TO_TAKE, TO_TAKE_A_LARGE_ONE, TO_REFUSE, TO_REFUSE_A_LARGE_ONE = 10, 600, 2, 15
# The rows' other numbers: defaults, least sizes, rates and times, what a run's work meets, and what is clipped.
NOT_SENT_HERE = {
    "A row in a [backup]": ["256 MiB"],
    "A secret in a": ["16 KiB"],
    "[The builder]": ["3", "8", "5", "20"],
    "A procedure": ["20", "200"],
    "Skills in one": ["60"],
    "What one call attests": ["200,000", "3 MiB", "100"],
    "One request to a team": ["10", "20", "120"],
    "What one member passes": ["100,000", "200"],
    "A team run's page": ["2,000", "12", "50", "10"],
    "Cases of a test": ["3"],
    "One run's commits": ["100 MiB"],
    "A diff": ["20 MiB", "20,000", "1,000"],
    "Line comments": ["200"],
    "On a [model API]": ["32,000", "60,000", "1,000", "200"],
    "An MCP call's": ["16 MiB", "5"],
    "A catalogue tool's": ["2", "16 MiB", "4,000"],
    "An xlsx workbook": ["200"],
    "A campaign's targets": ["50,000", "200", "32,000"],
    "A webhook's body": ["300"],
    "Requests with one token": ["500"],
    "Pairing attempts": ["30"],
}


@pytest.mark.parametrize("size", ["small", repeat("large"), repeat("huge")])
@pytest.mark.timeout(0)
def test_just_under_a_limit_works_and_just_over_is_refused_by_name(size, tmp_path):
    faults, slow = [], size != "small"
    with ScriptedProvider() as model, Installation(tmp_path, env=model.env) as installation:
        capped = Capped(installation.start(), model)
        for limit in [limit for limit in LIMITS if limit.size == size]:
            capped.allow_cpu(TO_TAKE_A_LARGE_ONE if slow else TO_TAKE)
            under = limit.send(capped, limit.amount - limit.slack)
            capped.allow_cpu(TO_REFUSE_A_LARGE_ONE if slow else TO_REFUSE)
            over = limit.send(capped, limit.amount + 1)

            if under.status >= 300:
                faults.append(f"{limit.row}, {limit.stated}: refused under it with {under.status} {under.text[:300]}")
            if not (400 <= over.status < 500 and re.search(rf"\b{limit.says or limit.stated}\b", over.text)):
                faults.append(f"{limit.row}, {limit.stated}: over it, {over.status} {over.text[:300]}")
        assert installation.is_ready() and "Traceback" not in installation.output()
    assert not faults, "\n".join(faults)


def test_each_number_in_the_table_has_a_case_and_each_case_a_number():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    table = page.partition("| What | Limit |")[2].partition("\n\n")[0]
    rows = dict(re.findall(r"^\| (.+?) \| (.+) \|$", table, re.MULTILINE))
    stated = {row: set(re.findall(r"\d+(?:,\d{3})*(?: [KM]iB| million)?", cell)) for row, cell in rows.items()}
    known = {row: set() for row in rows}

    for start, numbers in [*((limit.row, [limit.stated]) for limit in LIMITS), *NOT_SENT_HERE.items()]:
        known[next(row for row in rows if row.startswith(start))].update(numbers)

    assert {row: stated[row] ^ known[row] for row in rows if stated[row] != known[row]} == {}
