"""A deliverable in the one form that every renderer reads. Its text is plain, and holds nothing that XML forbids."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

MAX_DEPTH = 5  # of a list; deeper items stay at this level

_BREAK = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
# Control characters, halves of pairs, and the overrides that make text read backwards.
_UNFIT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202d\u202e]")


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", _UNFIT.sub("", _BREAK.sub("\n", text))).expandtabs(4)


def one_line(text: str) -> str:
    return re.sub(r"[ \n]+", " ", clean(text)).strip()


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False
    struck: bool = False
    link: str = ""  # a web or mail address
    page: str = ""  # any other address, which may name a page of the site


type Spans = list[Span]


def plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    spans: Spans
    depth: int = 0  # how many lists it lies in
    marker: str = ""  # "•" or "3." on an item's first paragraph
    quoted: bool = False

    @property
    def number(self) -> int | None:
        return int(self.marker[:-1]) if self.marker.endswith(".") else None


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Note:
    tone: str
    spans: Spans


@dataclass(frozen=True, slots=True)
class Value:
    """A cell: how it reads, and what it is to a spreadsheet, if not text."""

    spans: Spans
    typed: bool | float | date | None = None
    unit: str = ""
    decimals: int = 0
    grouped: bool = False

    @property
    def text(self) -> str:
        return plain(self.spans)

    @property
    def number(self) -> float | None:
        return None if isinstance(self.typed, bool | date) else self.typed


@dataclass(frozen=True)
class Tile:
    label: str
    value: Value
    note: str = ""


@dataclass(frozen=True)
class Tiles:
    tiles: list[Tile]

    @property
    def across(self) -> int:
        """At most four in a row, in rows as even as can be."""
        return math.ceil(len(self.tiles) / math.ceil(len(self.tiles) / 4))


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[Value]]

    def numeric(self) -> list[bool]:
        """For each column, whether most of what it holds is numbers."""
        columns = ([row[at] for row in self.rows if row[at].text] for at in range(len(self.header)))
        return [2 * sum(value.number is not None for value in column) > len(column) for column in columns]


@dataclass(frozen=True)
class Plot:
    kind: str
    title: str
    labels: list[str]
    series: list[tuple[str, list[float | None]]]
    unit: str = ""


type Part = Heading | Paragraph | Code | Note | Tiles | Grid | Plot


@dataclass(frozen=True)
class Section:
    """A slide, a sheet or a site's page. Other deliverables have just one."""

    title: str
    parts: list[Part] = field(default_factory=list)
    notes: str = ""


@dataclass(frozen=True)
class Outline:
    title: str
    subtitle: str
    byline: str
    sections: list[Section]

    @property
    def parts(self) -> list[Part]:
        return [part for section in self.sections for part in section.parts]
