"""Merges a tool's updates into the whole state of each call."""

import asyncio
import json
import re
import time
from contextlib import suppress
from typing import Any

from crewroom.daemon.calls import Call, dig
from crewroom.daemon.clipping import Excerpt
from crewroom.daemon.executors.acp.wire import CallUpdate
from crewroom.daemon.scrubbing import OUTPUT
from crewroom.daemon.transcript import Transcript
from crewroom.protocol import Diff

FENCED = re.compile(r"(`{3,})\w*\n(.*)\n\1\s*", re.DOTALL)
PROGRESS_SECONDS = 1.0  # each event repeats the whole output, so a chatty command is shown less often


class CallLog:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.calls: dict[str, Call] = {}
        self.terminals: dict[str, Excerpt] = {}
        self.shown_at: dict[str, float] = {}
        self.delayed: dict[str, asyncio.TimerHandle] = {}
        self.updated = asyncio.Event()

    def call_for(self, update: CallUpdate, *, begins: bool) -> Call:
        """Some providers use one id for call after call."""
        earlier = self.calls.get(update.tool_call_id)
        if earlier and not (begins and earlier.has_ended):
            return earlier
        shown_id = f"{earlier.id}+" if earlier else update.tool_call_id
        self.calls[update.tool_call_id] = Call(id=shown_id, first_title=update.title)
        return self.calls[update.tool_call_id]

    def merge(self, update: CallUpdate, *, begins: bool) -> None:
        call = self.call_for(update, begins=begins)
        before = (call.status, call.title, call.input, call.diffs)
        absorb(call, update)
        if update.status in ("pending", "in_progress", "completed", "failed"):
            call.status = update.status  # type: ignore[assignment]
        self.absorb_output(call, update)
        self.updated.set()
        waited = time.monotonic() - self.shown_at.get(call.id, 0)
        if before != (call.status, call.title, call.input, call.diffs) or waited > PROGRESS_SECONDS:
            self.show(call)
        elif call.id not in self.delayed:
            self.delayed[call.id] = asyncio.get_running_loop().call_later(PROGRESS_SECONDS - waited, self.show, call)

    def absorb_output(self, call: Call, update: CallUpdate) -> None:
        texts = [unfenced(item.content.text) for item in update.content if item.content.text]
        if isinstance(piece := dig(update.meta, "terminal_output_delta", "data"), str):
            if call.has_ended and call.output and not update.status:
                return  # a straggler, which mustn't replace what the call ended with
            self.terminals.setdefault(call.id, Excerpt(self.transcript.masker, OUTPUT)).add(piece)
        if terminal := self.terminals.get(call.id):
            call.output = self.terminals.pop(call.id).whole() if call.has_ended else terminal.so_far()
        elif texts and call.status != "pending":
            output = "\n".join(texts)
            call.output = output if call.has_ended else output[: self.transcript.masker.settled_length(output)]
        elif update.raw_output and call.has_ended:
            call.output = text_of(update.raw_output)

    def show(self, call: Call) -> None:
        if timer := self.delayed.pop(call.id, None):
            timer.cancel()
        self.shown_at[call.id] = time.monotonic()
        self.transcript.update(call.event())

    async def wait_for_input(self, call: Call, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while call.status == "pending":
                    self.updated.clear()
                    await self.updated.wait()

    def close(self) -> None:
        """A call that the tool never ended didn't succeed."""
        for call in self.calls.values():
            if not call.has_ended:
                call.status = "failed"
                self.show(call)
            elif call.id in self.delayed:
                self.show(call)


def absorb(call: Call, update: CallUpdate) -> None:
    call.name, call.kind = update.name or call.name, update.kind or call.kind
    call.title, call.input = update.title or call.title, update.raw_input or call.input
    call.locations = [location.path for location in update.locations] or call.locations
    call.diffs = diffs_in(update) or call.diffs
    call.meta = call.meta | update.meta


def diffs_in(update: CallUpdate) -> list[Diff]:
    return [
        Diff(path=item.path, old=item.old_text, new=item.new_text) for item in update.content if item.type == "diff"
    ]


def unfenced(text: str) -> str:
    return fenced[2] if (fenced := FENCED.fullmatch(text)) else text


def text_of(raw_output: Any) -> str:
    if isinstance(raw_output, str):
        return raw_output
    if isinstance(blocks := dig(raw_output, "result", "content"), list):  # an MCP result
        return "\n".join(str(dig(block, "text") or "") for block in blocks)
    return json.dumps(raw_output, ensure_ascii=False)
