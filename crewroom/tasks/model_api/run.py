"""One lease of a run on a model API: replies and tool calls in turn, until the model has said its last word."""

import asyncio
import logging
from collections.abc import Sized
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType
from typing import cast
from uuid import UUID

import httpx2
from django.db.models import QuerySet
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.settings import ThinkingEffort

from agents.config import AgentConfig
from agents.models import Provider, Runtime
from agents.providers import EFFORTS, Connection
from crewroom import protocol
from crewroom.actions.bearers import authenticate
from crewroom.daemon.clock import Clock
from crewroom.daemon.transcript import Transcript
from crewroom.integrations.model_apis.clients import library_for
from crewroom.integrations.model_apis.trial import tariff_of
from crewroom.integrations.model_apis.wire import client_for
from crewroom.masking import Masker
from crewroom.outage import OUTAGE
from crewroom.sockets import in_thread
from crewroom.tasks.model_api.caller import Caller, Ended
from crewroom.tasks.model_api.history import History, keyed_calls
from crewroom.tasks.model_api.outbox import Outbox
from crewroom.tasks.model_api.purse import LeaseLost, Purse
from crewroom.tasks.model_api.tools import Tools
from runs.principal import RunPrincipal
from workspace.errors import Problem
from workspace.precompiled import precompiled

_NO_TOOLS = "This provider's models are offered no tools, so this agent can't use its own."
_ERROR = "Crewroom met an error, which is in the server's log. Retry."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Loaded:
    by: RunPrincipal
    config: AgentConfig
    provider: Provider
    connection: Connection
    library: ModuleType
    secrets: list[str]
    history: History
    tools: Tools
    http: httpx2.AsyncClient  # not yet open


