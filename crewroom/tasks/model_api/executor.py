"""One event loop, in a thread of its own, for all of this process's model runs. Celery only wakes it.

A run that waits for its model holds no thread and no database connection.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.conf import settings

from agents.models import Runtime
from crewroom import protocol
from crewroom.actions.claim import claim_for_built_in, has_room_for_bulk
from crewroom.actions.leases import hand_on, renew_own_leases, still_held
from crewroom.observing.context import Doing, doing
from crewroom.sockets import in_thread

if TYPE_CHECKING:
    from crewroom.tasks.model_api.run import ModelRun

MOST_RUNS = 200
DATABASE_THREADS = 6
WATCH_SECONDS = 0.25  # between looks for runs that were stopped, which any process may have done
SECONDS_FOR_AN_ACT, SECONDS_TO_STORE = 3, 2  # when the process is stopping

log = logging.getLogger(__name__)


class Executor:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()
        self._woken: dict[UUID, Runtime] = {}
        self._runs: dict[protocol.Lease, ModelRun] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_claiming = self._is_watching = self._is_stopping = False

    def wake(self, runtime: Runtime) -> None:
        """From any thread."""
        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(DATABASE_THREADS, "model-runs"))
                threading.Thread(target=self._loop.run_forever, name="model-runs", daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._claim(runtime), self._loop)

    def stop(self, seconds_for_an_act: float = SECONDS_FOR_AN_ACT) -> None:
        """Stores where each run stands, so that it goes on elsewhere or later. What is left is as after a crash."""
        self._is_stopping = True
        if self._loop:
            with suppress(Exception):
                setting_down = asyncio.run_coroutine_threadsafe(self._set_down(seconds_for_an_act), self._loop)
                setting_down.result(seconds_for_an_act + SECONDS_TO_STORE)

    async def _claim(self, runtime: Runtime) -> None:
        """One claim at a time, runtimes in turn. What is passed over is woken again by the sweeper."""
        self._woken[runtime.pk] = runtime
        if self._is_claiming:
            return
        self._is_claiming = True
        try:
            runs = await asyncio.to_thread(import_module, f"{__package__}.run")
            while self._woken and not self._is_stopping and len(self._runs) < MOST_RUNS:
                runtime = self._woken.pop(next(iter(self._woken)))
                bulk = has_room_for_bulk(len(self._runs), MOST_RUNS)
                if assignment := await in_thread(claim_for_built_in)(runtime, bulk=bulk):
                    self._woken[runtime.pk] = runtime
                    self._begin(runs.ModelRun(assignment, runtime, crowd=self._runs))
        except Exception:
            log.exception("Claiming a model run failed")
        finally:
            self._is_claiming = False

    def _begin(self, run: "ModelRun") -> None:
        self._runs[run.lease] = run
        self._spawn(self._execute(run))
        if not self._is_watching:
            self._is_watching = True
            self._spawn(self._watch())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _execute(self, run: "ModelRun") -> None:
        doing.set(Doing(task="model_run", run=UUID(run.lease.run)))  # for this asyncio task alone
        try:
            await run.execute()
        except Exception:
            log.exception("Run %s couldn't be stored. It goes on when its lease ends.", run.lease.run)
        finally:
            del self._runs[run.lease]

    async def _watch(self) -> None:
        renewed = time.monotonic()
        while self._runs:
            runs = dict(self._runs)
            try:
                for lease in runs.keys() - await in_thread(still_held)(runs):
                    runs[lease].drop()
                if time.monotonic() - renewed > settings.HEARTBEAT_SECONDS:
                    for workspace_id in {run.workspace_id for run in runs.values()}:
                        own = [lease for lease, run in runs.items() if run.workspace_id == workspace_id]
                        await in_thread(renew_own_leases)(workspace_id, own)
                    renewed = time.monotonic()
            except Exception:
                log.exception("Renewing the leases of model runs failed")
            await asyncio.sleep(WATCH_SECONDS)
        self._is_watching = False

    async def _set_down(self, seconds_for_an_act: float) -> None:
        async def set_down(run: "ModelRun") -> None:
            await run.set_down(seconds_for_an_act)
            await in_thread(hand_on)(run.workspace_id, run.lease)

        while self._is_claiming:  # or its run would wait for the lease to end
            await asyncio.sleep(0.01)
        await asyncio.gather(*map(set_down, list(self._runs.values())), return_exceptions=True)


executor = Executor()
