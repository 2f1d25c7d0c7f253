"""Refuses a workbook that is small as a file and vast once unpacked, before any of it is kept in memory."""

from contextlib import suppress
from pathlib import Path
from xml.parsers import expat
from zipfile import ZipFile

from crewroom.integrations.reading import Broken

MAX_PARTS = 2_000
MAX_UNPACKED = 100 * 2**20
MAX_RATIO = 200  # of a large part to its packed size; sheets reach about 30
MAX_ELEMENTS = 5_000_000
MAX_HELD = 300_000  # elements outside rows and strings, which are all kept, or in any one of those
MAX_DEPTH = 50
_VAST = "Save only the sheet that you need, as a new workbook or as “CSV UTF-8”."


def check_unpacking(path: Path) -> None:
    with ZipFile(path) as archive:
        parts = archive.infolist()
        # zipfile never gives more of a part than its stated size.
        is_dense = any(part.file_size > max(2**20, MAX_RATIO * part.compress_size) for part in parts)
        if is_dense or len(parts) > MAX_PARTS or sum(part.file_size for part in parts) > MAX_UNPACKED:
            raise Broken(
                f"A workbook can unpack to at most {MAX_UNPACKED // 2**20} MiB, {MAX_PARTS:,} parts "
                f"and {MAX_RATIO} times its size. {_VAST}"
            )
        tally = _Tally()
        for part in parts:
            parser = expat.ParserCreate()
            parser.StartDoctypeDeclHandler = _refuse_doctype
            parser.StartElementHandler, parser.EndElementHandler = tally.start, tally.end
            tally.depth = 0
            with archive.open(part) as content, suppress(expat.ExpatError):  # a picture, say
                while chunk := content.read(2**20):
                    parser.Parse(chunk)


def _refuse_doctype(*_: object) -> None:
    raise Broken("This workbook declares XML entities, which no spreadsheet program writes. Save it again from one.")


class _Tally:
    def __init__(self) -> None:
        self.depth = self._elements = self._held = 0
        self._held_before = [0] * (MAX_DEPTH + 2)

    def start(self, _name: str, _attributes: object) -> None:
        self.depth += 1
        self._held_before[self.depth] = self._held
        self._elements += 1
        self._held += 1
        if self.depth > MAX_DEPTH or self._held > MAX_HELD or self._elements > MAX_ELEMENTS:
            raise Broken(
                f"This workbook's XML is too large or too deeply nested to read: it can have "
                f"{MAX_ELEMENTS:,} elements, {MAX_HELD:,} of them outside rows, and {MAX_DEPTH} levels. {_VAST}"
            )

    def end(self, name: str) -> None:
        if self.depth <= 3 and name.rpartition(":")[2] in ("row", "si", "c"):
            self._held = self._held_before[self.depth]
        self.depth -= 1
