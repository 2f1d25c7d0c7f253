"""What the sandbox and an issue's worktree add to a warm run, and how soon a long diff opens in Chromium."""

import shutil
import time
from contextlib import redirect_stdout
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.support.installation import Installation
from tests.support.repositories import Work
from tests.support.shop import Shop

ROUNDS, FILES, DIFF_LINES = 15, 2_000, 5_000
GOAL_MS = 1_000
SOURCE = "def total_{0}(order):\n    price = order.lines[{0}].price  # in cents\n    return f'{{price * {0}}} EUR'\n\n"
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def run_ms(shop: Shop, work: Work, agent: dict[str, str]) -> float:
    """From the mention until the run has ended, with its change committed."""
    began = time.perf_counter()
    shop.run(work, "date +%N >> changed.txt", agent)
    return (time.perf_counter() - began) * 1000


def time_runs(shop: Shop) -> dict[str, float]:
    confined = shop.agent_on(shop.start_daemon("confined", "--confine=sh", "--sandbox=on"))
    files = {f"src/{n % 50}/module_{n}.py": "".join(map(SOURCE.format, range(n, n + 25))) for n in range(FILES)}
    work, plain = shop.issue(files)[0], Work(shop.ada, shop.ada.new_issue())
    rounds = [
        (
            run_ms(shop, plain, shop.agent),
            run_ms(shop, work, confined),
            run_ms(shop, shop.issue_in(work.project), confined),
        )
        for _ in range(1 + ROUNDS)
    ][1:]
    names = ("With neither", "With both, an issue's next run", "With both, an issue's first run")
    return dict(zip(names, map(median, zip(*rounds, strict=True)), strict=True))


def time_diffs(shop: Shop, files: int) -> float:
    """Each diff is new to the server. The clock stops at the first paint after the whole page has loaded."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(shop.installation.person("Ada", "owner", shop.name).sign_in_link)
        page.get_by_role("button", name="Continue as").click()
        page.wait_for_url("**/issues")
        times = []
        for number in range(5):
            source = "".join(SOURCE.format(number * 10_000 + n) for n in range(DIFF_LINES // 4))
            work, _ = shop.issue({"all.txt": source})
            shop.run(work, f"split --lines={DIFF_LINES // files} --additional-suffix=.py all.txt")
            address = f"{shop.installation.url}/w/{shop.name}/changes/{work.revision(1)['id']}"
            began = time.perf_counter()
            page.goto(address)
            page.evaluate(PAINTED)
            times.append((time.perf_counter() - began) * 1000)
            assert page.locator(".ln:not(.gap)").count() == DIFF_LINES
        return median(times)


def main() -> None:
    with TemporaryDirectory() as folder, redirect_stdout(None), Installation(folder) as installation:
        shop = Shop(installation.start(), "--sandbox=off")
        runs, diffs = time_runs(shop), {files: time_diffs(shop, files) for files in (1, 50)}
    print(
        f"A run that changes one of {FILES:,} files, with and without sandbox and worktree; they may add {GOAL_MS} ms"
    )
    for name, took in runs.items():
        print(f"  {name:<34}{took:6.0f} ms   adds {took - runs['With neither']:4.0f}")
    print(f"Opening a diff of {DIFF_LINES:,} lines; the goal is {GOAL_MS} ms")
    for files, took in diffs.items():
        print(f"  Files: {files:<27}{took:6.0f} ms")


if __name__ == "__main__":
    main()
