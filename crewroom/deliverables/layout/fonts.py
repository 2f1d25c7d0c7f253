"""The fonts that a PDF embeds. They also measure text for slides and documents, whose Arial is a little narrower."""

import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from crewroom.deliverables.parts import Span

REGULAR = "Inter-Regular.ttf"
MONO = "DejaVuSansMono.ttf"
MISSING = "□"

_FOLDER = Path(__file__).parent.parent / "fonts"
_INTER = (REGULAR, "Inter-SemiBold.ttf", "Inter-Italic.ttf", "Inter-SemiBoldItalic.ttf")
_FALLBACKS = (REGULAR, MONO, "NotoEmoji-Regular.ttf", "wqy-microhei.ttc")

# ReportLab's fonts are shared by all threads, and each has one position in its file.
lock = threading.RLock()


@cache
def loaded(name: str) -> TTFont:
    with lock:
        font = TTFont(name, _FOLDER / name)
        pdfmetrics.registerFont(font)
    return font


def runs(span: Span) -> Iterator[tuple[str, str]]:
    """The span's text, each stretch with a font that has its characters."""
    wanted = _font_of(span)
    for font, glyphs in groupby((_glyph(character, wanted) for character in span.text), key=lambda glyph: glyph[0]):
        yield font, "".join(glyph[1] for glyph in glyphs)


def can_show(text: str) -> bool:
    return all(_glyph(character, REGULAR)[1] != MISSING for character in set(text) - {MISSING})


def width(span: Span, size: float) -> float:
    wanted = _font_of(span)
    return size * sum(_ems(character, wanted) for character in span.text)


def _font_of(span: Span) -> str:
    return MONO if span.code else _INTER[span.bold + 2 * span.italic]


@lru_cache(maxsize=20_000)
def _ems(character: str, wanted: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" and character.isalpha():
        return 1  # known without loading the largest font
    font, shown = _glyph(character, wanted)
    return loaded(font).stringWidth(shown, 1)


@lru_cache(maxsize=20_000)
def _glyph(character: str, wanted: str) -> tuple[str, str]:
    loaded(wanted)
    if character == "\n":
        return wanted, character
    if unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return wanted, ""
    # Unjoined and from left to right, Arabic or Hebrew would look right and be wrong.
    if unicodedata.bidirectional(character) not in ("R", "AL"):
        for name in (wanted, *_FALLBACKS):
            if loaded(name).face.charToGlyph.get(ord(character)):
                return name, character
    return _glyph(MISSING, wanted)
