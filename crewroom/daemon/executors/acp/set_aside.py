"""Keeps files out of a run's folder while a tool that would execute them is in it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def set_aside(names: Sequence[str], folder: Path, shelf: Path) -> Iterator[None]:
    """What a crash leaves on the shelf comes back after the next run. A newer file of the same name wins."""
    for name in names:
        if (folder / name).exists(follow_symlinks=False):
            shutil.rmtree(shelf / name, ignore_errors=True)
            (shelf / name).mkdir(parents=True)
            (folder / name).rename(shelf / name / "kept")
    try:
        yield
    finally:
        for name in names:
            kept = shelf / name / "kept"
            if kept.exists(follow_symlinks=False) and not (folder / name).exists(follow_symlinks=False):
                kept.rename(folder / name)
