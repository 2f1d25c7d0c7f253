"""The words that are indexed, and those that a query asks for. Pure."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from workspace.text import fold_for_search, is_unspaced, is_word_character

MAX_WORD = 64  # characters; a longer one is found by its beginning
MAX_TERMS = 20

# No word holds these marks, and neither database takes them for separators.
_IN_TITLE, _KEY_MARK = "§", "¶"
_ASCII_SEPARATORS = {code: chr(code) if chr(code).isalnum() else " " for code in range(128)}
_NUMBERED = re.compile(r"-[0-9]")
_KEY = re.compile(r"(?<![a-z0-9_])([a-z][a-z0-9_]{0,19})-([0-9]{1,9})(?![a-z0-9])")


@dataclass(frozen=True)
class Term:
    text: str  # letters, digits and the marks above, so it needs no escaping
    is_prefix: bool = True

    @property
    def as_stored(self) -> str:
        return f" {self.text}" if self.is_prefix else f" {self.text} "

    def in_title(self) -> "Term":
        return replace(self, text=_IN_TITLE + self.text)


def runs_in(folded: str) -> list[str]:
    """Stretches of letters and digits, cut where a script with spaces meets one without."""
    if folded.isascii():
        return folded.translate(_ASCII_SEPARATORS).split()
    separators = {
        ord(character): " " for character in set(folded) if character == "_" or not is_word_character(character)
    }
    return [run for word in folded.translate(separators).split() for run in _by_script(word)]


def _by_script(word: str) -> Iterable[str]:
    return [word] if word.isascii() else ("".join(run) for _, run in groupby(word, is_unspaced))


def pairs_in(run: str) -> Iterator[str]:
    """Chinese and Japanese put no space between words, so each two neighbouring characters count as one."""
    return (first + second for first, second in pairwise(run))


def words_in(text: str) -> set[str]:
    folded = fold_for_search(text)
    words = {_key_word(key) for key in _KEY.finditer(folded)} if _NUMBERED.search(folded) else set()
    if folded.isascii():
        runs = runs_in(folded)
        return words.union(runs if max(map(len, runs), default=0) <= MAX_WORD else (run[:MAX_WORD] for run in runs))
    for run in set(runs_in(folded)):
        if run.isascii() or not is_unspaced(run[0]):
            words.add(run[:MAX_WORD])
        else:
            words.update(pairs_in(run), run[-1])
    return words


def heading_words(title: str, *keys: str) -> set[str]:
    """Of a key, the whole and the number count. The prefix alone would match every issue."""
    words = words_in(title)
    for key in filter(None, set(keys)):
        whole = _KEY.fullmatch(key.lower())
        words |= {_key_word(whole), whole[2]} if whole else words_in(key)
    return words | {_IN_TITLE + word for word in words}


def terms_in(query: str) -> list[Term]:
    folded = fold_for_search(query)
    terms = [Term(_key_word(key)) for key in _KEY.finditer(folded)]
    for run in runs_in(_KEY.sub(" ", folded)):
        if is_unspaced(run[0]):
            terms += [Term(pair, is_prefix=False) for pair in pairs_in(run)] or [Term(run)]
        else:
            terms.append(Term(run[:MAX_WORD], is_prefix=len(run) > 1))  # one letter begins nearly every text
    return list(dict.fromkeys(terms))[:MAX_TERMS]


def _key_word(key: re.Match[str]) -> str:
    return f"{_KEY_MARK}{key[1].replace('_', _KEY_MARK)}{_KEY_MARK}{key[2]}"
