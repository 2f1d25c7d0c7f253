"""Text that a person gives a command: as an argument, on standard input, or in their editor."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any

import typer

from crewroom.cli.terminal import tell
from workspace.errors import Problem

MOST_READ = 2**20  # more than the server takes of any text

InEditor = Annotated[bool, typer.Option("--editor", "-e", help="Write it in $VISUAL or $EDITOR.")]
GivenInput = Annotated[
    str | None,
    typer.Option("--input", "-i", metavar="TEXT_OR_JSON", help="A form takes a JSON object. - reads standard input."),
]


def or_stdin(given: str) -> str:
    if given != "-":
        return given
    if len(content := sys.stdin.buffer.read(MOST_READ + 1)) > MOST_READ:
        raise Problem("Standard input holds more than 1 MiB, which is too long for a text.")
    return _decoded(content, "Standard input")


def input_in(given: str | None) -> Any:
    """Only an object or a list is taken for JSON, so that an order number stays text."""
    text = or_stdin(given or "")
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            json.dumps(value := json.loads(text), allow_nan=False)
            return value
    return text or None


@contextmanager
def written(given: str, *, in_editor: bool) -> Iterator[str]:
    """What was written in an editor stays in its file unless the block succeeds, so that no failure loses it."""
    text = or_stdin(given)
    if not in_editor:
        yield text
        return
    with NamedTemporaryFile("w", encoding="utf-8", prefix="crewroom-", suffix=".md", delete=False) as file:
        file.write(text)
    draft = Path(file.name)
    before = draft.read_bytes()
    try:
        _edit(draft)
        yield _decoded(draft.read_bytes(), "What you wrote")
    except BaseException:
        if draft.exists() and draft.read_bytes().strip() not in (b"", before.strip()):
            tell(f"What you wrote is kept in {draft}")
        else:
            draft.unlink(missing_ok=True)
        raise
    draft.unlink()


def _edit(draft: Path) -> None:
    """As git does it: the variable is a shell's command, and Ctrl-C is the editor's while it is open."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        done = subprocess.run(["/bin/sh", "-c", f'{editor} "$@"', editor, draft])
    finally:
        signal.signal(signal.SIGINT, before)
    if done.returncode:
        raise Problem(f"The editor, {editor}, ended with status {done.returncode}, so nothing was sent. See $EDITOR.")


def _decoded(content: bytes, source: str) -> str:
    try:
        return content.decode("utf-8-sig").rstrip()
    except UnicodeDecodeError:
        raise Problem(f"{source} isn't UTF-8 text.") from None
