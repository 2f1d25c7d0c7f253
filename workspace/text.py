"""Comparing text as people mean it, in any script."""

import unicodedata
from functools import lru_cache

_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")


def fold(text: str) -> str:
    """Drops letter case and width. Turkish dotted and dotless i count as one letter, since I stands for both."""
    return unicodedata.normalize("NFKD", text).casefold().replace("ı", "i").replace("i\u0307", "i")


def fold_for_search(text: str) -> str:
    """Also drops the accents of Latin, Greek and Cyrillic letters."""
    return unicodedata.normalize("NFC", fold(text).translate(_ACCENTS))


_ACCENTS = dict.fromkeys(range(0x300, 0x370))


@lru_cache(maxsize=4096)
def is_unspaced(character: str) -> bool:
    """Whether the character's script lets words, or a name and its particle, touch."""
    return unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)


def is_word_character(character: str) -> bool:
    return character == "_" or unicodedata.category(character)[0] in "LNM"


def shorten(text: str, length: int) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"
