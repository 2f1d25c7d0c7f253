"""A made-up Jira export of any size. The same seed gives the same rows, so a small file is the start of a large one."""

import csv
import random
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path

BEGAN = datetime(2022, 1, 1)
VOCABULARY = 30_000
STATUSES = {"Done": 45, "Won't Do": 5, "Backlog": 20, "To Do": 18, "In Progress": 7, "In Review": 3, "Blocked": 2}
PRIORITIES = ["Highest", "High", "Medium", "Low", ""]
PEOPLE = ["Ada", *(f"Person {number}" for number in range(19))]


def write_export(path: Path, *, issues: int, comments: int) -> list[str]:
    """Returns the first thousand titles. Words are as unevenly common as in real text (Zipf's law)."""
    chance = random.Random(1)
    syllables = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def text(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    titles = []
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        columns = "Summary,Issue key,Issue id,Issue Type,Status,Priority,Assignee,Reporter,Created,Project name"
        rows.writerow([*f"{columns},Labels,Labels,Parent,Description".split(","), *["Comment"] * comments])
        for number in range(1, issues + 1):
            created, *commented = (
                f"{BEGAN + timedelta(minutes=20 * number + 3 * later):%d/%b/%y %I:%M %p}"
                for later in range(comments + 1)
            )
            title, [status] = text(7), chance.choices(list(STATUSES), list(STATUSES.values()))
            titles += [title] * (number <= 1000)
            rows.writerow(
                [
                    *(title, f"SHOP-{number}", 10_000 + number, "Task", status, chance.choice(PRIORITIES)),
                    *(chance.choice([*PEOPLE, ""]), chance.choice(PEOPLE), created, f"Project {chance.randrange(12)}"),
                    *(chance.choice(["", f"label-{chance.randrange(30)}"]) for _ in range(2)),
                    10_000 + number - number % 20 if number > 20 and number % 20 > 15 else "",
                    f"{text(25)}\n* {text(10)}\n* *{text(2)}* {text(10)}",
                    *(f"{when};{chance.choice(PEOPLE)};{text(20)}" for when in commented),
                ]
            )
    return titles
