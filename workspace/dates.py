"""Dates as trackers write them, spreadsheets resave them and people type them. Pure."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

DAY_FIRST, MONTH_FIRST = "day_first", "month_first"

# dateutil reads GMT+0200 as two hours behind, guesses at 01/02/2025, and fills in what is missing from today.
_TIME = re.compile(
    r"(?P<hour>[0-9][0-9]?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)? ?(?P<utc>z\b|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
_NOISE = re.compile(
    r"\([^()]*\)$|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|at)\b|(?<=\d)t\b|[年月日]"
)
_PART = re.compile(r"[0-9]+|[^\W\d_]+")
_SERIAL = re.compile(r"[2-6][0-9]{4}(?:[.,][0-9]+)?")  # a spreadsheet's days since 1899
_MONTHS = [name.lower() for name in calendar.month_name[1:]]  # in English: nothing here sets a locale
_LONGEST_ZONE = 64


class Ambiguous(ValueError):
    """It reads as two different days."""


def zone_called(name: str) -> ZoneInfo | None:
    if len(name) > _LONGEST_ZONE:  # each part of a name is imported as a package, by recursion
        return None
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def read_moment(text: str, *, zone: tzinfo, order: str = "") -> datetime:
    """Raises ValueError. A time that names no zone is in `zone`."""
    plain = " ".join(text.lower().split())
    if _SERIAL.fullmatch(plain):
        return datetime(1899, 12, 30, tzinfo=zone) + timedelta(seconds=round(float(plain.replace(",", ".")) * 86400))
    clock = _TIME.search(plain)
    if clock is None:
        return datetime.combine(_read_day(plain, order), time(tzinfo=zone))
    day = _read_day(f"{plain[: clock.start()]} {plain[clock.end() :]}", order)
    return datetime.combine(day, _time_of(clock[0], zone))


def order_shown_by(text: str) -> str:
    """The order that this date alone can be read in, if there is just one."""
    readable = []
    for order in (DAY_FIRST, MONTH_FIRST):
        with suppress(ValueError):
            read_moment(text, zone=UTC, order=order)
            readable.append(order)
    return readable[0] if len(readable) == 1 else ""


def days_meant(text: str, today: date) -> list[tuple[str, date]]:
    """What someone who is typing a due date may mean, each with a name."""
    typed = " ".join(text.lower().split())
    coming = [today + timedelta(days=ahead) for ahead in range(1, 8)]
    named = [
        ("Today", today),
        ("Tomorrow", coming[0]),
        ("In a week", coming[6]),
        ("In two weeks", today + timedelta(14)),
    ]
    named += [(calendar.day_name[day.weekday()], day) for day in coming] if typed else []
    meant = [(name, day) for name, day in named if typed in name.lower()]
    if span := re.fullmatch(r"(?:in )?([0-9]{1,3}) ?(d|w)[a-z]*", typed):
        return [(text, today + timedelta(days=int(span[1]) * (7 if span[2] == "w" else 1)))]
    written = set()
    for order in (DAY_FIRST, MONTH_FIRST):
        for year in ("", f" {today.year}", f" {today.year + 1}"):
            with suppress(ValueError):
                day = _read_day(typed + year, order)
                if not year or day >= today:
                    written.add(day)
                    break
    return meant + [(f"{day.day} {day:%B %Y}", day) for day in sorted(written)]


@lru_cache(maxsize=4096)
def _read_day(text: str, order: str) -> date:
    parts = _PART.findall(_NOISE.sub(" ", text))
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if len(parts) != 3 or max(map(len, parts)) > 9:
        raise ValueError(text)
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = parts
    else:
        day, month, year = parts
        if (
            day.isdigit()
            and month.isdigit()
            and not order
            and int(day) != int(month)
            and max(int(day), int(month)) <= 12
        ):
            raise Ambiguous(text)
        if not day.isdigit() or (month.isdigit() and (order == MONTH_FIRST or (not order and int(month) > 12))):
            day, month = month, day
    century = 0 if len(year) != 2 else 2000 if int(year) < 70 else 1900
    if not 1900 <= century + int(year) < 3000:
        raise ValueError(text)
    return date(century + int(year), _month_number(month), int(day))


def _month_number(text: str) -> int:
    named = [number for number, name in enumerate(_MONTHS, 1) if len(text) >= 3 and name.startswith(text)]
    return named[0] if named else int(text)


@lru_cache(maxsize=4096)
def _time_of(text: str, zone: tzinfo) -> time:
    clock = _TIME.match(text)
    assert clock is not None
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(offset if clock["sign"] == "+" else -offset)
    elif clock["utc"]:
        zone = UTC
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), microsecond, zone)
