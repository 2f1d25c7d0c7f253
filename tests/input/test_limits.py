"""The limits of docs/limits.md, on a real server under caps: just under works, and just over is refused or clipped."""

import re
from itertools import chain
from pathlib import Path

import pytest

from tests.input.capped import Capped, cap_memory
from tests.input.limits import batches, code, commands, models, rates, requests, teams, tools
from tests.support.installation import Installation
from tests.support.marks import repeat
from tests.support.scripted_model.provider import ScriptedProvider

# Seconds of the server's CPU time.
TO_TAKE, TO_TAKE_A_LARGE_ONE, TO_REFUSE, TO_REFUSE_A_LARGE_ONE = 10, 600, 2, 15
PARTS = {size: [limit for limit in requests.LIMITS if limit.size == size] for size in ("small", "large", "huge")}
PARTS |= {
    part.__name__.rpartition(".")[2]: part.LIMITS for part in (teams, tools, models, batches, code, rates, commands)
}
# The rows' other numbers are defaults, least sizes and durations. Each has the test that covers it.
NOT_SENT_HERE = [
    ("Wrong [two", "5", "sign_in/test_two_factor.py::test_guessing_is_cut_off_for_minutes_and_then_for_the_day"),
    ("Wrong [two", "30", "sign_in/test_two_factor.py::test_guessing_is_cut_off_for_minutes_and_then_for_the_day"),
    ("[The builder]", "5", "builds/test_building.py::test_a_procedure_becomes_an_agent_only_once_it_is_reviewed"),
    ("[The builder]", "20", "builds/test_building.py::test_a_procedure_becomes_an_agent_only_once_it_is_reviewed"),
    ("A procedure", "20", "builds/test_building.py::test_a_procedure_becomes_an_agent_only_once_it_is_reviewed"),
    ("Skills in one", "60", "skills/test_git.py::test_a_host_that_does_not_answer_is_given_up"),
    ("One request to a team", "10", "teams/test_limits.py::test_a_loop_of_messages_ends_at_the_teams_own_limit"),
    ("One request to a team", "20", "teams/test_limits.py::test_a_loop_of_messages_ends_at_the_teams_own_limit"),
    (
        "One request to a team",
        "120",
        "teams/test_limits.py::test_the_leader_is_told_of_an_absent_member_and_a_late_one",
    ),
    ("Cases of a test", "3", "bench/test_testing.py::test_every_input_is_checked_before_any_run_starts"),
    ("An MCP call's", "5", "model_api/test_cuts.py::test_a_call_is_open_and_not_sent_again_only_if_it_may_have_acted"),
    ("A catalogue tool's", "2", "sources/test_calling.py::test_a_whole_call_is_bounded_in_time"),
]


@pytest.mark.parametrize("part", [part if part == "small" else repeat(part) for part in PARTS])
@pytest.mark.timeout(0)
def test_just_under_a_limit_works_and_just_over_is_refused_by_name_or_clipped(part, tmp_path):
    faults, slow = [], part != "small"
    env = rates.stopped_clock(tmp_path / "clock") if part == "rates" else {}
    with ScriptedProvider() as model, Installation(tmp_path, env=model.env | env) as installation:
        capped = Capped(installation.start(), model)
        for limit in PARTS[part]:
            capped.allow_cpu(TO_TAKE_A_LARGE_ONE if slow else TO_TAKE)
            under = limit.send(capped, limit.amount - limit.slack)
            if part in ("small", "large", "huge"):  # the others do all the work again to reach the limit
                capped.allow_cpu(TO_REFUSE_A_LARGE_ONE if slow else TO_REFUSE)
            over = limit.send(capped, limit.amount + 1)

            faults += [f"{limit.row}, {limit.stated}: {fault}" for fault in limit.faults(under, over)]
        assert installation.is_ready() and "Traceback" not in installation.output()
    assert not faults, "\n".join(faults)


@pytest.mark.repeat
def test_a_run_whose_work_a_daemon_has_no_memory_to_save_has_failed(tmp_path):
    with ScriptedProvider() as model, Installation(tmp_path, env=model.env) as installation:
        capped = Capped(installation.start(), model)
        capped.allow_cpu(TO_TAKE_A_LARGE_ONE)
        code.computer_of(capped)
        cap_memory(capped.processes[-1], 100 * 2**20)

        program = "import os; open('a', 'wb').write(os.environb[b'CREWROOM_TOKEN'] + os.urandom(50 * 2**20))"
        run, _ = code.worked(capped, program)

    assert run["status"] == "failed" and "Can't commit the work (MemoryError). It stays in" in run["reason"]


def test_each_number_in_the_table_has_a_case_and_each_case_a_number():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    table = page.partition("| What | Limit |")[2].partition("\n\n")[0]
    rows = dict(re.findall(r"^\| (.+?) \| (.+) \|$", table, re.MULTILINE))
    stated = {row: set(re.findall(r"\d+(?:,\d{3})*(?: [KM]iB| million)?", cell)) for row, cell in rows.items()}
    known = {row: set() for row in rows}

    for start, number, *_ in [*((limit.row, limit.stated) for limit in chain(*PARTS.values())), *NOT_SENT_HERE]:
        known[next(row for row in rows if row.startswith(start))].add(number)

    assert {row: stated[row] ^ known[row] for row in rows if stated[row] != known[row]} == {}
    for *_, test in NOT_SENT_HERE:
        file, _, name = test.partition("::")
        assert f"def {name}(" in (Path(__file__).parents[1] / file).read_text()
