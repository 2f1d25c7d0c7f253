"""Jira's wiki markup as Markdown. What it doesn't know stays as it was written. Pure."""

import re
from collections.abc import Iterator, Mapping

_INLINE_MARK = re.compile(r"[-{\[!\\*+]")
_CODE_BLOCK = re.compile(r"\{(code|noformat)(?::([^}\n]{0,200}))?\}(.*?)(?:\{\1\}|\Z)", re.DOTALL)
_QUOTE_MARK = re.compile(r"\{(?:quote|panel(?::[^}\n]{0,200})?)\}")
_HEADING = re.compile(r"h([1-6])\.\s+")
_ITEM = re.compile(r"([*#]{1,8}|-)\s+")
_CELL = re.compile(r"(?:\[[^\]\n]{0,500}\]|\\\||[^|])+")
_INLINE = re.compile(
    r"""(?=[{\[!\\*+-]|http)(?:  # most characters begin nothing, which this sees at once
    \{\{(?P<code>[^{}\n]{1,500})\}\}
    |\[~(?:accountid:)?(?P<account>[^\]\[\s]{1,200})\]
    |\[(?:(?P<words>[^\]\[|\n]{0,500})\|)?(?P<address>(?:https?://|mailto:)[^\]\[|\s]{1,2000})(?:\|[\w-]{1,30})?\]
    |(?P<bare>https?://\S+)
    |(?<!\w)!(?P<image>[^!|\s][^!|\n]{0,300}\.(?i:png|jpe?g|gif|svg|webp))(?:\|[^!\n]{0,200})?!
    |(?P<color>\{color(?::[\#\w]{1,30})?\})
    |(?P<break>\\\\(?=\s|$))
    |(?<![\w\\*+-])(?P<mark>[*+-])(?![\s*+-])(?P<marked>(?:(?!(?P=mark)).){1,300})(?<!\s)(?P=mark)(?![\w*+-])
    )""",
    re.VERBOSE,
)
_MARKS = {"*": "**", "-": "~~", "+": "_"}


def to_markdown(text: str, names: Mapping[str, str]) -> str:
    """`names` says whose each account id is."""
    if "{" not in text:
        return "\n".join(_lines(text, names)).strip("\n")
    pieces = _CODE_BLOCK.split(text.replace("\r\n", "\n"))
    blocks = [_prose(pieces[0], names)]
    for options, code, prose in zip(pieces[2::4], pieces[3::4], pieces[4::4], strict=True):
        blocks += [_fenced(code, options or ""), _prose(prose, names)]
    return "\n\n".join(filter(None, blocks))


def _fenced(code: str, options: str) -> str:
    language = re.search(r"(?:^|\||language=)([\w+#-]+)(?:$|\|)", options)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language[1] if language else ''}\n{code.strip('\n')}\n{fence}"


def _prose(text: str, names: Mapping[str, str]) -> str:
    """Every other part between quote marks is quoted."""
    parts = ["\n".join(_lines(part, names)).strip("\n") for part in _QUOTE_MARK.split(text)]
    return "\n\n".join(
        "> " + part.replace("\n", "\n> ") if place % 2 else part for place, part in enumerate(parts) if part.strip()
    )


def _lines(text: str, names: Mapping[str, str]) -> Iterator[str]:
    was = ""
    for line in map(str.strip, text.split("\n")):
        if not was and line[:1].isalnum() and not line.startswith(("h", "bq")):  # as most lines are
            yield _inline(line, names)
            continue
        now = "table" if line.startswith("|") and line.strip("| ") else "list" if _ITEM.match(line) else ""
        if was != now and line and (was == "table" or now == "table"):
            yield ""
        if now == "table":
            cells = [_inline(cell.strip(), names) for cell in _CELL.findall(line)]
            yield f"| {' | '.join(cells)} |" + (f"\n|{' --- |' * len(cells)}" if was != now else "")
        else:
            yield _line(line, names)
        was = now


def _line(line: str, names: Mapping[str, str]) -> str:
    if item := _ITEM.match(line):
        indent = "".join("   " if mark == "#" else "  " for mark in item[1][:-1])
        return f"{indent}{'1.' if item[1][-1] == '#' else '-'} {_inline(line[item.end() :], names)}"
    if heading := _HEADING.match(line):
        return f"{'#' * int(heading[1])} {_inline(line[heading.end() :], names)}"
    if line.startswith("bq. "):
        return f"> {_inline(line[4:], names)}\n"
    return "\n---" if line == "----" else _inline(line, names)


def _inline(text: str, names: Mapping[str, str]) -> str:
    def convert(found: re.Match[str]) -> str:
        if found["code"]:
            return f"`` {found['code']} ``" if "`" in found["code"] else f"`{found['code']}`"
        if found["account"]:
            return f"@{names.get(found['account'], found['account'])}"
        if found["address"]:
            return f"[{found['words']}](<{found['address']}>)" if found["words"] else f"<{found['address']}>"
        if found["image"]:
            return f"(image: {found['image']})"
        if found["mark"]:
            return f"{_MARKS[found['mark']]}{_inline(found['marked'], names)}{_MARKS[found['mark']]}"
        return "\n" if found["break"] else found["bare"] or ""

    return _INLINE.sub(convert, text) if _INLINE_MARK.search(text) else text
