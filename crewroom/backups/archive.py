"""A backup's file: a plain tar, and after it the SHA-256 of all that. It knows no model, and imports no Django.

crewroom-backup.json    a Manifest
tables/NAME/N.json.gz   some rows, as lists of the values that SQLite would hold; bytes are ["base64"]
files/KEY               a stored file
"""

import gzip
import hashlib
import json
import os
import re
import tarfile
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import IO, Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, ValidationError

from workspace.errors import Conflict, Invalid, Problem, TooLarge

FORMAT = 1
MANIFEST = "crewroom-backup.json"
MAX_MANIFEST = 4 * 2**20
PIECE = 2**20  # of rows, roughly
MAX_PIECE = 256 * 2**20  # unpacked, and so of one row
_BLOCK = tarfile.BLOCKSIZE
_SEAL = b"\nCrewroom backup, SHA-256 %s\n"
_SEAL_BYTES = len(_SEAL % bytes(64))
_MEMBER = re.compile(r"tables/(\w+)/\d+\.json\.gz|files/([a-z0-9][a-z0-9.-]{0,99}(?:/[a-z0-9][a-z0-9.-]{0,99}){1,3})")

type Row = Sequence[Any]
type FolderFile = Literal["address", "daemon/machine_key", "daemon/limits.toml"]


class Manifest(BaseModel):
    format: int = FORMAT
    release: str = Field(pattern=r"^[\w.+!-]{1,50}$")
    made_at: datetime
    installation: UUID | None = None
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]  # by table
    last_ids: dict[str, Annotated[int, Field(ge=0, lt=2**63)]]
    secret_key: str
    encryption_keys: list[str]
    keys_needed: list[str]  # the SHA-256 of each key under which there are secrets
    folder: dict[FolderFile, str]


