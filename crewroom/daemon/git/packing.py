"""A branch's new state, as events. They wait in the spool like any others, so an outage loses no commit."""

import re
import zlib
from base64 import b64encode
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

from crewroom.daemon.clipping import storable
from crewroom.daemon.git.commands import Git, GitFailed
from crewroom.protocol import MAX_BUNDLE_BYTES, MAX_PATCH_BYTES, PIECE_BYTES, Piece, Size

MOST_CONFLICTS = 20
_DIFF = ("diff", "--find-renames", "--no-ext-diff", "--no-textconv")


async def bundle_of(git: Git, *, without: list[str]) -> bytes | None:
    """None if it is too large."""
    with NamedTemporaryFile(dir=git.folder) as file:
        try:
            await git("bundle", "create", "--quiet", file.name, "HEAD", *(f"^{commit}" for commit in without))
        except GitFailed as failure:
            if "empty bundle" in str(failure):  # the default branch has it all
                return b""
            raise
        return _read(Path(file.name), MAX_BUNDLE_BYTES)


async def patch_of(git: Git, since: str) -> tuple[bytes, Size]:
    """Compressed; empty if it is too large."""
    told = await git(*_DIFF, "--shortstat", since, "HEAD", "--")
    numbers = {word: int(number) for number, word in re.findall(r"(\d+) (file|insertion|deletion)", told)}
    with NamedTemporaryFile(dir=git.folder) as file:
        await git(*_DIFF, "--binary", f"--output={file.name}", since, "HEAD", "--")
        patch = _read(Path(file.name), MAX_PATCH_BYTES)
    size = Size(files=numbers.get("file", 0), added=numbers.get("insertion", 0), removed=numbers.get("deletion", 0))
    return zlib.compress(patch) if patch else b"", size


async def conflicts_since(git: Git, base: str) -> list[str]:
    """The files in which the branch adds git's conflict markers."""
    names = await git(*_DIFF, "--name-only", "-z", "--diff-filter=d", "-G^<<<<<<< ", base, "HEAD", "--")
    marked = [name for name in names.split("\0")[:MOST_CONFLICTS] if name]
    grep = ("--literal-pathspecs", "grep", "--quiet", "^<<<<<<< ", "HEAD", "--")
    return [storable(name)[-300:] for name in marked if await git.succeeds(*grep, name)]


def pieces(of: Literal["bundle", "change", "total"], content: bytes) -> list[Piece]:
    parts = (content[start : start + PIECE_BYTES] for start in range(0, len(content) or 1, PIECE_BYTES))
    return [Piece(of=of, number=number, base64=b64encode(part).decode()) for number, part in enumerate(parts)]


def _read(path: Path, limit: int) -> bytes | None:
    return path.read_bytes() if path.stat().st_size <= limit else None
