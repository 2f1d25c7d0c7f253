"""One run's exchange with an ACP tool: open or resume its conversation, prompt it, and see the turn out."""

import asyncio
from contextlib import suppress
from typing import Any

from acp.exceptions import RequestError

from crewroom.daemon.clipping import storable
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.executors.acp.failures import failure_of
from crewroom.daemon.executors.acp.options import apply_choices, choose_mode
from crewroom.daemon.executors.acp.peer import Peer
from crewroom.daemon.executors.acp.turn import Turn
from crewroom.daemon.executors.acp.wire import Capabilities, SessionState, TurnEnd
from crewroom.daemon.processes import ProcessTree
from crewroom.protocol import Notice, Session

LOAD_SECONDS = 180
CANCEL_SECONDS = 0.4
EXIT_SECONDS = 2
AFTER_A_REFUSAL = (
    "A person refused this call, so it didn't run: {calls}. Don't try it again, in this or another way. "
    "Go on without it if you can, and end with your answer, saying what is left undone."
)
EARLY_ENDS = {
    "refusal": "The model declined to answer. Reword the request, or give the agent another model.",
    "max_tokens": "The model's reply reached its length limit. Reply to let it go on, or ask for less.",
    "max_turn_requests": "The tool reached its limit of steps for one turn. Reply to let it go on, or ask for less.",
    "cancelled": "The tool broke off its turn. See its last step, then retry.",
}


class CannotResume(Exception):
    pass


class Conversation:
    def __init__(
        self, turn: Turn, tree: ProcessTree, session_meta: dict[str, Any], servers: list[dict[str, Any]]
    ) -> None:
        self.turn, self.run, self.profile, self.session_meta = turn, turn.run, turn.profile, session_meta
        self.peer = Peer(tree, turn.profile.label, turn.run.masker, turn.handle, turn.handle_log_line)
        self.session, self.servers = SessionState(), servers
        self.prompting: asyncio.Task[TurnEnd] | None = None

    def notice(self, text: str) -> None:
        self.run.transcript.record(Notice(text=text))

    async def open(self, resumed_id: str) -> None:
        capabilities = await self.peer.initialize()
        params = {"cwd": str(self.run.folder), "mcpServers": self.mcp_servers(capabilities), "_meta": self.session_meta}
        if not resumed_id:
            self.session = await self.peer.request("session/new", params, SessionState)
        elif not capabilities.load_session:
            raise CannotResume
        else:
            try:
                async with asyncio.timeout(LOAD_SECONDS):
                    loaded = await self.peer.request("session/load", {**params, "sessionId": resumed_id}, SessionState)
            except TimeoutError:
                raise CannotResume from None
            if not self.turn.saw_history:  # some tools load a damaged conversation as an empty one
                raise CannotResume
            self.session = loaded.model_copy(update={"session_id": resumed_id})
        await choose_mode(self.peer, self.session, self.profile, asks=self.turn.place.asks)
        await apply_choices(self.peer, self.session, self.run.assignment, self.notice)
        self.run.transcript.record(Session(id=storable(self.session.session_id)[:200], resumed=bool(resumed_id)))

    def mcp_servers(self, capabilities: Capabilities) -> list[dict[str, Any]]:
        if capabilities.mcp_capabilities.http:
            return self.servers
        names = ", ".join(server["name"] for server in self.servers)
        self.notice(f"{self.profile.label} can't use MCP over HTTP, so it goes without these servers: {names}.")
        return []

    async def converse(self, prompt: str) -> str:
        self.turn.begun = True
        refused = self.turn.permissions.refused
        end = await self.send(prompt)
        # Each round takes another refusal by a person, so this can't spin.
        while end.stop_reason == "cancelled" and refused:
            prompt, refused[:] = AFTER_A_REFUSAL.format(calls="; ".join(refused)), []
            end = await self.send(prompt)
        if self.turn.ended_by_provider:
            raise failure_of(self.profile, self.turn.answer())
        if end.stop_reason in EARLY_ENDS:
            raise RunFailed(EARLY_ENDS[end.stop_reason])
        return self.turn.answer()

    async def send(self, prompt: str) -> TurnEnd:
        self.prompting = asyncio.create_task(self.prompt(prompt))
        return await asyncio.shield(self.prompting)  # a stopped turn still reports what it used

    async def prompt(self, text: str) -> TurnEnd:
        if text.lstrip().startswith("/"):  # tools would take it for a command of their own, such as /logout
            text = f"Message:\n{text}"
        params = {"sessionId": self.session.session_id, "prompt": [{"type": "text", "text": text}]}
        end = await self.peer.request("session/prompt", params, TurnEnd)
        self.turn.count_tokens(end.usage)
        return end

    async def close(self) -> None:
        was_stopped = bool(self.prompting and not self.prompting.done())
        if self.prompting:
            with suppress(TimeoutError, RequestError, RunFailed):
                async with asyncio.timeout(CANCEL_SECONDS):
                    if was_stopped:
                        await self.peer.notify("session/cancel", {"sessionId": self.session.session_id})
                    await self.prompting
            self.prompting.cancel()
        await self.peer.close(EXIT_SECONDS if self.prompting and not was_stopped else 0)
        self.turn.close()
