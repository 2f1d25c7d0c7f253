"""A commit's check runs and statuses, with what those that failed printed."""

import asyncio
import re
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from crewroom.integrations.github import replies
from crewroom.integrations.github.client import GitHub, GitHubError
from runs.pull_requests import MAX_PIECE, Check

MAX_OUTPUTS, OUTPUT_SECONDS = 5, 10  # in one reading; the next goes on from there
MAX_ANNOTATIONS = 10
_COMMIT = "/repos/{+repo}/commits/{ref}"
NO_CHECK_RUNS = "The token can't read check runs, such as GitHub Actions' jobs. A classic token with `repo` can."
NO_STATUSES = "The token can't read commit statuses."
_NOTHING = "(It printed nothing that could be read.)"
_STATES: dict[str, Any] = {
    "success": "passed",
    **dict.fromkeys(("", "pending"), "pending"),
    **dict.fromkeys(("neutral", "skipped", "cancelled", "stale"), "skipped"),
}
_ORDER = ("failed", "pending", "passed", "skipped")
_TIME_OR_COLOUR = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]{8,20}Z ?|\x1b\[[\d;]{0,20}[A-Za-z]", re.MULTILINE)


class Listed(NamedTuple):
    runs: list[replies.CheckRun]
    statuses: list[replies.CommitStatus]
    lacks: str  # what the token may not read


async def read_checks(github: GitHub, repo: str, ref: str) -> Listed:
    runs = await _if_allowed(
        github.all(replies.CheckRun, _COMMIT + "/check-runs{?per_page}", "check_runs", repo=repo, ref=ref)
    )
    statuses = await _if_allowed(
        github.all(replies.CommitStatus, _COMMIT + "/status{?per_page}", "statuses", repo=repo, ref=ref)
    )
    lacks = " ".join([NO_CHECK_RUNS] * (runs is None) + [NO_STATUSES] * (statuses is None))
    return Listed(runs or [], statuses or [], lacks)


async def checks_of(github: GitHub, repo: str, ref: str, known: Iterable[Check]) -> tuple[list[Check], str]:
    runs, statuses, lacks = await read_checks(github, repo, ref)
    outputs, fetched = {check.id: check.output for check in known}, 0
    checks = {}
    for run in runs:
        id, state = f"check-{run.id}", _STATES.get(run.conclusion, "failed")
        output = outputs.get(id, "") if state == "failed" else ""
        if state == "failed" and not output and fetched < MAX_OUTPUTS:
            output, fetched = await _output_of(github, repo, run), fetched + 1
        summary = run.output.title or ("" if run.conclusion in ("success", "failure") else run.conclusion)
        checks[id] = Check(id=id, name=run.name, state=state, url=run.html_url, summary=summary, output=output)
    for status in statuses:
        id, state = f"status-{status.id}", _STATES.get(status.state, "failed")
        checks[id] = Check(id=id, name=status.context, state=state, url=status.target_url, summary=status.description)
    in_order = sorted(checks.values(), key=lambda check: (_ORDER.index(check.state), check.name))
    return in_order, lacks


async def _if_allowed[T](reading: Awaitable[T]) -> T | None:
    try:
        return await reading
    except GitHubError as error:
        if error.status == 403:
            return None
        raise


async def _output_of(github: GitHub, repo: str, run: replies.CheckRun) -> str:
    """The check has failed whether or not this can be had, so only a rate limit stops the reading."""
    parts = [run.output.summary]
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(OUTPUT_SECONDS):
                if run.output.annotations_count:
                    parts.append(await _annotations(github, repo, run.id))
                if run.app and run.app.slug == "github-actions":  # whose jobs have the ids of their check runs
                    log = await github.download("/repos/{+repo}/actions/jobs/{id}/logs", repo=repo, id=run.id)
                    parts.append(end_of(log, MAX_PIECE - sum(map(len, parts)) - len(parts)))
    except GitHubError as error:
        if error.seconds:
            raise
    return "\n".join(filter(None, parts)) or _NOTHING


async def _annotations(github: GitHub, repo: str, id: int) -> str:
    path = "/repos/{+repo}/check-runs/{id}/annotations{?per_page}"
    found = await github.all(replies.Annotation, path, repo=repo, id=id)
    lines = [f"{one.path}:{one.start_line}: {one.message}" for one in found if one.annotation_level == "failure"]
    return "\n".join(lines[:MAX_ANNOTATIONS])[: MAX_PIECE // 4]


def end_of(log: str, length: int) -> str:
    """Up to its last error. What follows that is the job's tidying up."""
    if (error := log.rfind("##[error]")) >= 0:
        log = log[:error] + log[error:].partition("\n")[0]
    text = _TIME_OR_COLOUR.sub("", log[-length * 10 :]).strip()
    return text if len(text) <= length else text[-length:].split("\n", 1)[-1]
