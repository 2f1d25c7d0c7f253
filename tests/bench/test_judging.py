import pytest

from agents.config import AgentConfig
from runs.bench.cases import Case
from runs.bench.expectations import judge, unknown_fields
from runs.bench.matching import contains, equals
from runs.bench.measures import Mark, Totals
from runs.bench.verdicts import gain_of, verdict_on

MARKS = {"+": Mark.PASSED, "-": Mark.FAILED, "?": Mark.UNKNOWN, ".": Mark.PENDING}
SAME = [
    ("Société  Générale", " societe generale\n"),
    ("l'été", "l\u2019été"),
    ("Paris", "\uff30aris."),
    (12, 12.0),
    ("1 200,50", 1200.5),
    ("1.200", 1.2),
    (0.3, 0.1 + 0.2),
    (552032534, "552032534"),
    ("yes", True),
    ("", None),
    ("2027-01-31", "31/01/2027"),
    ("2027-01-31T12:00:00Z", "2027-01-31T13:00:00+01:00"),
    (["a", "B"], ["b", "A"]),
    ("b, a", ["A", "B"]),
    ('{"a": 1}', {"a": 1.0, "b": None}),
]
DIFFERENT = [
    ("sign", "signed"),
    ("012345678", 12345678),
    ("1.10", "1.1"),
    (55203253400646, 55203253400647.0),
    (10**400, 1.5),
    ("1,200", 1200),
    ("1,200", 1.2),
    (1, True),
    (0, None),
    ("no", None),
    ("2027-02-01", "01/02/2027"),
    ("2027-01-31", "2027-01-31T12:00:00Z"),
    (["a", "a"], ["a", "b"]),
    (["a"], ["a", "b"]),
    ({"a": 1}, {"a": 1, "b": 2}),
]


def pairs(text):
    """Each word is a case: its mark, then the one that it is held against."""
    return [(MARKS[word[0]], MARKS.get(word[1:])) for word in text.split()]


def test_values_are_equal_as_people_mean_it():
    assert not [pair for pair in SAME if not (equals(*pair) and equals(*reversed(pair)))]
    assert not [pair for pair in DIFFERENT if equals(*pair) or equals(*reversed(pair))]


def test_containing():
    notes = ["In liquidation since 2025", {"owes": 120, "to": "URSSAF"}]

    assert all(contains(notes, part) for part in ("LIQUIDATION", 2025, ["urssaf", 120], {"owes": "120"}))
    assert not any(contains(notes, part) for part in ("closed", 202, 12, ["urssaf", "closed"], {"owes": 1}, "owes"))


def test_a_check_reaches_inside_and_says_what_it_found():
    expect = {"address.city": "lyon", "tags.1": "b", "grade": "sign", "closed": None}
    case = Case(expect=expect, contains={"output": "Lyon", "notes": "none"})

    checks = judge(case, {"address": {"city": "Lyon"}, "tags": ["a", "c"]}, dict)

    assert [check.says for check in checks if not check.holds] == [
        "tags.1 should be “b”, and is “c”.",
        "grade should be “sign”, and is missing.",
        "notes should contain “none”, and is missing.",
    ]


def test_only_a_field_that_the_output_cannot_have_is_refused():
    def unknown(schema, field):
        return dict(unknown_fields(Case(expect={field: 1}), AgentConfig(name="A", output_schema=schema)))

    closed = {"properties": {"grade": {}}}
    assert "Did you mean grade?" in unknown(closed, "grad")["expect.grad"] and unknown(None, "grade")
    assert not (unknown(closed, "grade.0") or unknown(closed | {"allOf": [{}]}, "other") or unknown(None, "output"))


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [
        ("+ + +", "passed"),
        ("+ - ?", "regression"),
        ("+ + ?", "unknown"),
        ("- - .", "pending"),
        ("++ -- +-", "passed"),
        ("++ -+ +-", "regression"),
        ("++ -? ++", "unknown"),
        ("++ +? ++", "passed"),
        ("-- -- --", "unknown"),
    ],
)
def test_a_regression_is_a_failure_that_the_other_version_lacks(cases, verdict):
    assert verdict_on(pairs(cases), any_answered=any(word[0] == "+" for word in cases.split()))[0] == verdict


@pytest.mark.parametrize(
    ("cases", "changed", "gain"),
    [
        ("+- ++", {"retries": 9}, "better"),
        ("-+ ++", {"sourced": 9}, "worse"),
        ("+- -+", {}, "mixed"),
        ("++ --", {"cost_eur": 0.01, "median_seconds": 0.1}, "same"),
        ("++ ++", {"retries": 0}, "better"),
        ("++ ++", {"retries": 0, "sourced": 0}, "mixed"),
        ("+- ?+", {}, "unknown"),
    ],
)
def test_a_proposal_is_better_only_by_what_it_gives(cases, changed, gain):
    before = Totals(**dict.fromkeys(Totals.model_fields, 1))

    assert gain_of(pairs(cases), before.model_copy(update=changed), before)[0] == gain