def digest_of_key(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def begins_as_a_backup(start: bytes) -> bool:
    return start.startswith(MANIFEST.encode() + b"\0")


def installation_in(file: IO[bytes]) -> UUID | None:
    """From the manifest alone, which is quick. None if that doesn't say, or can't be read."""
    try:
        size = tarfile.TarInfo.frombuf(file.read(_BLOCK), "ascii", "replace").size
        return UUID(json.loads(file.read(min(size, MAX_MANIFEST)))["installation"])
    except (tarfile.HeaderError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


class Writer:
    def __init__(self, file: IO[bytes], manifest: Manifest) -> None:
        self._file, self._hash, self._time = file, hashlib.sha256(), int(manifest.made_at.timestamp())
        text = manifest.model_dump_json(indent=1).encode()
        self.add(MANIFEST, len(text), [text])

    def add_rows(self, table: str, rows: Iterable[Row]) -> None:
        for number, piece in enumerate(_pieces(rows)):
            text = json.dumps(piece, separators=(",", ":"), default=lambda raw: [b64encode(raw).decode()]).encode()
            if len(text) > MAX_PIECE:
                raise TooLarge(f"A row of {table} is over {MAX_PIECE // 2**20} MiB, which a backup can't hold.")
            packed = gzip.compress(text, compresslevel=1, mtime=0)
            self.add(f"tables/{table}/{number}.json.gz", len(packed), [packed])

    def add(self, name: str, size: int, chunks: Iterable[bytes]) -> None:
        header = tarfile.TarInfo(name)
        header.size, header.mode, header.mtime = size, 0o600, self._time
        self._write(header.tobuf(tarfile.USTAR_FORMAT))
        if sum(map(self._write, chunks)) != size:
            raise Problem(f"{name} broke off while it was read.")
        self._write(bytes(-size % _BLOCK))

    def seal(self) -> None:
        self._write(bytes(2 * _BLOCK))
        self._file.write(_SEAL % self._hash.hexdigest().encode())

    def _write(self, data: bytes) -> int:
        self._hash.update(data)
        return self._file.write(data)


def _pieces(rows: Iterable[Row]) -> Iterator[list[Row]]:
    piece, size = list[Row](), 0
    for row in rows:
        piece.append(row)
        size += 16 * len(row) + sum(len(value) for value in row if type(value) in (str, bytes))
        if size >= PIECE:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece


class Span:
    """One member's bytes."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._descriptor, self._at, self.end = file.fileno(), start, start + size

    def read(self, size: int, /) -> bytes:
        chunk = os.pread(self._descriptor, min(size, self.end - self._at), self._at)
        self._at += len(chunk)
        return chunk


class Reader:
    """Making one checks the whole file."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name, self._end = file, name, os.fstat(file.fileno()).st_size - _SEAL_BYTES
        if not begins_as_a_backup(os.pread(file.fileno(), _BLOCK, 0)):
            raise Invalid(f"{name} is not a Crewroom backup. Give the file as `crewroom admin backup` wrote it.")
        self._refuse_a_newer_format()  # first, since it may be sealed in another way
        self._check_seal()
        try:
            self.manifest = Manifest.model_validate_json(self._manifest_text())
        except ValidationError:
            raise self.damaged("its manifest can't be read") from None
        for table, _, _ in self._contents():
            if table and table not in self.manifest.columns:
                raise self.damaged(f"its manifest lacks the table {table}")

    def pieces(self) -> Iterator[tuple[str, list[Row]]]:
        yield from ((table, self._rows(table, span)) for table, _, span in self._contents() if table)

    def files(self) -> Iterator[tuple[str, Span]]:
        yield from ((key, span) for _, key, span in self._contents() if key)

    def damaged(self, how: str) -> Invalid:
        return Invalid(f"{self._name} is damaged or was changed: {how}. Use another copy, or another backup.")

    def _manifest_text(self) -> bytes:
        return next(self._members())[1].read(MAX_MANIFEST)

    def _refuse_a_newer_format(self) -> None:
        try:
            is_newer = json.loads(self._manifest_text())["format"] > FORMAT
        except (Invalid, ValueError, TypeError, KeyError, RecursionError):
            return
        if is_newer:
            raise Conflict(f"{self._name} is from a newer release of Crewroom. Upgrade Crewroom, then restore it.")

    def _check_seal(self) -> None:
        seal = os.pread(self._file.fileno(), _SEAL_BYTES, max(self._end, 0))
        if not re.fullmatch(_SEAL % rb"\w{64}", seal):
            raise self.damaged("it doesn't end with its checksum, so it may have been cut short")
        found, whole = hashlib.sha256(), Span(self._file, 0, self._end)
        while chunk := whole.read(PIECE):
            found.update(chunk)
        if seal != _SEAL % found.hexdigest().encode():
            raise self.damaged("its checksum doesn't match")

    def _contents(self) -> Iterator[tuple[str | None, str | None, Span]]:
        next(members := self._members())
        for name, span in members:
            if not (known := _MEMBER.fullmatch(name)):
                raise self.damaged(f"it holds {name!r}, which no backup does")
            yield known[1], known[2], span

    def _members(self) -> Iterator[tuple[str, Span]]:
        at = 0
        while (block := os.pread(self._file.fileno(), _BLOCK, at)) != bytes(_BLOCK):
            try:
                header = tarfile.TarInfo.frombuf(block, "ascii", "replace")
            except tarfile.HeaderError:
                raise self.damaged("one of its parts can't be read") from None
            if header.type != tarfile.REGTYPE or not 0 <= header.size <= self._end - at - _BLOCK:
                raise self.damaged(f"{header.name!r} is not a whole, plain file")
            yield header.name, Span(self._file, at + _BLOCK, header.size)
            at += _BLOCK + header.size + -header.size % _BLOCK

    def _rows(self, table: str, span: Span) -> list[Row]:
        width, unpacker = len(self.manifest.columns[table]), zlib.decompressobj(wbits=31)
        try:
            rows = json.loads(unpacker.decompress(span.read(MAX_PIECE), MAX_PIECE))
            if type(rows) is list and all(type(row) is list and len(row) == width for row in rows):
                return [[b64decode(value[0]) if type(value) is list else value for value in row] for row in rows]
        except (zlib.error, ValueError, TypeError, IndexError, RecursionError):
            pass
        raise self.damaged(f"its rows of {table} can't be read")
