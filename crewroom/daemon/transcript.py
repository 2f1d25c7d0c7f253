"""The one way from a run into the spool: masked, clipped, and gathered into a few events a second."""

import asyncio
from collections import defaultdict
from typing import Literal, Protocol

from crewroom.daemon.clipping import storable
from crewroom.daemon.scrubbing import scrub
from crewroom.masking import MaskedStream, Masker
from crewroom.protocol import Event, Finished, Lease, Notice, Piece, Plan, Text, ToolCall

type TextKind = Literal["message", "thought", "stdout", "stderr"]

GATHER_SECONDS = 0.05
TEXT_EVENT_CHARACTERS = 64 * 1024
TRANSCRIPT_CHARACTERS = 16 * 1024 * 1024
FULL = "The transcript is full. The run goes on, but its further output is left out."


class Spool(Protocol):
    def append(self, lease: Lease, event: Event) -> int:
        """Returns the event's size."""


class Transcript:
    def __init__(self, spool: Spool, lease: Lease, masker: Masker) -> None:
        self.spool, self.lease, self.masker = spool, lease, masker
        self.streams: defaultdict[TextKind, MaskedStream] = defaultdict(lambda: MaskedStream(masker))
        self.gathered: list[Event] = []
        self.timer: asyncio.TimerHandle | None = None
        self.room = TRANSCRIPT_CHARACTERS

    def write(self, kind: TextKind, piece: str, *, final: bool = False) -> None:
        if self.room <= 0:
            return
        text = self.streams[kind].feed(storable(piece), final=final)
        for start in range(0, len(text), TEXT_EVENT_CHARACTERS):
            part = text[start : start + TEXT_EVENT_CHARACTERS]
            match self.gathered:
                case [*_, Text() as last] if last.kind == kind and len(last.text) < TEXT_EVENT_CHARACTERS:
                    last.text += part
                case _:
                    self.gather(Text(kind=kind, text=part))

    def update(self, call: ToolCall) -> None:
        """A newer state of a call replaces one that is still gathered."""
        for index, earlier in enumerate(self.gathered):
            if isinstance(earlier, ToolCall) and earlier.id == call.id:
                self.gathered[index] = call
                return
        self.gather(call)

    def end_text(self) -> None:
        """Lets out what was held back as the possible start of a secret."""
        for kind in list(self.streams):
            self.write(kind, "", final=True)

    def record(self, event: Event) -> None:
        """Spools the event at once, after all that came before it."""
        if isinstance(event, Finished) and event.outcome == "succeeded":
            self.end_text()  # a tool that was cut off may have been halfway through a secret
        self.gathered.append(event)
        self.flush()

    def gather(self, event: Event) -> None:
        self.gathered.append(event)
        if len(self.gathered) >= 16:
            self.flush()
        elif self.timer is None:
            self.timer = asyncio.get_running_loop().call_later(GATHER_SECONDS, self.flush)

    def flush(self) -> None:
        if self.timer:
            self.timer.cancel()
        gathered, self.gathered, self.timer = self.gathered, [], None
        for event in gathered:
            had_room = self.room > 0
            if had_room or not isinstance(event, Text | ToolCall | Plan | Notice):
                size = self.spool.append(self.lease, scrub(event, self.masker))
                self.room -= 0 if isinstance(event, Piece) else size
            if had_room and self.room <= 0:
                self.spool.append(self.lease, Notice(text=FULL))
