"""Task lists: items that begin with `[ ]` or `[x]`."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from workspace.text import shorten
from workspace.tokens import digest

BOX = re.compile(r"\[[ xX]\]")
_TASK = re.compile(rf"{BOX.pattern}\s+(?=\S)")


def tasks(parser: MarkdownIt) -> None:
    """A markdown-it plugin. It lists each task's line and words in env["tasks"]."""
    parser.core.ruler.before("inline", "tasks", _mark_tasks)
    parser.add_render_rule("task", _render_task)


def basis_of(text: str) -> str:
    """Names a text whatever is ticked in it, so that two people's ticks don't conflict."""
    return digest(BOX.sub("", text))[:16]


def _mark_tasks(state: StateCore) -> None:
    found = state.env["tasks"] = []
    for item, paragraph, inline in zip(state.tokens, state.tokens[1:], state.tokens[2:], strict=False):
        box = item.type == "list_item_open" and paragraph.type == "paragraph_open" and _TASK.match(inline.content)
        if box and inline.map:
            inline.content = inline.content[box.end() :]
            inline.children = [Token("task", "", 0, meta={"number": len(found), "done": box[0][1] != " "})]
            found.append((inline.map[0], shorten(inline.content, 200)))


def _render_task(_: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: dict[str, Any]) -> str:
    task = tokens[index].meta
    words = shorten("".join(" " if "break" in part.type else part.content for part in tokens[index + 1 :]), 200)
    states = " checked" * task["done"] + " disabled" * (not env["setting"].may_tick)
    return f'<input type="checkbox" data-task="{task["number"]}" aria-label="{escape(words)}"{states}>'
