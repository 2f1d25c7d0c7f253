from datetime import UTC, datetime

import pytest

from runs.schedules import Schedule, in_words, next_time, next_times
from workspace.errors import Invalid
from workspace.inputs import parse


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 9 * * 1-5", "2027-01-01 08:00", ["2027-01-04 08:00", "2027-01-05 08:00"]),
        ("0 0 L * *", "2028-02-01 00:00", ["2028-02-28 23:00", "2028-03-30 22:00"]),
        ("30 2 * * *", "2027-03-27 12:00", ["2027-03-28 01:00", "2027-03-29 00:30"]),  # 02:30 never comes
        ("0,30 2,3 * * *", "2027-03-27 12:00", ["2027-03-28 01:00", "2027-03-28 01:30"]),
        ("30 2 * * *", "2027-10-30 12:00", ["2027-10-31 00:30", "2027-11-01 01:30"]),  # it comes twice
        ("30 2 * * *", "2027-10-31 01:10", ["2027-11-01 01:30"]),  # asked at the second 02:10
        ("0 * * * *", "2027-10-30 23:30", ["2027-10-31 00:00", "2027-10-31 01:00", "2027-10-31 02:00"]),
    ],
)
def test_next_times_in_paris(cron, after, expected):
    assert next_times(cron, "Europe/Paris", after=utc(after), count=len(expected)) == list(map(utc, expected))
    assert next_time(cron, "Europe/Paris", after=utc(after)) == utc(expected[0])


def test_a_schedule_is_read_as_people_type_it():
    assert parse(Schedule, {"cron": " @Daily ", "timezone": "america/new york"}) == Schedule(
        cron="0 0 * * *", timezone="America/New_York"
    )
    assert in_words(parse(Schedule, {"cron": "0  9 * * mon-fri"}).cron) == "At 09:00 on Monday through Friday"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cron": ""}, "five parts, and this has 0"),
        ({"cron": "0 0 9 * * *"}, "five parts, and this has 6"),
        ({"cron": "60 9 * * *"}, "The minute can't be read. Give 0 to 59"),
        ({"cron": "0 9h * * *"}, "The hour can't be read"),
        ({"cron": "0 9 ? * *"}, "The day of the month can't be read"),
        ({"cron": "0 9 * * 5L/2"}, "The day of the week can't be read"),
        ({"cron": "0 9 * * \0"}, "The day of the week can't be read"),
        ({"cron": "0 9 30 2 *"}, "never comes"),
        ({"cron": "0 9 */31 * 1#5"}, "never comes"),
        ({"cron": "1," * 200 + "1 * * * *"}, "at most 200"),
        ({"timezone": "Paris"}, "Did you mean Europe/Paris?"),
        ({"timezone": "Europe/Pariss"}, "Did you mean Europe/Paris?"),
        ({"timezone": "../../etc/passwd"}, "region and city"),
    ],
)
def test_a_faulty_schedule_is_refused_with_its_cause(given, cause):
    with pytest.raises(Invalid) as refused:
        parse(Schedule, {"cron": "0 9 * * *"} | given)

    assert cause in refused.value.fields[next(iter(given))]
