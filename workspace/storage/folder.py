import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO
from uuid import uuid4

from workspace.storage.interface import Opened, Readable, StoreDown, checked, chunks_of, missing


class Folder:
    is_remote = False

    def __init__(self, root: Path) -> None:
        self._root, self.place = root, str(root)

    def put(self, key: str, content: Readable) -> None:
        path = self._root / checked(key)
        with _explained():
            new_folders = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            with whole_or_nothing(path) as file:
                file.writelines(chunks_of(content))
            for folder in new_folders:
                _sync(folder.parent)

    def get(self, key: str) -> Opened:
        with _explained():
            try:
                file = (self._root / checked(key)).open("rb")
            except FileNotFoundError:
                raise missing(key, self.place) from None
            size, chunks = os.fstat(file.fileno()).st_size, _chunks(file)
            next(chunks)  # from here on, dropping them closes the file
            return Opened(size, chunks)

    def delete(self, key: str) -> None:
        path = self._root / checked(key)
        with _explained():
            drafts = path.parent.glob(f".unfinished-{path.name[:50]}-*")  # which a crash may have left
            for file in [path] if path.exists() else drafts:
                file.unlink(missing_ok=True)

    def keys(self, under: str = "") -> Iterator[str]:
        for folder, _, names in (self._root / under).walk():
            yield from (str((folder / name).relative_to(self._root)) for name in names if not name.startswith("."))

    def check(self) -> None:
        key = f"checks/{uuid4().hex}"
        self.put(key, io.BytesIO(b"Crewroom"))
        self.delete(key)


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[IO[bytes]]:
    """The file is private, and takes its name only once it is on disk."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".unfinished-{path.name[:50]}-", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    _sync(path.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield b""
        yield from chunks_of(file)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreDown(f"The server can't use its folder of files: {error.strerror or error}.") from error
