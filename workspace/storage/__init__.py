"""Where files are kept: the data folder, or the S3 bucket that CREWROOM_S3_URL names.

A file is whole in the store before a row names it, in a column called `stored_as`, which is how a backup finds it.
It never changes, and its key is never used again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.conf import settings

from workspace.storage.folder import Folder
from workspace.storage.interface import Opened, Store


def store() -> Store:
    if not settings.S3_URL:
        return Folder(settings.DATA_DIR / "files")
    return _bucket(settings.S3_URL, settings.S3_ACCESS_KEY, settings.S3_SECRET_KEY, settings.S3_REGION)


@cache
def _bucket(*settings: str) -> Store:
    return import_module("workspace.storage.bucket").Bucket(*settings)


def new_key(kind: str) -> str:
    name = uuid4().hex
    return f"{kind}/{name[:2]}/{name}"


@contextmanager
def scratch() -> Iterator[Path]:
    """A path for a working copy. It is in the data folder, since /tmp is often memory."""
    (settings.DATA_DIR / "scratch").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=settings.DATA_DIR / "scratch", ignore_cleanup_errors=True) as folder:
        yield Path(folder) / "file"


@contextmanager
def copy_of(opened: Opened) -> Iterator[Path]:
    """For a reader that must seek."""
    with scratch() as path:
        with path.open("wb") as file:
            file.writelines(opened.chunks)
        yield path