class ModelRun:
    def __init__(self, assignment: protocol.Assignment, runtime: Runtime, *, crowd: Sized) -> None:
        self.lease, self.workspace_id = assignment.lease, runtime.workspace_id
        self._assignment, self._runtime = assignment, runtime
        self._outbox = Outbox(self.lease, self.workspace_id, crowd)
        self._transcript = Transcript(self._outbox, self.lease, Masker([assignment.token]))
        self._clock = Clock(assignment.max_seconds, assignment.stall_seconds, self._finish)
        self._result: asyncio.Future[protocol.Finished | None] = asyncio.get_running_loop().create_future()
        self._not_acting, self._is_over = asyncio.Event(), asyncio.Event()
        self._not_acting.set()
        self._purse: Purse | None = None

    async def execute(self) -> None:
        try:
            self._clock.run()
            work = asyncio.create_task(self._work())
            finished = await self._result
            self._clock.pause()
            work.cancel()
            await asyncio.wait([work])  # it charges for a reply that it was cut off from
            if finished:
                self._transcript.record(finished.model_copy(update={"seconds": self._clock.spent}))
            self._transcript.flush()
            await self._outbox.send()
            if self._purse:
                await self._purse.close(has_finished=finished is not None)
        finally:
            self._is_over.set()

    def drop(self) -> None:
        """Its lease is gone, so only what it spent and said is still of use."""
        self._finish(None)

    async def set_down(self, seconds_for_an_act: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._not_acting.wait(), seconds_for_an_act)
        self.drop()
        await self._is_over.wait()

    def _finish(self, result: protocol.Finished | None) -> None:
        if not self._result.done():
            self._result.set_result(result)

    async def _work(self) -> None:
        try:
            answer = await self._converse(await in_thread(self._load)())
            self._finish(protocol.Finished.model_construct(outcome="succeeded", answer=answer))  # clipped when recorded
        except Ended as ended:
            self._finish(ended.finished)
        except LeaseLost:
            self.drop()
        except Problem as problem:
            self._finish(protocol.Finished(outcome="failed", reason=problem.message))
        except OUTAGE as error:
            log.warning("Run %s lost the database, and goes on when its lease ends: %s", self.lease.run, error)
            self.drop()
        except Exception:
            log.exception("Run %s failed", self.lease.run)
            self._finish(protocol.Finished(outcome="failed", reason=_ERROR))

    def _load(self) -> _Loaded:
        by = RunPrincipal.required(authenticate(self._assignment.token))
        if (provider := next(iter(_provider(self._runtime.pk)), None)) is None:
            raise Problem(f"{self._runtime.name} was removed. Choose another runtime, then retry.")
        connection, secrets = provider.unseal(), by.run.agent.accepted_version.unseal().secrets.all()
        library, history = library_for(connection), History.of(self._assignment)
        # The clock, and not the client, decides when a model has been silent for too long.
        http, tools = client_for(connection, self._assignment.stall_seconds + 60), Tools(by, self._transcript)
        secrets = [connection.api_key, *secrets]
        return _Loaded(by, by.run.config, provider, connection, library, secrets, history, tools, http)

    async def _converse(self, loaded: _Loaded) -> str:
        history, transcript, tools = loaded.history, self._transcript, loaded.tools
        transcript.masker.add(loaded.secrets)
        self._outbox.keep(history.step())
        transcript.record(protocol.Started())
        transcript.record(protocol.Session(id=history.id.hex, resumed=history.is_resumed))
        if loaded.provider.offers_tools:
            await tools.gather(loaded.by, loaded.config)
        elif loaded.config.tools or loaded.config.mcp_servers:
            transcript.record(protocol.Notice(text=_NO_TOOLS, is_warning=True))
        async with loaded.http as http:
            caller = self._caller(loaded, tools, http)
            while True:
                history.hear(reply := await caller.reply())
                if not reply.tool_calls:
                    self._outbox.keep(history.step())
                    return _text_of(reply)
                await self._call_tools(reply, tools, loaded)

    def _caller(self, loaded: _Loaded, tools: Tools, http: httpx2.AsyncClient) -> Caller:
        assignment, provider, connection = self._assignment, loaded.provider, loaded.connection
        library, name = loaded.library, assignment.model or connection.default_model
        tariff = tariff_of(connection, name, (provider.input_price_usd, provider.output_price_usd))
        self._purse = Purse(assignment, self.workspace_id, tariff, self._transcript, self._clock)
        return Caller(
            model=library.model_on(connection, name, http),
            connection=connection,
            settings_for=library.settings_for,
            effort=cast(ThinkingEffort, assignment.effort) if assignment.effort in EFFORTS[connection.kind] else None,
            tools=tools.definitions,
            needs_tools=bool(loaded.config.tools or loaded.config.mcp_servers) and not loaded.by.run.chat_id,
            history=loaded.history,
            purse=self._purse,
            transcript=self._transcript,
            clock=self._clock,
        )

    async def _call_tools(self, reply: ModelResponse, tools: Tools, loaded: _Loaded) -> None:
        """Reads go together. An act goes only once the reply that asks for it is stored, so that no restart repeats it.

        So does a team member's read, which a restart would otherwise put in the journal twice.
        """
        history, acts = loaded.history, any(map(tools.acts, reply.tool_calls))
        shown = [(key, call, tools.announce(call)) for key, call in keyed_calls(reply).items()]
        self._outbox.keep(history.step())
        if acts:
            self._not_acting.clear()
        if acts or loaded.by.run.team_run_id:
            await self._outbox.send()
            if not self._outbox.is_held:
                raise Problem("This run has ended.")
        if acts:
            results = []
            for call in shown:
                results.append(await tools.answer(*call))
                self._clock.note_activity()
        else:
            results = await asyncio.gather(*(tools.answer(*call) for call in shown))
        history.tell(results)
        self._outbox.keep(history.step())
        self._not_acting.set()
        self._clock.note_activity()


@precompiled
def _provider(runtime_id: UUID) -> QuerySet[Provider]:
    return Provider.objects.filter(pk=runtime_id)


def _text_of(reply: ModelResponse) -> str:
    return "\n\n".join(part.content for part in reply.parts if isinstance(part, TextPart))
