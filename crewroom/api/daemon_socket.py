"""The server's end of a daemon's socket. `crewroom.protocol` describes the conversation."""

from contextlib import suppress
from typing import Any

from django.utils import timezone
from pydantic import BaseModel, ValidationError

from agents.models import Daemon
from crewroom import protocol
from crewroom.actions import connections
from crewroom.actions.bearers import bearer_in
from crewroom.actions.events import daemon_group
from crewroom.actions.reports import record_report
from crewroom.health import draining
from crewroom.mismatch import advice_for
from crewroom.observing.context import note_who
from crewroom.outage import OUTAGE
from crewroom.sockets import Socket, header, in_thread, is_addressed_to_us
from workspace.errors import Invalid, Problem
from workspace.text import without_nul


class AnyHello(BaseModel):
    """The part of Hello that every version of the protocol keeps."""

    protocol: protocol.Count


class Mismatch(Problem):
    pass


class DaemonSocket(Socket):
    daemon: Daemon | None = None
    dismissed = False

    async def connect(self) -> None:
        self.opened_at = timezone.now()
        await (self.accept() if is_addressed_to_us(self.scope) else self.close())

    async def disconnect(self, code: int) -> None:
        if self.daemon:
            with suppress(*OUTAGE):  # it then shows as offline once it has been silent
                await in_thread(connections.disconnect_daemon)(self.daemon, is_sent_away=draining.is_set())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.dismissed:
            return
        try:
            replies = await in_thread(self._answer)(text_data or "")
        except Problem as problem:
            await self._dismiss(problem)
            return
        except (connections.Overtaken, *OUTAGE):
            await self._hang_up()
            return
        if self.daemon and isinstance(replies[0] if replies else None, protocol.Welcome | protocol.Pulse):
            await self.join(daemon_group(self.daemon.pk))
        for message in replies:
            await self.send(message.model_dump_json())

    async def relay(self, event: dict[str, Any]) -> None:
        if not self.dismissed:
            await self.send(event["text"])

    async def recheck(self, event: dict[str, Any]) -> None:
        try:
            if self.daemon and not self.dismissed:
                await in_thread(connections.check_connection)(self.daemon)
        except Problem as problem:
            await self._dismiss(problem)
        except OUTAGE:
            await self._hang_up()

    def _answer(self, text: str) -> list[protocol.ServerMessage]:
        message = self._read(text)
        if isinstance(message, protocol.Hello):
            token = bearer_in(header(self.scope, "authorization"))
            self.daemon, replies = connections.connect_daemon(token, message, self.opened_at)
            note_who(self.daemon.workspace_id, self.daemon.owner_id)
            return replies
        if self.daemon is None:
            raise Invalid("A daemon must begin with Hello.")
        match message:
            case protocol.Heartbeat():
                return connections.take_heartbeat(self.daemon, message)
            case protocol.Claim():
                return connections.take_claim(self.daemon, message)
            case protocol.Report():
                return [record_report(message, workspace_id=self.daemon.workspace_id, daemon_id=self.daemon.pk)]
            case protocol.ToolsChanged():
                connections.check_connection(self.daemon)
                connections.offer_tools(self.daemon, message.tools)
                return []

    def _read(self, text: str) -> protocol.DaemonMessage:
        try:
            if self.daemon is None and (version := AnyHello.model_validate_json(text).protocol) != protocol.VERSION:
                connections.note_other_version(bearer_in(header(self.scope, "authorization")), version)
                raise Mismatch(advice_for(version))
            return protocol.daemon_messages.validate_json(without_nul(text))  # or it would be sent again for ever
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise Invalid(f"The server couldn't read a message from this daemon ({where}: {fault['msg']}).") from None

    async def _dismiss(self, problem: Problem) -> None:
        self.dismissed = True
        await self.send(
            protocol.Dismissed(message=problem.message, is_mismatch=isinstance(problem, Mismatch)).model_dump_json()
        )
        await self.close()

    async def _hang_up(self) -> None:
        """With no word, so a daemon that is still there dials again."""
        self.dismissed = True
        await self.close()
