"""One open socket to the server, from Hello until it fails."""

import asyncio
import logging
import time

from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection

from crewroom import protocol
from crewroom.daemon.errors import Dismissal, Mismatch
from crewroom.daemon.runner import Runner

log = logging.getLogger(__name__)

SILENT_BEATS = 3
REPLY_SECONDS = 12 * protocol.HEARTBEAT_SECONDS  # for a Claim or a Report, on a socket that is otherwise alive


class Connection:
    def __init__(self, socket: ClientConnection, runner: Runner, name: str, heartbeat_seconds: int) -> None:
        self.socket, self.runner, self.name = socket, runner, name
        self.spool, self.toolbox = runner.spool, runner.toolbox
        self.heartbeat_seconds = heartbeat_seconds
        self.welcomed = asyncio.Event()
        self.due = asyncio.Event()
        self.claim_wanted, self.tools_changed = True, False
        self.claimed_at: float | None = None
        self.reported_at: dict[protocol.Lease, float] = {}

    async def serve(self) -> None:
        """Ends only by raising: Dismissal or Mismatch if the server dismissed the daemon."""
        slots = self.runner.computer.slots
        self.spool.on_append, slots.on_release = self.due.set, self.want_work
        self.toolbox.on_change = self.announce_tools
        tools, leases = self.toolbox.tools(), self.spool.leases()
        hello = protocol.Hello(name=self.name, max_runs=slots.limit, tools=tools, leases=leases)
        receiving = asyncio.create_task(self.receive())
        tasks = [receiving, asyncio.create_task(self.speak(hello)), asyncio.create_task(self.beat())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            # A send can fail on a closed socket before the server's last words are read.
            await asyncio.wait([receiving], timeout=0.1)
            (receiving if receiving.done() else done.pop()).result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def want_work(self) -> None:
        self.claim_wanted = True
        self.due.set()

    def announce_tools(self) -> None:
        self.tools_changed = True
        self.due.set()

    async def send(self, message: protocol.DaemonMessage) -> None:
        await self.socket.send(message.model_dump_json())

    async def speak(self, hello: protocol.Hello) -> None:
        await self.send(hello)
        while True:
            await self.due.wait()
            self.due.clear()
            while self.welcomed.is_set() and (message := self.next_message()):
                await self.send(message)

    def next_message(self) -> protocol.DaemonMessage | None:
        if self.tools_changed:
            self.tools_changed = False
            return protocol.ToolsChanged(tools=self.toolbox.tools())
        # Reports go first, since a result or a question is what makes room on the server.
        for lease in self.spool.unacknowledged():
            if lease not in self.reported_at:
                self.reported_at[lease] = time.monotonic()
                return self.spool.next_report(lease)
        if self.claim_wanted and self.claimed_at is None and not self.runner.closing:
            self.claim_wanted, self.claimed_at = False, time.monotonic()
            return protocol.Claim(free_slots=self.runner.free_slots(), unreported=self.spool.unreported())
        return None

    async def beat(self) -> None:
        await self.welcomed.wait()
        while True:
            await asyncio.sleep(self.heartbeat_seconds)
            now = time.monotonic()
            if now - min([self.claimed_at or now, *self.reported_at.values()]) > REPLY_SECONDS:
                raise TimeoutError("the server left a message unanswered")
            await self.send(protocol.Heartbeat(leases=self.spool.leases()))

    async def receive(self) -> None:
        while True:
            silence = SILENT_BEATS * self.heartbeat_seconds
            try:
                async with asyncio.timeout(silence):
                    frame = await self.socket.recv()
            except TimeoutError:
                raise TimeoutError(f"the server was silent for {silence} s") from None
            try:
                message = protocol.server_messages.validate_json(frame)
            except ValidationError:  # its text may hold secrets
                log.warning("The server sent a message that this daemon doesn't know. Update Crewroom here.")
            else:
                self.handle(message)
                self.due.set()

    def handle(self, message: protocol.ServerMessage) -> None:
        match message:
            case protocol.Pulse():
                self.runner.computer.hosts.hear_from_server(message.allowed_hosts)
            case protocol.Push():
                self.runner.pusher.start(message)
            case protocol.Welcome():
                self.runner.computer.hosts.hear_from_server(message.allowed_hosts)
                self.heartbeat_seconds = message.heartbeat_seconds
                self.welcomed.set()
                log.info("Connected to %s as %s.", self.runner.computer.server.url, self.name)
            case protocol.Wake():
                self.want_work()
            case protocol.Assign():
                self.claimed_at = None
                for assignment in message.assignments:
                    self.runner.start(assignment)
            case protocol.Ack():
                self.reported_at.pop(message.lease, None)
                self.spool.acknowledge(message.lease, message.seq)
            case protocol.Stop():
                if message.forget:
                    self.reported_at.pop(message.lease, None)
                self.runner.stop(message)
            case protocol.Decision():
                self.runner.decide(message)
            case protocol.InstallAdapter():
                self.toolbox.install_adapter(message.tool)
            case protocol.Dismissed():
                raise (Mismatch if message.is_mismatch else Dismissal)(message.message)
