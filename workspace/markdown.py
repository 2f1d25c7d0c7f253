"""Markdown, parsed one way both for showing it and for finding its mentions, so that the two agree."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from workspace.markdown_limits import finish, limits
from workspace.markdown_tasks import BOX, tasks
from workspace.mentions import Mention, Names
from workspace.models.issues import KEY

MAX_HIGHLIGHTED = 20_000  # characters in one text; some lexers are slow on odd input
MAX_REMEMBERED = 3000  # characters in a text whose rendering is kept

_ATTACHMENT = re.compile(r"attachment:([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


@dataclass(frozen=True)
class Setting:
    """Where a text is shown."""

    base: str = ""  # the address of its workspace
    issues: frozenset[tuple[str, str]] = frozenset()  # the key and title of each issue that it cites
    may_tick: bool = False


_NOWHERE = Setting()


def find_mentions(text: str, names: Names) -> list[Mention]:
    if "@" not in text and "＠" not in text:
        return []
    blocks = _parser.parse(text, {"names": names})
    return [token.meta["mention"] for block in blocks for token in block.children or () if token.type == "mention"]


def attachments_in(text: str) -> set[str]:
    return set(_ATTACHMENT.findall(text))


def render(
    text: str, mentioned: Mapping[str, str] | None = None, setting: Setting = _NOWHERE, *, is_shown_once: bool = False
) -> SafeString:
    """`mentioned` maps each folded name, as it was typed, to the name to show for it."""
    draw = _render if is_shown_once or len(text) > MAX_REMEMBERED else _remembered
    return draw(text, frozenset((mentioned or {}).items()), setting)


def _render(text: str, mentioned: frozenset[tuple[str, str]], setting: Setting) -> SafeString:
    labels = dict(mentioned)
    env = {"names": Names(labels), "labels": labels, "highlight_budget": MAX_HIGHLIGHTED, "setting": setting}
    return mark_safe(_cleaner.clean(_parser.render(text, env)))


_remembered = lru_cache(maxsize=2000)(_render)  # a live page shows the same comments again at each change


def with_tick(text: str, number: int, done: bool) -> tuple[str, str] | None:
    """The text with that task ticked or cleared, and the task's words."""
    env: dict[str, Any] = {"names": Names([])}
    _parser.parse(text, env)
    if number >= len(env["tasks"]):
        return None
    line, words = env["tasks"][number]
    lines_and_ends = re.split(r"(\r\n?|\n)", text)
    lines_and_ends[2 * line] = BOX.sub("[x]" if done else "[ ]", lines_and_ends[2 * line], count=1)
    return "".join(lines_and_ends), words


def as_plain_text(text: str) -> str:
    """Markdown that shows `text` as it is and mentions no one."""
    # Inside a URL a backslash is no escape, so the colon that would begin one is escaped too.
    return re.sub(r"[\\`*_\[\]<>@&~|!#]|:(?=//)", r"\\\g<0>", text.replace("＠", "@"))


def _mark_mentions(state: StateCore) -> None:
    quote_depth = 0
    for block in state.tokens:
        if block.tag == "blockquote":
            quote_depth += block.nesting
        elif block.children and not quote_depth:
            block.children = list(_split_at_mentions(block.children, state.env["names"]))


def _split_at_mentions(tokens: list[Token], names: Names) -> Iterator[Token]:
    link_depth = 0
    for token in tokens:
        if token.tag == "a":
            link_depth += token.nesting
        if token.type != "text" or link_depth:
            yield token
            continue
        position = 0
        for mention in names.find(token.content):
            yield Token("text", "", 0, content=token.content[position : mention.start])
            yield Token("mention", "", 0, content=token.content[mention.start : mention.end], meta={"mention": mention})
            position = mention.end
        yield Token("text", "", 0, content=token.content[position:])


def _link_within_workspace(state: StateCore) -> None:
    setting: Setting = state.env.get("setting", _NOWHERE)
    titles = dict(setting.issues)
    for block in state.tokens if setting.base else ():
        link_depth = 0
        for token in block.children or ():
            link_depth += token.nesting if token.tag == "a" else 0
            for name in token.attrs.keys() & {"href", "src"}:
                if attachment := _ATTACHMENT.fullmatch(str(token.attrs[name])):
                    token.attrs[name], token.meta["is_ours"] = f"{setting.base}/attachments/{attachment[1]}", True
            if titles and token.type == "text" and not link_depth:
                token.type, token.meta["titles"] = "citing", titles


def _render_citing(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: dict[str, Any]) -> str:
    titles = tokens[index].meta["titles"]

    def link(key: re.Match[str]) -> str:
        if key[0] not in titles:
            return key[0]
        return f'<a href="{env["setting"].base}/issues/{key[0]}" title="{escape(titles[key[0]])}">{key[0]}</a>'

    return KEY.sub(link, escape(tokens[index].content))


def _render_mention(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: dict[str, Any]) -> str:
    label = env["labels"].get(tokens[index].meta["mention"].name)
    return escape(tokens[index].content) if label is None else f'<span class="mention">@{escape(label)}</span>'


def _render_image(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    address = escape(str(tokens[index].attrs["src"]))
    words = escape(tokens[index].content) or address
    # Loading a remote image would send whatever its address holds to a stranger.
    shown = f'<img src="{address}" alt="{words}" loading="lazy">' if tokens[index].meta.get("is_ours") else words
    return f'<a href="{address}">{shown}</a>'


def _render_fence(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: dict[str, Any]) -> str:
    code, language = tokens[index].content, tokens[index].info.strip().partition(" ")[0]
    env["highlight_budget"] -= len(code) + 100
    html = highlight_code(code, language) if language and env["highlight_budget"] > 0 else escape(code)
    return f'<pre class="code"><code>{html}</code></pre>'


def highlight_code(code: str, language: str) -> SafeString:
    try:
        return mark_safe(highlight(code, get_lexer_by_name(language, stripnl=False), HtmlFormatter(nowrap=True)))
    except ClassNotFound:
        return mark_safe(escape(code))


_parser = MarkdownIt("gfm-like", {"html": False, "breaks": True}).use(limits).use(tasks)
assert _parser.linkify is not None
_parser.linkify.set({"fuzzy_link": False})  # or README.md would link to Moldova
_parser.core.ruler.before("text_join", "mentions", _mark_mentions)
_parser.core.ruler.push("within_workspace", _link_within_workspace)
_parser.add_render_rule("citing", _render_citing)
_parser.add_render_rule("mention", _render_mention)
_parser.add_render_rule("image", _render_image)
_parser.add_render_rule("fence", _render_fence)
finish(_parser)

_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | {"input"},
    attributes={
        "a": {"href", "title"},
        "ol": {"start"},
        "span": {"class"},
        "pre": {"class"},
        "img": {"src", "alt", "loading"},
        "input": {"type", "checked", "disabled", "data-task", "aria-label"},
    },
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)
