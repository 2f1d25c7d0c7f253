"""Reading from a workspace of 100,000 issues and 500,000 comments, beside one of 1,000 on a second server.

The two take turns, so that a noisy machine slows both.
"""

import random
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import httpx2

from benchmarks.importing import LOGGING, run_import
from benchmarks.sample_export import write_export
from tests.support.installation import Installation, Person

SIZES, COMMENTS_EACH = (1_000, 100_000), 5
WARM_UP, ROUNDS = 5, 100

type Address = Callable[[random.Random, int], str]  # from the chance and the workspace's size


def searched(chance: random.Random, titles: list[str]) -> str:
    """One or two words of some title, the last perhaps half typed."""
    *others, last = chance.sample(chance.choice(titles).split(), chance.randint(1, 2))
    return "+".join([*others, last[: chance.randint(4, 8)]])


def compare(name: str, clients: list[httpx2.Client], *addresses: Address) -> None:
    """One address is asked of both clients; two are both asked of the larger workspace."""
    sides = (
        list(zip(clients, SIZES, addresses * 2, strict=False))
        if len(addresses) == 1
        else [(clients[1], SIZES[1], a) for a in addresses]
    )
    times: list[list[float]] = [[], []]
    for round_ in range(WARM_UP + ROUNDS):
        for samples, (client, size, address) in zip(times, sides, strict=True):
            path, sent = address(random.Random(round_), size), time.perf_counter()
            client.get(path).raise_for_status()
            samples += [(time.perf_counter() - sent) * 1000] * (round_ >= WARM_UP)
    small, large = map(median, times)
    print(f"  {name:<28}{small:7.1f}{large:9.1f}{large / small:7.2f}{quantiles(times[1], n=20)[-1]:8.1f}", flush=True)


def measure(people: list[Person], titles: list[str]) -> None:
    api, pages = [person.http for person in people], [person.browser() for person in people]
    projects = dict(zip(SIZES, (person.get("/v1/projects")["results"][0]["id"] for person in people), strict=True))
    print(f"  {'Median, ms':<28}{'1,000':>7}{'100,000':>9}{'ratio':>7}{'p95':>8}")
    compare("API: 50 issues", api, lambda *_: "/v1/issues")
    compare("API: 50 of one status", api, lambda *_: "/v1/issues?status=in_progress")
    compare("API: an issue", api, lambda chance, size: f"/v1/issues/SHOP-{chance.randint(1, size)}")
    compare("API: a search", api, lambda chance, _: f"/v1/issues?q={searched(chance, titles)}")
    compare("Page: the list", pages, lambda *_: "/w/acme/issues")
    compare("Page: the board", pages, lambda *_: "/w/acme/issues?layout=board")
    compare("Page: my issues", pages, lambda *_: "/w/acme/my-issues")
    compare("Page: a project", pages, lambda _, size: f"/w/acme/projects/{projects[size]}")
    compare("Page: a search", pages, lambda chance, _: f"/w/acme/issues?q={searched(chance, titles)}")
    compare("Page: an issue", pages, lambda chance, size: f"/w/acme/issues/SHOP-{chance.randint(1, size)}")
    print(f"  {'Comments on the issue':<28}{'50':>7}{'2,000':>9}")
    compare("Page: an issue", pages, lambda *_: "/w/acme/issues/TALK-50", lambda *_: "/w/acme/issues/TALK-2000")


def fill(installation: Installation, size: int) -> tuple[Person, list[str]]:
    person, file = installation.start().person("Ada", "owner"), installation.folder / "jira.csv"
    talk = [
        f"Talk,TALK-{count}" + "".join(f",01/Jan/25 9:00 AM;Ada;Comment *{n}*" for n in range(count))
        for count in (50, 2000)
    ]
    titles = write_export(file, issues=size, comments=COMMENTS_EACH)
    print(f"Filling {size:,} issues: {run_import(installation, person, file)}", flush=True)
    file.write_text("\n".join(["Summary,Issue key" + ",Comment" * 2000, *talk]))
    run_import(installation, person, file)
    return person, titles


def main() -> None:
    out = sys.stdout
    with TemporaryDirectory() as folder, redirect_stdout(None), ExitStack() as stack:
        installations = [stack.enter_context(Installation(f"{folder}/{size}", LOGGING)) for size in SIZES]
        with redirect_stdout(out):
            filled = [fill(installation, size) for installation, size in zip(installations, SIZES, strict=True)]
            measure([person for person, _ in filled], titles=filled[0][1])


if __name__ == "__main__":
    main()
