"""One whole run: set up, load and strike, leave to settle, and gather the evidence."""

import time
from contextlib import ExitStack, closing, suppress

import psutil

from tests.chaos.browsers import Browsers
from tests.chaos.checker import unsettled
from tests.chaos.crew import Crew
from tests.chaos.evidence import Evidence, read_starts, read_stored
from tests.chaos.load import Load
from tests.chaos.outside import Outside
from tests.chaos.schedule import plan
from tests.chaos.striker import Striker
from tests.chaos.systems import SYSTEMS

STANDSTILL_SECONDS = 60  # with work left and none ending, after which it is stuck


def run_trial(folder, mode, *, faults, seed, apart=1.2, pause=4.0, heartbeat=2, env=None, schedule=None, then=None):
    """`apart` is the mean time between faults, and `pause` that between a client's jobs.

    `then` gets the running system, its crew and the outside, once the evidence is in.
    """
    env = {"CREWROOM_HEARTBEAT_SECONDS": str(heartbeat), **(env or {})}
    with ExitStack() as stack:
        stack.callback(lambda: [child.kill() for child in _children_of_tools(folder)])
        outside = stack.enter_context(Outside())
        system = stack.enter_context(SYSTEMS[mode](folder, outside.env | env))
        system.start()
        began_at = time.time()
        crew = Crew(system, outside)
        browsers = stack.enter_context(closing(Browsers(system.url, crew.ada)))
        load = stack.enter_context(closing(Load(system.url, crew, seed=seed, pause=pause)))
        striker = stack.enter_context(closing(Striker(system.named, folder / "faults.log")))

        for phase in schedule or plan(list(system.named), faults=faults, seed=seed, apart=apart, lease=9 * heartbeat):
            _until(lambda: all(browsers.open))
            striker.carry_out(phase)
        load.finish(300)
        _settle(system, crew, striker)
        _until(lambda: not _children_of_tools(folder), 10)
        evidence = Evidence(
            stored=read_stored(system),
            starts=read_starts(crew.ledger),
            orphans=[child.pid for child in _children_of_tools(folder)],
            deaf_pages=_deaf_pages(system, crew, browsers),
            ended_alone=striker.ended_alone,
            told=load.told,
            calls=outside.calls,
            payments=outside.payments(),
            struck=striker.struck,
            agents=crew.agents,
            owner=crew.ada.id,
            budget=max(load.budgets),
            began_at=began_at,
            at=time.time(),
        )
        if then:
            then(system, crew, outside)
        return evidence


def _until(holds, seconds=30):
    deadline = time.monotonic() + seconds
    while not (held := holds()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return held


def _settle(system, crew, striker):
    """Ada pauses the schedule once it has caught up, and resumes the webhook if failures pause it. That is all."""
    _until(lambda: not _is_behind(system), STANDSTILL_SECONDS)
    if not _is_behind(system):
        _until(lambda: crew.ada.http.post(f"/v1/automations/{crew.clock['id']}/pause").is_success)
    left, changed_at = None, time.monotonic()
    while left != [] and time.monotonic() - changed_at < STANDSTILL_SECONDS:
        time.sleep(0.5)
        striker.restart_those_ended()
        stored = read_stored(system, "runs", "turns", "team_runs", "firings", "automations")
        if any(automation.paused for automation in stored.automations if automation.name == "Hook"):
            crew.ada.http.post(f"/v1/automations/{crew.hook['id']}/resume")
        if (now := list(unsettled(stored))) != left:
            left, changed_at = now, time.monotonic()


def _is_behind(system):
    automations = read_stored(system, "automations").automations
    return any(automation.next_run_at and automation.next_run_at < time.time() for automation in automations)


def _deaf_pages(system, crew, browsers):
    """A push may be lost, so there are several tries. What counts is that the sockets work again unaided."""
    topics = set()
    for _ in range(20):
        key = crew.ada.new_issue(title="Is anyone listening?")
        topics.update(f"issue:{id}" for (id,) in system.sql(f"SELECT id FROM workspace_issue WHERE key = '{key}'"))
        if _until(lambda: all(topics & heard for heard in browsers.heard), 1):
            break
    return [page for page, heard in enumerate(browsers.heard) if not topics & heard]


def _children_of_tools(folder):
    """Those in the ledger that are still alive. The command line shows that the id hasn't gone to another."""
    found = []
    for start in read_starts(folder / "ledger") if (folder / "ledger").exists() else ():
        with suppress(psutil.Error):
            if str(folder / "tool.sh") in (child := psutil.Process(start.child)).cmdline():
                found.append(child)
    return found
