"""Commits whatever is in a worktree. No process of a run is alive meanwhile, but all that it left is suspect."""

import asyncio
import os
import stat
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from crewroom.daemon.git.commands import Git, GitFailed
from crewroom.masking import Masker, covered
from crewroom.protocol import MAX_BUNDLE_BYTES


@dataclass
class Committer:
    git: Git
    folder: Path
    masker: Masker
    remarks: list[str]  # for the transcript

    async def commit(self, message: str) -> None:
        await self.shelve_inner_repositories()
        if changed := await self.git.names("ls-files", "--modified", "--others", "--exclude-standard"):
            for name in dict.fromkeys(changed):
                await self._redact(name)
            try:
                await self.git("add", "--all", "--ignore-errors")
            except GitFailed as failure:
                self.remarks.append(f"Git couldn't take every file, so some stay only on this computer: {failure}.")
        if (self.git.folder / "MERGE_HEAD").exists() or not await self.git.succeeds("diff", "--cached", "--quiet"):
            await self.git("commit", "--quiet", "--no-verify", "--file=-", stdin=self.masker.mask(message).encode())

    async def shelve_inner_repositories(self) -> None:
        """Git would run itself in one, under that one's settings, and commit a mere link in place of its files."""
        staged = await self.git.names("ls-files", "--stage")
        inner = [entry.partition("\t")[2] for entry in staged if entry.startswith("160000")]
        while True:
            inner += [
                name for name in await self.git.names("ls-files", "--others", "--exclude-standard") if name[-1] == "/"
            ]
            found = [path for name in inner if (path := self._plain(name)) and os.path.lexists(path / ".git")]
            if not found:
                return
            for path in found:
                self.shelve(path / ".git")
                self.remarks.append(
                    f"{path.relative_to(self.folder)} was a repository of its own. Its .git is moved away."
                )
            inner = []

    def shelve(self, path: Path) -> None:
        shelf = self.git.folder.with_name("shelf")
        shelf.mkdir(exist_ok=True)
        path.parent.chmod(path.parent.stat().st_mode | stat.S_IRWXU)
        if path.is_dir() and not path.is_symlink():
            path.chmod(stat.S_IRWXU)
        path.rename(shelf / uuid4().hex)

    async def _redact(self, name: str) -> None:
        """Before git has it. A value that the repository already holds is no secret of this run's."""
        path = self._plain(name)
        if not (
            path and path.is_file() and (about := path.stat()).st_size <= MAX_BUNDLE_BYTES and os.access(path, os.R_OK)
        ):
            return
        if not await asyncio.to_thread(self._holds_a_secret, path):
            return
        text = path.read_bytes().decode(errors="surrogateescape")
        spans = await asyncio.to_thread(self.masker.spans, text)
        known = {found for found in {text[start:end] for start, end in spans} if await self._is_committed(found)}
        if spans := [(start, end) for start, end in spans if text[start:end] not in known]:
            path.unlink()
            path.write_bytes(covered(text, spans, 0, len(text)).encode(errors="surrogateescape"))
            path.chmod(stat.S_IMODE(about.st_mode))
            self.remarks.append(f"{name} held a secret of this run's, which is replaced with [secret].")

    def _holds_a_secret(self, path: Path) -> bool:
        """In pieces, since a binary file takes many times its size as text."""
        with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            return self.masker.occurs_in(iter(lambda: file.read(2**18), ""))

    async def _is_committed(self, text: str) -> bool:
        longest = max(text.splitlines(), key=len).encode(errors="surrogateescape")
        return await self.git.succeeds("grep", "--quiet", "--fixed-strings", "-f", "-", "HEAD", "--", stdin=longest)

    def _plain(self, name: str) -> Path | None:
        """Unless a link lies on the way."""
        path = self.folder / name
        return path if Path(os.path.realpath(path)) == path else None
