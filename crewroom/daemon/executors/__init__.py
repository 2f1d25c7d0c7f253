"""An executor drives one kind of tool through a run. It returns the answer, or raises RunFailed."""

import asyncio
from importlib import import_module
from types import ModuleType

from crewroom.daemon.computer import Computer
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.executors import command
from crewroom.daemon.offers import Offer
from crewroom.daemon.programs import Program
from crewroom.daemon.run import Run


async def execute(run: Run, program: Program) -> str:
    if program.profile:
        return await (await module("executors.acp.executor")).execute(run, program)
    argv, environment = [*program.argv, *run.assignment.args], run.environment()
    if program.name not in run.computer.limits.rules.confine:
        tree = await run.cleanup.enter_async_context(run.computer.launcher.launch(argv, environment, run.folder))
    elif problem := run.computer.sandbox.problem:
        raise RunFailed(f"{program.name} is to be confined, but this computer has no sandbox. {problem}")
    else:
        launching = await module("launching")
        gateway = launching.open_gateway(run, run.cleanup, is_sandboxed=True)
        tree = await launching.launch(run, gateway, argv, environment, run.cleanup, folder=run.folder)
    return await command.converse(run, program, tree)


async def probe(program: Program, computer: Computer) -> Offer:
    return await (await module("executors.acp.probe")).probe(program, computer)


async def module(name: str) -> ModuleType:
    """ACP and the price list take a second to import, so they wait for first use and stay off the event loop."""
    return await asyncio.to_thread(import_module, f"crewroom.daemon.{name}")
