"""A name's words, whatever its alphabet, accents and punctuation; and roughly how each sounds. Pure."""

import re
import sys
from itertools import pairwise

from anyascii import anyascii

from crewroom.integrations.services.companies import LEGAL_FORMS

type Words = tuple[str, ...]

_FOREIGN_FORMS = (
    "llc ltd limited inc corp corporation co company plc gmbh ag bv nv spa srl jsc pjsc ojsc cjsc ooo oao ao pao zao"
)
_FORMS = LEGAL_FORMS | set(_FOREIGN_FORMS.split())
_LONG_FORMS = re.compile(r"\b(?:(?:public|open|closed) )?joint stock company\b|\blimited liability company\b")
_PARTICLES = {
    "the",
    "of",
    "and",
    "et",
    "d",
    "de",
    "du",
    "des",
    "l",
    "la",
    "le",
    "les",
    "al",
    "el",
    "m",
    "mr",
    "mrs",
    "mme",
}
# French, English and German write the same foreign sounds differently: Chouvalov, Shuvalov, Schuwalow.
_SOUNDS = {"tsch": "ch", "tch": "ch", "sch": "ch", "sh": "ch", "kh": "h", "ph": "f", "ou": "u", "oo": "u", "ee": "i"}
_SOUNDS |= {
    "dzh": "i",
    "dj": "i",
    "zh": "i",
    "gue": "ge",
    "gui": "gi",
    "x": "ks",
    "q": "k",
    "w": "v",
    "y": "i",
    "j": "i",
}
_SOUND = re.compile("|".join(_SOUNDS))


def words_of(name: str) -> Words:
    """Without its legal form."""
    plain = re.sub(r"\b[a-z](?:\.[a-z]\b)+", _undotted, anyascii(name).lower())
    plain = re.sub(r"['`]", "", re.sub(r"\b([ld])'", r"\1 ", plain))
    words = re.findall("[a-z0-9]+", plain)
    telling = [word for word in _LONG_FORMS.sub("", " ".join(words)).split() if word not in _FORMS]
    return tuple(map(sys.intern, telling or words))


def _undotted(dotted: re.Match[str]) -> str:
    """S.A. and U.M.C. are words, but A.Y. are initials."""
    letters = dotted[0].replace(".", "")
    return letters if len(letters) > 2 or letters in _FORMS else dotted[0]


def main_words(words: Words) -> frozenset[str]:
    return frozenset(words) - _PARTICLES or frozenset(words)


def pieces_of(words: Words) -> dict[str, frozenset[str]]:
    """Each word, and neighbours written as one (Abdul Rahman, Abdulrahman), with the main words that it stands for."""
    main = main_words(words)
    runs = [words, *pairwise(words), *((word,) for word in main)]
    return {"".join(run): main.intersection(run) for run in runs if main.intersection(run)}


def sound_of(word: str) -> str:
    respelled = re.sub(r"([a-z])\1+", r"\1", _SOUND.sub(lambda found: _SOUNDS[found[0]], word))
    return respelled.removesuffix("e") if len(respelled) > 4 else respelled


def outline_of(sound: str) -> str:
    """Arabic leaves most vowels unwritten, so each transcription chooses its own: Mohamed, Muhammad."""
    return re.sub("[aeiou]", "a", sound)
