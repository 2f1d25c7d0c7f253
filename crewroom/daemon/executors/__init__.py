"""An executor drives one kind of tool through a run. It returns the answer, or raises RunFailed."""

import asyncio
from importlib import import_module
from types import ModuleType

from crewroom.daemon.executors import command
from crewroom.daemon.offers import Offer
from crewroom.daemon.programs import Program
from crewroom.daemon.run import Computer, Run


async def execute(run: Run, program: Program) -> str:
    executor = await acp_module("executor") if program.profile else command
    return await executor.execute(run, program)


async def probe(program: Program, computer: Computer) -> Offer:
    return await (await acp_module("probe")).probe(program, computer)


async def acp_module(name: str) -> ModuleType:
    """The ACP package takes a second to import, so that waits for first use and stays off the event loop."""
    return await asyncio.to_thread(import_module, f"crewroom.daemon.executors.acp.{name}")
