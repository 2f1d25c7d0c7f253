"""YAML for people to read and keep in git, which any reader of it takes the same way."""

import re
import sys
from typing import Any

import yaml

from agents.manifests.text import UNREADABLE, Bare

_NEEDS_ESCAPES = re.compile(f"{UNREADABLE.pattern}|[\r\ufeff\U0010ffff]")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        """Left alone, it would put a whole text on one line because of a tab or a trailing space."""
        event = self.event
        wants_block = isinstance(event, yaml.ScalarEvent) and event.style == "|"
        style = super().choose_scalar_style()
        return "|" if wants_block and not self.simple_key_context else style


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    if _NEEDS_ESCAPES.search(text) or text.startswith("\t") or text != text.strip("\xa0\u202f"):
        style = '"'
    elif "\n" in text:
        style = "|" if text.strip() else '"'
    elif not isinstance(Bare(text).value, str):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def to_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
