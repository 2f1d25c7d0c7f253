"""Runs git so that nothing in a repository, or written by an agent, can have it run another program."""

import asyncio
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from crewroom.daemon.clipping import clip
from crewroom.daemon.disk import write_private
from crewroom.daemon.errors import RunFailed

LOCAL_SECONDS, NETWORK_SECONDS = 300, 1800
_CONFIG = """[core]
repositoryformatversion = 0
bare = {bare}
hooksPath = /dev/null
fsmonitor = false
[gc]
auto = 0
[maintenance]
auto = false
"""
# This file outranks a repository's own, with which a change could be hidden from its reviewer as binary.
_ATTRIBUTES = "* !diff !filter\n"


class GitFailed(RunFailed):
    pass


@dataclass
class Git:
    folder: Path  # git's own
    worktree: Path | None = None
    variables: Mapping[str, str] = field(default_factory=dict)

    def lay_out(self, borrowing_from: "Git | None" = None, branch: str = "none") -> None:
        """Makes the repository, or puts its settings back. No other git is at work in it, so any lock is stale."""
        for name in ("objects/info", "refs/heads"):
            (self.folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        for lock in [*self.folder.glob("*.lock"), *self.folder.glob("refs/**/*.lock")]:
            lock.unlink()
        write_private(self.folder / "config", _CONFIG.format(bare=self.worktree is None))
        write_private(self.folder / "info" / "attributes", _ATTRIBUTES)
        if borrowing_from:
            write_private(self.folder / "objects/info/alternates", f"{borrowing_from.folder / 'objects'}\n")
        if not (self.folder / "HEAD").exists():
            write_private(self.folder / "HEAD", f"ref: refs/heads/{branch}\n")

    async def __call__(self, *arguments: str | Path, stdin: bytes = b"") -> str:
        """With none of the owner's settings: those may name filters, signing programs and hooks."""
        own = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
        return await self._run(arguments, own, stdin, LOCAL_SECONDS)

    async def succeeds(self, *arguments: str | Path, stdin: bytes = b"") -> bool:
        try:
            await self(*arguments, stdin=stdin)
        except GitFailed:
            return False
        return True

    async def names(self, *arguments: str) -> list[str]:
        return (await self(*arguments, "-z")).split("\0")[:-1]

    async def commit_of(self, name: str) -> str | None:
        with suppress(GitFailed):
            return (await self("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")).strip()
        return None

    async def as_owner(self, *arguments: str, is_local: bool) -> str:
        """To fetch or push, with the owner's credentials and no terminal."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CREWROOM_", "GIT_DIR"))}
        own = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "file" if is_local else "https:http:ssh:git"}
        return await self._run(arguments, inherited | own, b"", NETWORK_SECONDS)

    async def _run(
        self, arguments: tuple[str | Path, ...], environment: dict[str, str], stdin: bytes, seconds: int
    ) -> str:
        places = [f"--git-dir={self.folder}", *([f"--work-tree={self.worktree}"] if self.worktree else [])]
        piped = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", *places, *arguments),
                env={**environment, **self.variables, "LC_ALL": "C"},
                cwd=self.worktree or self.folder,
                stdin=piped,
                stdout=piped,
                stderr=piped,
                start_new_session=True,
            )
        except FileNotFoundError as error:
            problem = "this computer has no git" if error.filename == "git" else f"{error.filename} is missing"
            raise GitFailed(problem) from None
        try:
            output, errors = await asyncio.wait_for(process.communicate(stdin), seconds)
        except TimeoutError:
            raise GitFailed(f"git {arguments[0]} took more than {seconds // 60} minutes") from None
        finally:
            if process.returncode is None:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        if process.returncode:
            said = [line for line in errors.decode(errors="replace").splitlines() if not line.startswith("hint:")]
            raise GitFailed(" ".join(clip(" ".join(said), 1200).split()).rstrip("."))
        return os.fsdecode(output)
