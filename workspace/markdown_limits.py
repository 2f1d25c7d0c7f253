"""Bounds on Markdown that would take long to parse, or swell to many times its size.

Past a bound the text is still shown, with less formatting. Code and quotes are recognised to the end, so that
they never mention anyone.
"""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt, rules_block, rules_core
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

MAX_DEPTH = 18  # the parser drops whatever lies 20 deep, and a list item takes two levels
_STEPS_PER_LINK = 5
_UP_TO_CODE_OR_ESCAPE = re.compile(r"[^`\\]+")


@dataclass
class Allowance:
    """What is left for one text."""

    steps: int = 60_000
    cells: int = 20_000
    address_characters: int = 400_000


def limits(parser: MarkdownIt) -> None:
    """A markdown-it plugin."""
    parser.core.ruler.before("block", "allowance", _grant)
    parser.block.ruler.at("table", _affordable_table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.before("table", "too_deep", _paragraph_if_too_deep)
    parser.inline.ruler.before("text", "too_long", _plain_once_spent)
    parser.core.ruler.at("linkify", _affordable_linkify)
    parser.core.ruler.after("linkify", "addresses", _drop_excess_addresses)


def finish(parser: MarkdownIt) -> None:
    """After the last change to a parser that threads share.

    It would list its rules at its first text, and a second thread would meanwhile parse with only some of them.
    """
    for ruler in (parser.core.ruler, parser.block.ruler, parser.inline.ruler, parser.inline.ruler2):
        ruler.getRules()


def _grant(state: StateCore) -> None:
    state.env["allowance"] = Allowance()


def _paragraph_if_too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return state.level >= MAX_DEPTH and rules_block.paragraph(state, start, end, silent)


def _affordable_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Short rows are filled with empty cells, so two characters can make a whole row."""
    allowance: Allowance = state.env["allowance"]
    if allowance.cells < 0 or not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    columns = state.getLines(start + 1, start + 2, 0, False).strip(" |").count("|") + 1
    for line in range(start, end):
        if state.isEmpty(line):
            break
        allowance.cells -= columns
    return allowance.cells >= 0 and rules_block.table(state, start, end, False)


def _plain_once_spent(state: StateInline, silent: bool) -> bool:
    allowance: Allowance = state.env["allowance"]
    allowance.steps -= _STEPS_PER_LINK if state.src.startswith("://", state.pos) else 1
    plain = _UP_TO_CODE_OR_ESCAPE.match(state.src, state.pos, state.posMax) if allowance.steps < 0 else None
    if plain is None:
        return False
    if not silent:
        state.pending += plain.group()
    state.pos = plain.end()
    return True


def _affordable_linkify(state: StateCore) -> None:
    """Without "fuzzy_link", every address has one of these marks. Looking for one takes longer than all the rest."""
    if 0 < _STEPS_PER_LINK * (state.src.count("@") + state.src.count("//")) <= state.env["allowance"].steps:
        rules_core.linkify(state)


def _drop_excess_addresses(state: StateCore) -> None:
    """A reference repeats its whole address and title wherever it is cited."""
    allowance: Allowance = state.env["allowance"]
    for block in state.tokens:
        for token in block.children or ():
            allowance.address_characters -= sum(len(str(value)) for value in token.attrs.values())
            if allowance.address_characters < 0:
                token.attrs = dict.fromkeys(token.attrs, "")
