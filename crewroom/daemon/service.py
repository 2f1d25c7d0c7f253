"""The daemon's life: pair, recover, serve, and stop cleanly."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from crewroom.daemon.computer import Computer
from crewroom.daemon.dialer import Dialer
from crewroom.daemon.git.tidying import keep_tidy
from crewroom.daemon.limits import Limits
from crewroom.daemon.programs import Program
from crewroom.daemon.runner import Runner
from crewroom.daemon.sandbox.support import Mode
from crewroom.daemon.spool import Spool
from crewroom.daemon.state import Credentials, StateFolder
from crewroom.daemon.toolbox import Toolbox

log = logging.getLogger(__name__)

DELIVERY_SECONDS = 0.8


async def serve(
    *,
    state: StateFolder,
    credentials: Credentials,
    name: str,
    limits: Limits,
    programs: Sequence[Program],
    detect: bool,
    sandbox: Mode,
    exit_with_parent: bool,
) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(number, stop.set)
    if exit_with_parent:
        threading.Thread(
            target=at_end_of_stdin, args=[lambda: loop.call_soon_threadsafe(stop.set)], daemon=True
        ).start()

    with closing(Spool(state.spool_file)) as spool:
        computer = Computer(credentials, state, limits, spool, sandbox)
        toolbox = Toolbox(computer, programs, detect=detect)
        runner = Runner(computer, toolbox)
        await runner.recover()
        dialer = Dialer(credentials, runner, name)
        jobs = (
            dialer.stay_connected(),
            computer.launcher.keep_a_spare(),
            toolbox.keep_current(),
            keep_tidy(computer),
            stop.wait(),
        )
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            log.info("Stopping.")
        finally:
            await asyncio.gather(runner.close(), toolbox.close())
            if stop.is_set():
                await dialer.deliver_results(DELIVERY_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


def at_end_of_stdin(act: Callable[[], object]) -> None:
    with suppress(OSError):
        while os.read(sys.stdin.fileno(), 4096):
            pass
    with suppress(RuntimeError):  # the loop has already closed
        act()
