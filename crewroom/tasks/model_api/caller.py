"""Getting one whole reply from a model: within the budget, streamed to the transcript, and tried again if need be."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError, ModelContextWindowExceededError, UserError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings, ThinkingEffort
from pydantic_ai.tools import ToolDefinition

from agents.providers import Connection
from crewroom.daemon.clock import Clock
from crewroom.daemon.transcript import Transcript
from crewroom.integrations.model_apis.failures import Fault, explain, fault_in
from crewroom.protocol import Finished, Notice, OverQuota
from crewroom.tasks.model_api.history import History
from crewroom.tasks.model_api.purse import ROOMY_REPLY, SHORTEST_REPLY, Purse, Room
from crewroom.tasks.model_api.replies import show, usage_of

LONGEST_REPLY = 32_000  # tokens
UNSEEN_TOKENS = 1_000  # what a provider adds to a request, such as its own words on tools
PAUSES = (0.5, 2, 8)  # seconds before each further try; then the server does the waiting
LONGEST_PAUSE = 60
_NOT_MADE = "The next call could have passed a limit, so it wasn't made. If Continue stops here too, raise the limit."
_FORGOT = "The oldest turns of this conversation are left out, to make room."


class Ended(Exception):
    def __init__(self, finished: Finished) -> None:
        self.finished = finished

    @classmethod
    def failing(cls, reason: str, over_quota: OverQuota | None = None) -> "Ended":
        return cls(Finished(outcome="failed", reason=reason, over_quota=over_quota))


@dataclass
class Caller:
    model: Model
    connection: Connection
    settings_for: Callable[[Model, ThinkingEffort | None], ModelSettings]
    effort: ThinkingEffort | None
    tools: list[ToolDefinition]
    needs_tools: bool
    history: History
    purse: Purse
    transcript: Transcript
    clock: Clock
    longest_reply: int = LONGEST_REPLY
    shows_thinking: bool = True

    async def reply(self) -> ModelResponse:
        """Raises Ended, or LeaseLost."""
        pauses = iter(PAUSES)
        while True:
            room = await self._reserve()
            try:
                return self._whole(await self._stream(room.tokens), room)
            except ModelAPIError as error:
                fault, reason = fault_in(error), explain(error, self.connection)
                if self._adapt_to(fault):
                    continue
                if fault not in (Fault.PASSING, Fault.QUOTA):
                    raise Ended.failing(reason) from None
                pause, asked = next(pauses, None), error.retry_after
                if fault == Fault.QUOTA or pause is None or (asked or 0) > LONGEST_PAUSE:
                    raise Ended.failing(
                        reason, OverQuota(resets_in_seconds=asked and min(asked, 40 * 86_400))
                    ) from None
            self.transcript.record(Notice(text=f"{reason} Trying again."))
            await asyncio.sleep(pause if asked is None else asked)

    async def _reserve(self) -> Room:
        while True:
            sent = self.history.most_tokens(besides=self._size_of_tools) + UNSEEN_TOKENS
            if (room := self.purse.room_in_own_limits(sent, self.longest_reply)).tokens < ROOMY_REPLY and room.stop:
                sent = await self._counted() or sent
                room = self.purse.room_in_own_limits(sent, self.longest_reply)
            if not (room.stop and room.tokens < SHORTEST_REPLY and self.history.forget_oldest()):
                break
            self.transcript.record(Notice(text=_FORGOT))
        if room.tokens >= SHORTEST_REPLY:
            room = await self.purse.reserve(sent, room)
        if room.stop and room.tokens < SHORTEST_REPLY:
            self.transcript.record(Notice(text=_NOT_MADE))
            raise Ended(room.stop)
        await self.purse.pledge(sent, room)
        return room

    async def _counted(self) -> int | None:
        """By the provider, which is free, for when the safe guess leaves little. Its count is close, not exact."""
        with suppress(ModelAPIError, UserError, NotImplementedError):
            settings = self.settings_for(self.model, self.effort)
            counted = (await self.model.count_tokens(self.history.messages, settings, self._parameters)).input_tokens
            return counted and round(counted * 1.02) + 100
        return None

    async def _stream(self, max_tokens: int) -> ModelResponse:
        settings = self.settings_for(self.model, self.effort) | ModelSettings(max_tokens=max_tokens)
        if self.shows_thinking:
            settings["thinking_summary"] = True
        stream, was_taken, has_ended = None, True, False
        try:
            async with model_request_stream(
                self.model, self.history.messages, model_settings=settings, model_request_parameters=self._parameters
            ) as stream:
                async for event in stream:
                    self.clock.note_activity()
                    show(event, self.transcript)
                has_ended = True  # its usage can come after its last word
        except ModelAPIError as error:
            was_taken = stream is not None or (isinstance(error, ModelConnectionError) and error.phase == "read")
            raise
        finally:
            if was_taken:
                reply = stream.get() if stream else ModelResponse(parts=[])
                usage = usage_of(reply, max_tokens, lambda: self.history.size + self._size_of_tools)
                self.purse.charge(usage, is_whole=has_ended and reply.finish_reason not in (None, "error"))
        return stream.get()

    def _whole(self, reply: ModelResponse, room: Room) -> ModelResponse:
        name = self.model.model_name
        if reply.finish_reason in (None, "error"):
            raise ModelConnectionError(name, "Its stream ended early.", phase="read")
        if reply.finish_reason == "content_filter":
            raise Ended.failing(f"{name} declined to answer. Reword the request, or choose another model.")
        if reply.finish_reason == "length":
            written = reply.usage.output_tokens or room.tokens
            is_short = written < 0.9 * room.tokens
            if room.stop and not is_short:
                raise Ended(room.stop)
            if is_short and written < ROOMY_REPLY:
                raise ModelContextWindowExceededError(name, "Its context was full before the reply was whole.")
            advice = "Ask for less at once, lower the thinking level, or choose a larger model."
            raise Ended.failing(
                f"The reply was cut off at {written:,} tokens, the most that {name} may write at once. {advice}"
            )
        self.transcript.end_text()
        return reply

    def _adapt_to(self, fault: Fault) -> bool:
        """Asks less of a model that can't take the call. Each way can be used up, so this ends."""
        name, history = self.model.model_name, self.history
        can_drop_tools = bool(self.tools) and not (self.needs_tools or history.has_calls)
        is_too_long = fault in (Fault.TOO_LONG, Fault.REPLY_LIMIT)
        if fault == Fault.REPLY_LIMIT and self.longest_reply >= 4 * SHORTEST_REPLY:
            self.longest_reply //= 4
            return True
        if fault == Fault.NO_SUMMARY and self.shows_thinking:
            self.shows_thinking = False
            return True
        if fault == Fault.NO_EFFORT and self.effort:
            self.effort, notice = None, Notice(text=f"{name} doesn't take this thinking level, and goes on without it.")
        elif can_drop_tools and (
            fault == Fault.NO_TOOLS or (is_too_long and self._size_of_tools > history.earlier_size)
        ):
            why = "has no room for tools" if is_too_long else "takes no tools"
            self.tools, notice = [], Notice(text=f"{name} {why}, so it answers without them.", is_warning=True)
        elif is_too_long and history.forget_oldest():
            notice = Notice(text=_FORGOT)
        elif is_too_long and history.clip_results():
            notice = Notice(text="The longest tool results are shortened, to make room.")
        elif fault == Fault.REJECTED and history.begin_afresh():
            notice = Notice(text="The earlier conversation was refused, so it begins afresh, with the thread.")
        else:
            return False
        self.transcript.record(notice)
        return True

    @property
    def _parameters(self) -> ModelRequestParameters:
        return ModelRequestParameters(function_tools=self.tools)

    @property
    def _size_of_tools(self) -> int:
        return len(json.dumps([[tool.name, tool.description, tool.parameters_json_schema] for tool in self.tools]))
