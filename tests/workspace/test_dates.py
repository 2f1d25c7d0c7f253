from datetime import UTC, date
from zoneinfo import ZoneInfo

import pytest

from workspace.dates import Ambiguous, days_meant, read_moment, zone_called

AFTERNOON = [
    "03/Oct/25 4:45 PM", "3/oct/2025 16:45", "03-Oct-25 04:45pm", "3 October 2025, 4:45 p.m.",
    "Oct 3rd, 2025 at 4:45 PM",
    "2025-10-03 16:45", "2025/10/03 16:45:00", "2025-10-03T16:45:00.000Z", "2025-10-03T18:45:00+02:00",
    "Fri Oct 03 2025 18:45:00 GMT+0200 (Central European Summer Time)", "Fri, 03 Oct 2025 11:45:00 -0500",
    "45933.697916667", "2025年10月3日 16:45", "3 Oct 2025 4:45\u202fPM",
]  # fmt: skip


@pytest.mark.parametrize("text", AFTERNOON)
def test_spellings_of_one_moment(text):
    assert read_moment(text, zone=UTC).astimezone(UTC).isoformat() == "2025-10-03T16:45:00+00:00"


@pytest.mark.parametrize(
    ("text", "order", "moment"),
    [
        ("01/Oct/25 12:00 AM", "", "2025-10-01 00:00"),
        ("01/Oct/25 12:05 PM", "", "2025-10-01 12:05"),
        ("22.09.2025", "", "2025-09-22 00:00"),
        ("9/22/25", "", "2025-09-22 00:00"),
        ("05/05/2025", "", "2025-05-05 00:00"),
        ("03/10/2025", "day_first", "2025-10-03 00:00"),
        ("03/10/2025", "month_first", "2025-03-10 00:00"),
        ("03/Oct/25", "month_first", "2025-10-03 00:00"),
    ],
)
def test_noon_midnight_and_the_order_of_day_and_month(text, order, moment):
    assert f"{read_moment(text, zone=UTC, order=order):%Y-%m-%d %H:%M}" == moment


def test_only_a_time_that_names_no_zone_is_in_the_chosen_one():
    paris = ZoneInfo("Europe/Paris")

    assert [
        read_moment(text, zone=paris).astimezone(UTC).hour for text in ("2025-10-03 16:45", "2025-10-03 16:45Z")
    ] == [14, 16]


def test_a_date_that_reads_two_ways_is_not_guessed():
    with pytest.raises(Ambiguous):
        read_moment("03/10/2025 4:45 PM", zone=UTC)


@pytest.mark.parametrize(
    "text", ["soon", "5", "Oct 2025", "31/Feb/25", "2025-13-01", "2025-10-03 25:00", "3 Oct 2025 9:00 EST", "1/1/1"]
)
def test_what_is_no_date(text):
    with pytest.raises(ValueError):
        read_moment(text, zone=UTC)


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        ("tom", ["2027-01-01"]),
        ("mon", ["2027-01-04"]),
        ("3d", ["2027-01-03"]),
        ("jan 15", ["2027-01-15"]),
        ("2/3", ["2027-02-03", "2027-03-02"]),
        ("x", []),
    ],
)
def test_a_typed_due_date(typed, days):
    assert [day.isoformat() for _, day in days_meant(typed, date(2026, 12, 31))] == days


def test_a_zones_name_of_many_parts_is_unknown():
    assert zone_called("a/" * 1500 + "b") is None
