"""Keeps files out of a run's folder while a tool that would execute them is in it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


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
        put_back(folder, shelf)


def put_back(folder: Path, shelf: Path) -> None:
    for place in list(shelf.glob("*")) if folder.is_dir() else ():
        if (place / "kept").exists(follow_symlinks=False) and not (folder / place.name).exists(follow_symlinks=False):
            (place / "kept").rename(folder / place.name)
        elif (place / "kept").exists(follow_symlinks=False):
            place.rename(shelf.with_name(f"{shelf.name}-{uuid4().hex}"))  # or it would return once the newer is deleted
