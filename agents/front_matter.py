"""Reads a SKILL.md's YAML."""

import json
import re
from typing import Any

import yaml
from yaml import AliasEvent, CollectionEndEvent, CollectionStartEvent, YAMLError
from yaml.reader import ReaderError

MAX_DEPTH = 20
_KEY = re.compile(r"^[ \xa0]*([\w-]+:\xa0)?", re.MULTILINE)
# People write `description: Use when: …` or `argument-hint: [a] [b]`, which isn't YAML, and coding tools accept it.
_UNQUOTED = re.compile(r"^([\w-]+): +([^\s\"'|>&*#].*)$", re.MULTILINE)


def read_fields(text: str) -> dict[str, Any]:
    """Every value is text, as it was written: `version: 1.10` is not a number."""
    text = _KEY.sub(lambda key: key[0].replace("\N{NO-BREAK SPACE}", " "), text)  # as pasted from a web page
    try:
        fields = _load(text)
    except ReaderError:
        raise ValueError("The front matter holds a control character. Remove it.") from None
    except YAMLError as error:
        try:
            fields = _load(_UNQUOTED.sub(lambda line: f"{line[1]}: {json.dumps(line[2], ensure_ascii=False)}", text))
        except YAMLError:
            mark = getattr(error, "problem_mark", None)
            where = f" at line {mark.line + 2}" if mark else ""
            raise ValueError(f"The front matter is not valid YAML{where}. Put the value in quotes.") from None
    if not isinstance(fields, dict):
        raise ValueError("The front matter should be lines such as name: code-review.")
    metadata = fields.pop("metadata", None)
    if isinstance(metadata, dict):  # the specification allows only text, yet many nest their own
        fields["metadata"] = {
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for key, value in metadata.items()
        }
    elif metadata:
        fields["metadata"] = {"metadata": str(metadata)}
    return fields


def _load(text: str) -> Any:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if isinstance(event, AliasEvent) or depth > MAX_DEPTH:
            raise ValueError(f"Front matter can have no aliases, and at most {MAX_DEPTH} levels.")
    return yaml.load(text, yaml.BaseLoader)
