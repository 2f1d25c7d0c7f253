"""Finding names however they are written. Pure. A missed entry costs more than a wrong lead, so it leans to leads."""

from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum

from crewroom.integrations.gels_avoirs.spelling import Words, main_words, outline_of, pieces_of, sound_of, words_of

MOST_WORDS = 20
CLOSE, SHORTEST_CLOSE = 0.82, 4  # difflib's ratio; letters
RARE = 25  # entries that have a word, at most, for it to single one out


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
    words: Words


@dataclass(frozen=True)
class Asked:
    words: frozenset[str]
    pieces: dict[str, frozenset[str]]
    heard: dict[str, frozenset[str]]  # which of its words each of the register's sounds could be
    rare: set[str]  # among those sounds

    def compared_with(self, name: Name) -> Match | None:
        listed, main = pieces_of(name.words), main_words(name.words)
        shared = {sound: words for piece, words in listed.items() if (sound := sound_of(piece)) in self.heard}
        initials = {word for word in self.words if len(word) == 1 and any(other[0] == word for other in main)}
        extra = self.words.difference(initials, *(self.heard[sound] for sound in shared))
        lacking = main.difference(*shared.values())
        respelled = self.words.difference(initials, *(self.pieces[piece] for piece in self.pieces.keys() & listed))
        if not respelled:
            likeness = Likeness.ALL_WORDS if lacking else Likeness.SAME_NAME
        elif not extra:
            likeness = Likeness.SIMILAR_SPELLING
        elif self._is_a_lead(main, extra, lacking, is_rare=not self.rare.isdisjoint(shared)):
            likeness = Likeness.SOME_WORDS
        else:
            return None
        return Match(likeness, len(extra) + len(lacking), name.entry, name.text)

    def _is_a_lead(self, main: frozenset[str], extra: frozenset[str], lacking: frozenset[str], is_rare: bool) -> bool:
        """When more was asked than the entry has: a middle name, a branch's town."""
        if len(main) == 1:
            return is_rare and any(word in self.pieces and len(word) >= SHORTEST_CLOSE for word in main)
        shared = min(len(self.words - extra), len(main - lacking))
        return not lacking or (is_rare and shared > len(extra))


class Names:
    def __init__(self) -> None:
        self._by_sound: dict[str, list[Name]] = defaultdict(list)
        self._word_sounds: set[str] = set()
        self._by_outline: dict[str, list[str]] = defaultdict(list)

    def add(self, entry: int, text: str) -> None:
        name = Name(entry, text, words_of(text))
        for piece, words in pieces_of(name.words).items():
            self._by_sound[sound := sound_of(piece)].append(name)
            if len(words) == 1 and sound not in self._word_sounds:
                self._word_sounds.add(sound)
                self._by_outline[outline_of(sound)].append(sound)

    def like(self, text: str) -> list[Match]:
        """Every name that matches, so perhaps several of one entry."""
        words = words_of(text)[:MOST_WORDS]
        pieces, main = pieces_of(words), main_words(words)
        heard: dict[str, frozenset[str]] = defaultdict(frozenset)
        for piece, of_words in pieces.items():
            for sound in self._sounds_like(sound_of(piece), loosely=piece in words, any_vowels=len(main) > 1):
                heard[sound] |= of_words
        rare = {sound for sound in heard if len({name.entry for name in self._by_sound[sound]}) <= RARE}
        asked = Asked(main, pieces, heard, rare)
        candidates = {name for sound in heard for name in self._by_sound[sound]}
        return [match for name in candidates if (match := asked.compared_with(name))]

    def _sounds_like(self, sound: str, *, loosely: bool, any_vowels: bool) -> set[str]:
        same = {sound} & self._by_sound.keys()
        if not loosely or len(sound) < SHORTEST_CLOSE or not sound.isalpha():
            return same
        if any_vowels and len(sound) > SHORTEST_CLOSE:  # of a word alone, it would match too much
            same.update(self._by_outline.get(outline_of(sound), ()))
        return same.union(get_close_matches(sound, self._word_sounds, n=200, cutoff=CLOSE))
