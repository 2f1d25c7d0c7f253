"""Finding `@name` in plain text. `workspace.markdown` decides which parts of a comment are plain text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workspace.text import fold, is_unspaced, is_word_character

EVERYONE = "all"
_AT_OR_REST_OF_URL = re.compile(r"(?P<at>[@＠])|(?:://|\bwww\.|\.[a-z]{2,}/)[!-~]*")
_UNKNOWN_NAME = re.compile(r"\w{1,80}(?:-\w{1,80}){0,9}(?![\w/]|-\w)")  # not @scope/package
_REST_OF_DOMAIN = re.compile(r"\.[A-Za-z]{2}")
_ADDRESS_PUNCTUATION = frozenset("/=+%@\\")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    typed: str  # without the @
    known: bool

    @property
    def name(self) -> str:
        return fold(self.typed)


class Names:
    """The folded names that can be mentioned."""

    def __init__(self, names: Iterable[str]) -> None:
        self._whole = {*names, EVERYONE}
        self._beginnings = {name[:length] for name in self._whole for length in range(1, len(name) + 1)}

    def find(self, text: str) -> Iterator[Mention]:
        taken_to = -1
        for start in (match.start() for match in _AT_OR_REST_OF_URL.finditer(text) if match["at"]):
            follows_a_mention = start == taken_to or (start - 1 == taken_to and text[start - 1] == "/")
            if start < taken_to or not (follows_a_mention or _may_begin(text, start)):
                continue
            mention = self._mention_at(text, start)
            if mention and not _is_address(text, mention):
                taken_to = mention.end if mention.known else taken_to
                yield mention

    def _mention_at(self, text: str, start: int) -> Mention | None:
        """The longest name wins, so that `@Code Reviewer` is not `@Code`."""
        longest = None
        for end in range(start + 2, len(text) + 1):
            folded = fold(text[start + 1 : end])
            if folded not in self._beginnings:
                break
            if folded in self._whole and _may_end(text, end):
                longest = Mention(start, end, text[start + 1 : end], known=True)
        if longest is None and (unknown := _UNKNOWN_NAME.match(text, start + 1)):
            return Mention(start, unknown.end(), unknown.group(), known=False)
        return longest


def _may_begin(text: str, at: int) -> bool:
    if at == 0:
        return True
    before = text[at - 1]
    return before not in _ADDRESS_PUNCTUATION and (is_unspaced(before) or not is_word_character(before))


def _may_end(text: str, end: int) -> bool:
    after = text[end : end + 2].removeprefix("-")[:1]
    if not after or not is_word_character(after):
        return True
    return text[end] != "-" and (is_unspaced(after) or is_unspaced(text[end - 1]))


def _is_address(text: str, mention: Mention) -> bool:
    """`用户@bot.example` is an e-mail address, though `请@bot` is a mention."""
    touches = mention.start > 0 and (text[mention.start - 1] in ".-" or is_word_character(text[mention.start - 1]))
    return touches and bool(_REST_OF_DOMAIN.match(text, mention.end))
