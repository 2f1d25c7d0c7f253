"""The tools that this computer offers, kept current in the background."""

import asyncio
import logging
import shutil
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from crewroom.daemon.adapters import install_adapter
from crewroom.daemon.clipping import storable
from crewroom.daemon.computer import Computer
from crewroom.daemon.confinement import confinement_of
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.executors import probe
from crewroom.daemon.offers import Offer, Offers
from crewroom.daemon.programs import Program, known_programs
from crewroom.protocol import Tool

log = logging.getLogger(__name__)

LOOK_AGAIN_SECONDS = 30


class Toolbox:
    def __init__(self, computer: Computer, named: Sequence[Program], *, detect: bool) -> None:
        self.computer, self.offers = computer, Offers(computer.state.probes)
        self.on_change: Callable[[], None] = lambda: None
        self.named = {program.name: program for program in named}
        self.candidates = {program.name: program for program in (known_programs() if detect else [])} | self.named
        self.ready: dict[str, Program] = {}
        self.listed: dict[str, Tool] = {}
        self.installing: set[str] = set()
        self.install_problems: dict[str, str] = {}
        self.jobs: dict[str, asyncio.Task[None]] = {}
        self.one_probe_at_a_time = asyncio.Lock()
        self.look()
        if not self.listed:
            log.warning("Found no coding tool here. Install one, or name a program with --command or --acp.")

    def tools(self) -> list[Tool]:
        return list(self.listed.values())

    def program(self, name: str) -> Program:
        if name not in self.ready:
            detail = self.listed[name].detail if name in self.listed else "Choose another runtime for the agent."
            raise RunFailed(f"This computer can't run {name}. {detail}")
        return self.ready[name]

    def look(self) -> None:
        found = (program.located(self.computer.state.adapters) for program in self.candidates.values())
        self.ready = {program.name: program for program in found if program}
        listed = {tool.name: tool for tool in map(self.describe, self.candidates.values()) if tool}
        for tool in listed.values():
            earlier = self.listed.get(tool.name)
            if not earlier or (earlier.state, earlier.detail) != (tool.state, tool.detail):
                log.info("%s: %s", tool.label, tool.detail or tool.state.replace("_", " "))
            if tool.kind == "acp" and not tool.is_sandboxed and (not earlier or earlier.is_sandboxed):
                log.warning("%s: %s", tool.label, tool.confinement)
        if listed != self.listed:
            self.listed = listed
            self.on_change()

    def describe(self, program: Program) -> Tool | None:
        name, profile = program.name, program.profile
        tool = Tool(name=name, label=profile.label if profile else name, kind="acp" if profile else "command")
        if name in self.ready:
            offer = self.offers.get(self.ready[name]) if profile else Offer()
            tool.models, tool.efforts, tool.tiers, tool.detail = offer.models, offer.efforts, offer.tiers, offer.problem
        elif name in self.named:
            tool.state = "broken"
            tool.detail = f"Found no executable {program.argv[0]}. Install it, or correct the daemon's command line."
        elif name in self.installing:
            tool.state = "installing"
        elif profile and profile.adapter and shutil.which(name):
            tool.state = "needs_adapter"
            needed = f"Crewroom talks to {profile.label} through the adapter {profile.adapter}, which isn't installed."
            tool.detail = self.install_problems.get(name, needed)
        else:
            return None
        tool.detail = storable(tool.detail)
        tool.is_sandboxed, tool.confinement = confinement_of(program, self.computer)
        return tool

    async def keep_current(self) -> None:
        while True:
            for program in self.ready.values():
                if program.profile and self.offers.get(program).is_stale() and program.name not in self.jobs:
                    self.begin(program.name, self.probe(program))
            await asyncio.sleep(LOOK_AGAIN_SECONDS)
            self.look()

    def install_adapter(self, name: str) -> None:
        if name in self.listed and self.listed[name].state == "needs_adapter" and name not in self.jobs:
            self.installing.add(name)
            self.look()
            self.begin(name, self.install(self.candidates[name]))

    def begin(self, name: str, job: Coroutine[Any, Any, None]) -> None:
        self.jobs[name] = asyncio.create_task(job)
        self.jobs[name].add_done_callback(lambda _: self.jobs.pop(name))

    async def install(self, program: Program) -> None:
        assert program.profile
        try:
            launcher, folder = self.computer.launcher, self.computer.state.adapters
            await install_adapter(launcher, folder, program.name, program.profile.adapter)
        except (RunFailed, OSError) as error:
            self.install_problems[program.name] = str(error)
        self.installing.discard(program.name)
        self.look()
        if program.name in self.ready:
            await self.probe(self.ready[program.name])

    async def probe(self, program: Program) -> None:
        async with self.one_probe_at_a_time:
            try:
                offer = await probe(program, self.computer)
            except (RunFailed, OSError) as error:
                offer = self.offers.get(program).model_copy(update={"problem": str(error), "asked_at": time.time()})
        with suppress(OSError):
            self.offers.put(program, offer)
        self.look()

    async def close(self) -> None:
        for job in self.jobs.values():
            job.cancel()
        await asyncio.gather(*self.jobs.values(), return_exceptions=True)
