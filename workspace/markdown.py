"""Markdown, parsed one way both for showing it and for finding its mentions, so that the two agree."""

import re
from collections.abc import Iterator, Mapping, Sequence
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

from workspace.markdown_limits import limits
from workspace.mentions import Mention, Names

MAX_HIGHLIGHTED = 20_000  # characters in one text; some lexers are slow on odd input


def find_mentions(text: str, names: Names) -> list[Mention]:
    if "@" not in text and "＠" not in text:
        return []
    blocks = _parser.parse(text, {"names": names})
    return [token.meta["mention"] for block in blocks for token in block.children or () if token.type == "mention"]


def render(text: str, mentioned: Mapping[str, str] | None = None) -> SafeString:
    """`mentioned` maps each folded name, as it was typed, to the name to show for it."""
    labels = mentioned or {}
    html = _parser.render(text, {"names": Names(labels), "labels": labels, "highlight_budget": MAX_HIGHLIGHTED})
    return mark_safe(_cleaner.clean(html))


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


def _render_mention(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: dict[str, Any]) -> str:
    label = env["labels"].get(tokens[index].meta["mention"].name)
    return escape(tokens[index].content) if label is None else f'<span class="mention">@{escape(label)}</span>'


def _render_image_as_link(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    # Loading a remote image would send whatever its address holds to a stranger.
    address = str(tokens[index].attrs["src"])
    return f'<a href="{escape(address)}">{escape(tokens[index].content or address)}</a>'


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


_parser = MarkdownIt("gfm-like", {"html": False, "breaks": True}).use(limits)
assert _parser.linkify is not None
_parser.linkify.set({"fuzzy_link": False})  # or README.md would link to Moldova
_parser.core.ruler.before("text_join", "mentions", _mark_mentions)
_parser.add_render_rule("mention", _render_mention)
_parser.add_render_rule("image", _render_image_as_link)
_parser.add_render_rule("fence", _render_fence)

_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={"a": {"href", "title"}, "ol": {"start"}, "span": {"class"}, "pre": {"class"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)
