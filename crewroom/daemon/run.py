"""One run, as its executor sees it: a folder, a transcript, a clock, and a person to ask."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from itertools import count

from crewroom.daemon.clock import Clock
from crewroom.daemon.environment import PROXIES, inherited, minimal_environment, passwords_in
from crewroom.daemon.limits import Limits
from crewroom.daemon.masking import Masker
from crewroom.daemon.processes import Launcher, ProcessTree
from crewroom.daemon.slots import Slots
from crewroom.daemon.spool import Spool
from crewroom.daemon.state import StateFolder
from crewroom.daemon.transcript import Transcript
from crewroom.protocol import Assignment, Finished, Notice, PermissionAnswered, PermissionAsked, Started, ToolCall


@dataclass(frozen=True)
class Computer:
    """What all the runs of one daemon share."""

    server_url: str
    state: StateFolder
    limits: Limits
    spool: Spool
    launcher: Launcher
    slots: Slots
    refresh_locks: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))  # by tool


def secrets_of(assignment: Assignment) -> list[str]:
    values = [assignment.token, *assignment.env.values()]
    for server in assignment.mcp_servers:
        headers = server.headers.values()
        values += [*server.env.values(), *headers, *(header.partition(" ")[2] for header in headers)]
    urls = [*values, *inherited(PROXIES).values(), *(server.url for server in assignment.mcp_servers)]
    return values + passwords_in(urls)


class Run:
    def __init__(self, assignment: Assignment, computer: Computer) -> None:
        self.assignment, self.computer, self.lease = assignment, computer, assignment.lease
        self.folder = computer.state.work / assignment.conversation
        self.passed_on = inherited(computer.limits.passed_to(assignment.tool))
        self.masker = Masker([*secrets_of(assignment), *self.passed_on.values()])
        self.transcript = Transcript(computer.spool, self.lease, self.masker)
        self.clock = Clock(assignment.max_seconds, assignment.stall_seconds, self.fail)
        self.cleanup = AsyncExitStack()  # closed by the runner, where no stop can interrupt it
        self.result: asyncio.Future[Finished] = asyncio.get_running_loop().create_future()
        self.questions: dict[str, asyncio.Future[bool]] = {}
        self.question_numbers = count(1)
        self.has_started = False

    def finish(self, result: Finished) -> None:
        """The first result stands, whether it is the tool's, a limit's or a person's."""
        if not self.result.done():
            self.result.set_result(result)

    def fail(self, reason: str) -> None:
        self.finish(Finished(outcome="failed", reason=reason))

    def environment(self) -> dict[str, str]:
        own = {"CREWROOM_URL": self.computer.server_url, "CREWROOM_TOKEN": self.assignment.token}
        return minimal_environment() | self.passed_on | self.assignment.env | own

    async def launch(self, argv: Sequence[str], environment: Mapping[str, str], owner: AsyncExitStack) -> ProcessTree:
        tree = await owner.enter_async_context(self.computer.launcher.launch(argv, environment, self.folder))
        if not self.has_started:
            self.has_started = True
            self.transcript.record(Started())
        return tree

    @property
    def waits_for_a_person(self) -> bool:
        return any(not decision.done() for decision in self.questions.values())

    async def ask(self, call: ToolCall) -> bool:
        """Waits for a person to allow or refuse the call. Meanwhile the run has no slot and its clock stands."""
        slots, question = self.computer.slots, str(next(self.question_numbers))
        decision = self.questions[question] = asyncio.get_running_loop().create_future()
        self.transcript.record(PermissionAsked(id=question, call=call))
        self.clock.pause()
        slots.release(self.lease)
        allowed = None
        try:
            await decision
            if not self.waits_for_a_person:
                if not slots.is_open_to(self.lease):
                    self.transcript.record(Notice(text="Waiting for a free slot on this computer."))
                await slots.take(self.lease)
            allowed = decision.result()
            return allowed
        finally:
            del self.questions[question]
            self.transcript.record(PermissionAnswered(id=question, allowed=allowed))
            if not self.questions and not self.result.done():
                slots.holders.add(self.lease)  # a tool that withdrew its question is at work again, slot or not
                self.clock.run()

    def decide(self, question: str, allowed: bool) -> None:
        if (decision := self.questions.get(question)) and not decision.done():
            decision.set_result(allowed)
