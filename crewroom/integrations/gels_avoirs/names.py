"""Finding names however they are written. Pure. A missed entry costs more than a wrong lead, so it leans to leads."""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum
from itertools import pairwise

from anyascii import anyascii

from crewroom.integrations.services.companies import LEGAL_FORMS

MOST_WORDS = 20
CLOSE, SHORTEST_CLOSE = 0.82, 4  # difflib's ratio; letters
RARE = 25  # entries that have a word, at most, for it to single one out

_FORMS = (
    "llc ltd limited inc corp corporation co company plc gmbh ag bv nv spa srl jsc pjsc ojsc cjsc ooo oao ao pao zao"
)
_SAYS_NOTHING = LEGAL_FORMS | set(f"{_FORMS} the of and et de du des la le les al el mr mrs mme".split())
_LONG_FORMS = re.compile(r"\b(?:(?:public|open|closed) )?joint stock company\b|\blimited liability company\b")
# French, English and German write the same foreign sounds differently: Chouvalov, Shuvalov, Schuwalow.
_SPELLINGS = {"tsch": "ch", "tch": "ch", "sch": "ch", "sh": "ch", "kh": "h", "ph": "f", "ou": "u", "oo": "u", "ee": "i"}
_SPELLINGS |= {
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
_SPELLING = re.compile("|".join(_SPELLINGS))


class Likeness(IntEnum):
    SAME_NUMBER = 0
    SAME_NAME = 1
    ALL_WORDS = 2
    SIMILAR_SPELLING = 3
    SOME_WORDS = 4


@dataclass(frozen=True, order=True)
class Match:
    likeness: Likeness
    unmatched: int  # words, on both sides
    entry: int
    name: str


@dataclass(frozen=True, slots=True)
class Name:
    entry: int
    text: str
    words: tuple[str, ...]


def words_of(name: str) -> tuple[str, ...]:
    plain = re.sub(r"(?<=\b[a-z])\.(?=[a-z]\b)", "", anyascii(name).lower())  # S.A.R.L. is one word
    plain = re.sub(r"['`]", "", re.sub(r"\b[ld]'", "", plain))
    words = re.findall("[a-z0-9]+", plain)
    telling = [word for word in _LONG_FORMS.sub("", " ".join(words)).split() if word not in _SAYS_NOTHING]
    return tuple(map(sys.intern, dict.fromkeys(telling or words)))


def sound_of(word: str) -> str:
    respelled = re.sub(r"([a-z])\1+", r"\1", _SPELLING.sub(lambda found: _SPELLINGS[found[0]], word))
    return respelled.removesuffix("e") if len(respelled) > SHORTEST_CLOSE else respelled


def _pieces(words: tuple[str, ...]) -> dict[str, frozenset[int]]:
    """Each word, and neighbours written as one (Abdul Rahman, Abdulrahman), with the places that they stand for."""
    pieces = {"".join(words): frozenset(range(len(words)))}
    pieces |= {first + second: frozenset((at, at + 1)) for at, (first, second) in enumerate(pairwise(words))}
    return pieces | {word: frozenset((at,)) for at, word in enumerate(words)}


class Names:
    def __init__(self) -> None:
        self._by_sound: dict[str, list[Name]] = defaultdict(list)
        self._word_sounds: set[str] = set()

    def add(self, entry: int, text: str) -> None:
        if words := words_of(text):
            name = Name(entry, text, words)
            self._word_sounds.update(map(sound_of, words))
            for sound in set(map(sound_of, _pieces(words))):
                self._by_sound[sound].append(name)

    def like(self, text: str) -> list[Match]:
        """Every name that matches, so perhaps several of one entry."""
        words = words_of(text)[:MOST_WORDS]
        heard: dict[str, frozenset[int]] = defaultdict(frozenset)
        for piece, places in _pieces(words).items():
            for sound in self._sounds_like(sound_of(piece), loosely=len(places) == 1):
                heard[sound] |= places
        rare = {sound for sound in heard if len({name.entry for name in self._by_sound[sound]}) <= RARE}
        candidates = {name for sound in heard for name in self._by_sound[sound]}
        return [match for name in candidates if (match := _compare(words, name, heard, rare))]

    def _sounds_like(self, sound: str, *, loosely: bool) -> set[str]:
        same = {sound} & self._by_sound.keys()
        if not loosely or len(sound) < SHORTEST_CLOSE or not sound.isalpha():
            return same
        return same.union(get_close_matches(sound, self._word_sounds, n=200, cutoff=CLOSE))


def _compare(words: tuple[str, ...], name: Name, heard: dict[str, frozenset[int]], rare: set[str]) -> Match | None:
    asked, listed = _pieces(words), _pieces(name.words)
    shared = [(sound, places) for piece, places in listed.items() if (sound := sound_of(piece)) in heard]
    of_asked = {place for sound, _ in shared for place in heard[sound]}
    of_listed = {place for _, places in shared for place in places}
    spelled = {place for piece in asked.keys() & listed.keys() for place in asked[piece]}
    extra, lacking = len(words) - len(of_asked), len(name.words) - len(of_listed)
    if len(spelled) == len(words):
        likeness = Likeness.ALL_WORDS if lacking else Likeness.SAME_NAME
    elif not extra:
        likeness = Likeness.SIMILAR_SPELLING
    elif _is_a_lead(
        name, shared=min(len(of_asked), len(of_listed)), extra=extra, lacking=lacking, spelled=bool(spelled)
    ):
        if not (any(sound in rare for sound, _ in shared) or (len(name.words) > 1 and not lacking)):
            return None
        likeness = Likeness.SOME_WORDS
    else:
        return None
    return Match(likeness, extra + lacking, name.entry, name.text)


def _is_a_lead(name: Name, *, shared: int, extra: int, lacking: int, spelled: bool) -> bool:
    """When more was asked than the entry has: a middle name, a branch's town."""
    if len(name.words) == 1:
        return spelled and len(name.words[0]) >= SHORTEST_CLOSE
    return shared > 1 and (not lacking or extra < shared)
