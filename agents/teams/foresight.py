"""What a policy's condition can come to for a call whose arguments an attacker chooses.

Only its logic is read: `&&`, `||`, `!`, `?:`, `attested`, and `all` and `exists` over a list. Any other part that
reads the arguments may be true or false. An error is neither: it refuses the call, and can't be relied on.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agents import checks

_TOKEN = re.compile(
    r"""//[^\n]*
    | [bB]?[rR](?:\"\"\".*?\"\"\"|'''.*?'''|"[^"\n]*"|'[^'\n]*')
    | [bB]?(?:\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*')
    | `[^`]*` | \w+ | && | \|\| | [=!<>]= | \S""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN_TEXT = re.compile(r"""(["'])([^"'\\]+)\1""")
_RELATIONS = {"==", "!=", "<", "<=", ">", ">=", "in", "+", "-", "*", "/", "%"}
_DEEPEST = 40

type Tokens = list[str]


@dataclass(frozen=True)
class Can:
    be_true: bool = True
    be_false: bool = True

    def __invert__(self) -> "Can":
        return Can(self.be_false, self.be_true)

    def __and__(self, other: "Can") -> "Can":
        return Can(self.be_true and other.be_true, self.be_false or other.be_false)

    def __or__(self, other: "Can") -> "Can":
        return ~(~self & ~other)


EITHER, TRUE, FALSE = Can(), Can(be_false=False), Can(be_true=False)


@dataclass(frozen=True)
class Call:
    tool: str | None  # None for one whose name isn't known
    unattested: str = ""  # such as args.order, or args.orders[] for one of its items
    untrusted: bool = True
    item: tuple[str, str] = ("", "")  # inside `all` or `exists`: the variable, and what it stands for


def foresee(condition: str, call: Call) -> Can:
    return _whole(tokens_of(condition), call, 0) if condition else TRUE


def targets_in(condition: str) -> list[str]:
    """The arguments that it may ask to be attested."""
    tokens = tokens_of(condition)
    found, items = [], {}
    for place, token in enumerate(tokens):
        if token == "args" and (over := _macro(tokens[place : _end_of_call(tokens, place)], Call(None))):
            items[over.item[0]] = over.item
    for value, _ in _attested_in(tokens):
        found.append(_path(value, Call(None, item=items.get(value[0], ("", "")))))
    return list(dict.fromkeys(filter(None, found)))


def attesters_in(condition: str) -> list[str]:
    return list(dict.fromkeys(tool for _, tool in _attested_in(tokens_of(condition))))


def tokens_of(condition: str) -> Tokens:
    return [token for token in _TOKEN.findall(condition) if not token.startswith("//")]


def _outermost(tokens: Tokens) -> Iterator[tuple[int, str]]:
    """A pair of brackets is among them, and what it holds is not."""
    depth = 0
    for place, token in enumerate(tokens):
        depth -= token in (")", "]", "}")
        if depth == 0:
            yield place, token
        depth += token in ("(", "[", "{")


def _split(tokens: Tokens, sign: str) -> list[Tokens]:
    cuts = [place for place, token in _outermost(tokens) if token == sign]
    return [tokens[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


def _end_of_call(tokens: Tokens, start: int) -> int:
    return start + next((place + 1 for place, token in _outermost(tokens[start:]) if token == ")"), 0)


def _whole(tokens: Tokens, call: Call, depth: int) -> Can:
    if depth > _DEEPEST or not tokens:
        return EITHER
    outer, depth = {token: place for place, token in reversed(list(_outermost(tokens)))}, depth + 1
    if "?" in outer and ":" in outer:
        parts = tokens[: outer["?"]], tokens[outer["?"] + 1 : outer[":"]], tokens[outer[":"] + 1 :]
        test, then, otherwise = (_whole(part, call, depth) for part in parts)
        taken = [then] * test.be_true + [otherwise] * test.be_false
        return Can(any(can.be_true for can in taken), any(can.be_false for can in taken))
    for sign, join, result in (("||", Can.__or__, FALSE), ("&&", Can.__and__, TRUE)):
        if sign in outer:
            for part in _split(tokens, sign):
                result = join(result, _whole(part, call, depth))
            return result
    if _RELATIONS & outer.keys():
        return _relation(tokens, call, depth)
    if tokens[0] == "!":
        return ~_whole(tokens[1:], call, depth)
    if [token for _, token in _outermost(tokens)] == ["(", ")"]:
        return _whole(tokens[1:-1], call, depth)
    return _part(tokens, call, depth)


def _relation(tokens: Tokens, call: Call, depth: int) -> Can:
    """Such as `attested(…) == false`. What isn't surely a truth value could be unequal to both."""
    is_comparison = tokens[-2:-1] in (["=="], ["!="]) and tokens[-1] in ("true", "false")
    if is_comparison and (tokens[:-2] == ["untrusted"] or _as_attested(tokens[:-2])):
        can = _part(tokens[:-2], call, depth)
        return can if (tokens[-2] == "==") == (tokens[-1] == "true") else ~can
    return _without_arguments(tokens, call)


def _part(tokens: Tokens, call: Call, depth: int) -> Can:
    if tokens == ["untrusted"]:
        return TRUE if call.untrusted else FALSE
    if asked := _as_attested(tokens):
        return FALSE if call.unattested and _path(asked[0], call) == call.unattested else EITHER
    if (inside := _macro(tokens, call)) and call.unattested.startswith(inside.item[1]):
        opening = tokens.index("(")
        of_that_item = _whole(tokens[opening + 3 : -1], inside, depth)
        return of_that_item & EITHER if tokens[opening - 1] == "all" else of_that_item | EITHER
    return _without_arguments(tokens, call)


def _without_arguments(tokens: Tokens, call: Call) -> Can:
    """Such as `tool == "shop.refund"`, which is the same for every call, so CEL itself can say."""
    facts = {"untrusted": call.untrusted} | ({"tool": call.tool} if call.tool else {})
    if {"args", "attested", "tool", call.item[0]} - facts.keys() & set(tokens):
        return EITHER
    [outcome] = checks.outcomes([" ".join(tokens)], facts)
    return EITHER if isinstance(outcome, str) else TRUE if outcome else FALSE


def _macro(tokens: Tokens, call: Call) -> Call | None:
    """The call as the body of `args.list.all(item, …)` sees it."""
    opening = tokens.index("(") if "(" in tokens else 0
    if opening < 3 or call.item[0] or _end_of_call(tokens, 0) != len(tokens) or len(tokens) < opening + 5:
        return None
    (dot, macro, _, variable, comma), over = tokens[opening - 2 : opening + 3], _path(tokens[: opening - 2], call)
    has_one_body = len(_split(tokens[opening + 1 : -1], ",")) == 2
    if (dot, comma) != (".", ",") or macro not in ("all", "exists") or variable in ("args", "tool", "untrusted"):
        return None
    return replace(call, item=(variable, f"{over}[]")) if over and has_one_body else None


def _as_attested(tokens: Tokens) -> tuple[Tokens, str] | None:
    if tokens[:2] != ["attested", "("] or _end_of_call(tokens, 0) != len(tokens):
        return None
    value, *rest = _split(tokens[2:-1], ",")
    tool = _PLAIN_TEXT.fullmatch(rest[0][0]) if value and list(map(len, rest)) == [1] else None
    return (value, tool[2]) if tool else None


def _attested_in(tokens: Tokens) -> Iterator[tuple[Tokens, str]]:
    for place, token in enumerate(tokens):
        if token == "attested" and (asked := _as_attested(tokens[place : _end_of_call(tokens, place)])):
            yield asked


def _path(tokens: Tokens, call: Call) -> str:
    """`args.order` and `args["order"]` are the same. Empty for what is no argument."""
    first, *rest = tokens
    path = {"args": "args", call.item[0]: call.item[1]}.get(first, "")
    while path and rest:
        match rest:
            case [".", name, *rest] if name.isidentifier():
                path += f".{name}"
            case ["[", quoted, "]", *rest] if text := _PLAIN_TEXT.fullmatch(quoted):
                path += f".{text[2]}" if text[2].isidentifier() else f'["{text[2]}"]'
            case _:
                return ""
    return "" if path == "args" else path
