"""Pushes a branch as the server has it, so that it needs no worktree and waits for no run."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from crewroom.daemon.clipping import storable
from crewroom.daemon.computer import Computer
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.git.commands import Git, GitFailed
from crewroom.daemon.git.mirror import Mirror
from crewroom.protocol import Push, Pushed

log = logging.getLogger(__name__)

BEHIND = "Someone has pushed other commits to this branch. Ask the agent to go on: its next run takes them in."
_REFUSALS = {
    "non-fast-forward": BEHIND,
    "fetch first": BEHIND,
    "branch is currently checked out": "This branch is checked out in the repository. Switch away, and push again.",
}


class Pusher:
    def __init__(self, computer: Computer) -> None:
        self._computer = computer
        self._under_way: dict[str, asyncio.Task[None]] = {}

    def start(self, order: Push) -> None:
        if order.id not in self._under_way:
            self._under_way[order.id] = asyncio.create_task(self._push_and_tell(order))
            self._under_way[order.id].add_done_callback(lambda _: self._under_way.pop(order.id))

    async def _push_and_tell(self, order: Push) -> None:
        problem = ""
        try:
            await self._push(order)
        except GitFailed as failure:
            problem = next(
                (plain for said, plain in _REFUSALS.items() if said in str(failure)), f"Git said: {failure}."
            )
        except (RunFailed, OSError) as failure:
            problem = str(failure)
        log.info("Pushing %s: %s", order.checkout.branch, problem or "done.")
        with suppress(RunFailed):
            await self._computer.server.tell("/pushes", Pushed(id=order.id, problem=storable(problem)))

    async def _push(self, order: Push) -> None:
        mirror = Mirror(self._computer, order.checkout)
        await mirror.fetch()
        with TemporaryDirectory(dir=self._computer.state.mirrors) as folder:
            git = Git(Path(folder))
            git.lay_out(borrowing_from=mirror.git)
            await mirror.restore(git, order.checkout.saved)
            await mirror.push(git, order.commit)
