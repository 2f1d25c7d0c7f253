"""`--follow`: a run's steps on standard error as they come, its answer on standard output, and its result as ours."""

import json
import os
import sys
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NoReturn

import typer

from crewroom.cli.client import Json, Server, each, get_patiently, pages_of
from crewroom.cli.daily.steps import Steps
from crewroom.cli.naming import short
from crewroom.cli.terminal import harmless, in_words, say, say_json, tell
from crewroom.cli.waiting import leaving_it_going, pause_after
from workspace.text import euros

ENDED = ("succeeded", "failed", "cancelled", "interrupted")
UNFINISHED = ("queued", "running", "waiting", "in_review")
USUAL_WAIT = 1.0  # seconds; every run is queued for a moment, which is no news

Follow = Annotated[
    bool, typer.Option("--follow", "-f", help="Stream its steps, print its answer, and exit 0 only if it succeeds.")
]


class Follower:
    """It asks for the steps after the last that it has, so a restart of the server loses and doubles none."""

    def __init__(self, server: Server, run_id: str) -> None:
        self.server, self.id, self.steps = server, run_id, Steps(err=True)
        self._reason = ""

    @property
    def way_back(self) -> str:
        run = short(self.id)
        return f"The run goes on. See `crewroom runs show {run} --follow`, or `crewroom runs cancel {run}`."

    def wait(self, *, until_asked: bool = False) -> Json:
        route, last_news = f"/v1/runs/{self.id}", time.monotonic()
        try:
            while True:
                run: Json = get_patiently(self.server, route)  # first, or an ended run's last steps could be missed
                if is_readable(run):
                    for event in each(self.server, f"{route}/events", fetch=get_patiently, after=self.steps.last_seq):
                        self.steps.add(event)
                        last_news = time.monotonic()
                if run["status"] in ENDED or (until_asked and run["questions"]):
                    return run
                if run["status"] != "queued" or time.monotonic() - last_news > USUAL_WAIT:
                    self._tell_why(run)
                pause_after(last_news)
        finally:
            self.steps.end_line()

    def say_answer(self, run: Json) -> None:
        answer = answer_in(run)
        if answer and not (_share_a_terminal() and self.steps.last_said.strip() == answer.strip()):
            typer.echo(harmless(answer))

    def _tell_why(self, run: Json) -> None:
        reason = "" if run["status"] == "running" else run["reason"]
        if reason and reason != self._reason:
            self.steps.line(reason, fg="yellow")
            if run["questions"]:
                self.steps.line(f'Answer with: crewroom runs answer {short(self.id)} "…"', fg="yellow")
            elif run["status"] != "queued":
                self.steps.line(f"See {pages_of(self.server)}/runs/{self.id}", fg="yellow")
        self._reason = reason


def follow_to_the_end(server: Server, run_ids: Sequence[str], *, say_answers: bool) -> list[Json]:
    ended = []
    for follower in (Follower(server, run_id) for run_id in run_ids):
        with leaving_it_going(follower.way_back):
            pages, run = pages_of(server), follower.wait()
        if say_answers:
            follower.say_answer(run)
        tell(outcome_of(run), fg="green" if run["status"] == "succeeded" else "red")
        if run["team_run"]:
            tell(f"That was one turn of a team, whose whole run is at {pages}/team-runs/{run['team_run']}")
        if has_deliverable(run):
            tell(f"Get its file with: crewroom runs download {short(run['id'])} -o FILE")
        ended.append(run)
    return ended


def exit_as_run(server: Server, run_id: str, *, as_json: bool) -> NoReturn:
    [run] = follow_to_the_end(server, [run_id], say_answers=not as_json)
    if as_json:
        say_json(run)
    raise typer.Exit(run["status"] != "succeeded")


def report_started(server: Server, run: Json, *, follow: bool, as_json: bool) -> None:
    started = f"Started run {short(run['id'])} of {run['agent_name']}."
    if follow:
        tell(started, dim=True)
        exit_as_run(server, run["id"], as_json=as_json)
    say_json(run) if as_json else say(f"{started} Follow it with: crewroom runs show {short(run['id'])} --follow")


def is_readable(run: Json) -> bool:
    """Someone who can't see its agent gets only its state and answer."""
    return run["person"] is not None


def has_deliverable(run: Json) -> bool:
    return run["status"] == "succeeded" and bool(run["result"]) and run["result"]["type"] not in ("answer", "json")


def answer_in(run: Json) -> str:
    output = run["output"]
    if output is None or isinstance(output, str):
        return output or ""
    return json.dumps(output, indent=2, ensure_ascii=False)


def outcome_of(run: Json) -> str:
    spent = ", ".join(filter(None, [duration_of(run), cost_of(run)]))
    return f"{run['agent_name']}: {in_words(run['status'])}{f' ({spent})' * bool(spent)}. {run['reason']}".strip()


def duration_of(run: Json) -> str:
    if not (run["started_at"] and run["finished_at"]):
        return ""
    seconds = (datetime.fromisoformat(run["finished_at"]) - datetime.fromisoformat(run["started_at"])).total_seconds()
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def cost_of(run: Json) -> str:
    return "~" * bool(run["cost_is_an_estimate"]) + euros(run["cost_eur"]) if run["cost_eur"] else ""


def _share_a_terminal() -> bool:
    return sys.stdout.isatty() and os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
