"""A run's events and messages on their way to the database: in order, in batches, and beside the run."""

import asyncio
import logging
from collections.abc import Callable, Sized
from uuid import UUID

from crewroom import protocol
from crewroom.actions.conversations import Step, store_step
from crewroom.actions.reports import record_report
from crewroom.outage import patiently

GATHER_SECONDS = 0.1
GATHER_SECONDS_A_RUN = 0.03  # with many runs, each reports less often, and pages stay quick

log = logging.getLogger(__name__)


class Outbox:
    def __init__(self, lease: protocol.Lease, workspace_id: UUID, crowd: Sized) -> None:
        self._lease, self._workspace_id, self._crowd = lease, workspace_id, crowd
        self._events: list[protocol.Event] = []
        self._step: Callable[[], Step] | None = None
        self._next_seq = 1
        self._one_at_a_time = asyncio.Lock()
        self._sender: asyncio.Task[None] | None = None
        self.is_held = True  # the lease, when a step was last stored

    def append(self, lease: protocol.Lease, event: protocol.Event) -> int:
        last = self._events[-1] if self._events else None
        if isinstance(event, protocol.Text) and isinstance(last, protocol.Text) and last.kind == event.kind:
            last.text += event.text
        elif isinstance(event, protocol.ToolCall) and isinstance(last, protocol.ToolCall) and last.id == event.id:
            self._events[-1] = event
        else:
            self._events.append(event)
        self._sender = self._sender or asyncio.create_task(self._send_soon())
        return len(event.model_dump_json())

    def keep(self, step: Callable[[], Step]) -> None:
        """It is stored with the next events, in place of any that still waits."""
        self._step = step
        self._sender = self._sender or asyncio.create_task(self._send_soon())

    async def send(self) -> None:
        """Returns once all that came before is stored. A run that is stopped meanwhile doesn't stop this."""
        await asyncio.shield(self._send())

    async def _send_soon(self) -> None:
        try:
            while self._events or self._step:
                await asyncio.sleep(max(GATHER_SECONDS, GATHER_SECONDS_A_RUN * len(self._crowd)))
                await self._send()
        except Exception:
            log.exception("The events of run %s couldn't be stored", self._lease.run)
        finally:
            self._sender = None

    async def _send(self) -> None:
        async with self._one_at_a_time:
            if not (self._events or self._step):
                return
            events, step, self._events, self._step = self._events, self._step, [], None
            report = protocol.Report(lease=self._lease, first_seq=self._next_seq, events=events) if events else None
            try:
                await patiently(self._store)(report, step)
            except Exception:
                self._events, self._step = events + self._events, self._step or step
                raise
            self._next_seq += len(events)

    def _store(self, report: protocol.Report | None, step: Callable[[], Step] | None) -> None:
        if step:
            self.is_held = store_step(self._lease, step(), report, workspace_id=self._workspace_id)
        elif report:
            record_report(report, workspace_id=self._workspace_id, daemon_id=None)
