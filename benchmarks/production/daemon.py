"""A light stand-in for a daemon. It speaks `crewroom.protocol`, and makes up events where a tool would run."""

import asyncio
import time
from itertools import count

from websockets.asyncio.client import connect

from benchmarks.production.browser import Tally, every
from crewroom import protocol

TOOL = protocol.Tool(name="stream", label="Stream", kind="command")
EVENTS_A_CALL = 15
_marks = count()


class Daemon:
    """Has one run at a time, and one report in flight, as the real one has for each run."""

    def __init__(self, url: str, token: str, tally: Tally) -> None:
        self.url, self.token, self.tally = url, token, tally
        self.is_open, self.assigned = asyncio.Event(), asyncio.Queue[protocol.Lease]()
        self.lease: protocol.Lease | None = None
        self.spool: list[protocol.Event] = []
        self.acknowledged, self.is_reporting, self.is_claiming, self.wants_work = 0, False, False, False

    async def serve(self) -> None:
        address = self.url.replace("http", "ws") + protocol.SOCKET_PATH
        options = {"additional_headers": {"Authorization": f"Bearer {self.token}"}, "open_timeout": 120}
        async with connect(address, proxy=None, ping_interval=None, **options) as self.socket:
            await self.send(protocol.Hello(name="Laptop", max_runs=4, tools=[TOOL], leases=[]))
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(every(protocol.HEARTBEAT_SECONDS, self.beat))
                while True:
                    self.handle(protocol.server_messages.validate_json(await self.socket.recv()))
                    await self.speak()

    async def send(self, message: protocol.DaemonMessage) -> None:
        await self.socket.send(message.model_dump_json())

    async def beat(self) -> None:
        self.tally.counts["heartbeats"] += 1
        await self.send(protocol.Heartbeat(leases=[self.lease] if self.lease else []))

    def handle(self, message: protocol.ServerMessage) -> None:
        match message:
            case protocol.Welcome():
                self.is_open.set()
            case protocol.Wake():
                self.wants_work = True
            case protocol.Assign():
                self.is_claiming = False
                for assignment in message.assignments:
                    self.lease, self.acknowledged, self.spool = assignment.lease, 0, [protocol.Started()]
                    self.assigned.put_nowait(assignment.lease)
            case protocol.Ack():
                if isinstance(self.spool[message.seq - self.acknowledged - 1], protocol.Finished):
                    self.lease, self.wants_work = None, True
                del self.spool[: message.seq - self.acknowledged]
                self.acknowledged, self.is_reporting = message.seq, False
            case protocol.Dismissed():
                raise AssertionError(message.message)

    async def speak(self) -> None:
        if self.lease and self.spool and not self.is_reporting:
            self.is_reporting = True
            await self.send(protocol.Report(lease=self.lease, first_seq=self.acknowledged + 1, events=self.spool))
        if self.wants_work and not self.is_claiming:
            self.wants_work, self.is_claiming = False, True
            await self.send(protocol.Claim(free_slots=0 if self.lease else 1))

    async def add_event(self, number: int) -> None:
        """Mostly text, and now and then a call of a tool."""
        mark = f"mark{next(_marks)}x"
        self.tally.in_flight[mark] = time.monotonic()
        self.tally.counts["events"] += 1
        if number % EVENTS_A_CALL:
            text = f"The export reads every row before it writes one, see {mark}, so it should be streamed. "
            self.spool.append(protocol.Text(kind="message", text=text))
        else:
            output = "one line of the file\n" * 20
            call = protocol.ToolCall(id=mark, title=f"Read {mark}", action="read", status="completed", output=output)
            self.spool.append(call)
        await self.speak()

    async def finish(self) -> None:
        self.spool.append(protocol.Finished(outcome="succeeded", answer="The export is now streamed."))
        await self.speak()
        while self.lease:
            await asyncio.sleep(0.05)
