"""Whether a call stays inside the run's folder, and so needs no person's approval."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crewroom.daemon.calls import Call
from crewroom.daemon.profiles.base import Profile
from crewroom.protocol import MATERIALS_FOLDER

PATH_KEYS = {"path", "file_path", "filepath", "notebook_path", "dir_path", "movepath", "move_path", "parentdir"}
PATTERN_KEYS = {"pattern", "glob", "include"}
# Writing one of these could turn a tool's asking off, or have it or git run code.
SETTINGS = re.compile(
    r"\.(git|gitconfig|gitmodules|claude|claude\.json|codex|opencode|gemini|agents|mcp\.json|env|envrc|npmrc|husky"
    r"|vscode|idea|ripgreprc|bashrc|bash_profile|profile|zshrc|zshenv|tool-versions|mise)"
    r"|\.env\.(?!example$|sample$).*|opencode\.jsonc?|bunfig\.toml|\.?mise\.toml"
    f"|{MATERIALS_FOLDER}"
)
# Tools expand `~`, `$HOME`, `@file` and URLs, and trim spaces, each in its own way.
PLAIN_PATH = re.compile(r"(?![\s~@$%\"']|\w+:)[^\0\\]+(?<!\s)")


def paths_in(call: Call) -> list[str]:
    return [*call.locations, *(diff.path for diff in call.diffs), *values_under(PATH_KEYS, call.input)]


def only_reads(call: Call, profile: Profile, materials: Path, working_folder: Path) -> bool:
    """Whether it reads the agent's own skills or context files, which lie beside a checkout."""
    paths = paths_in(call)
    reads = call.kind == "read" and not call.diffs and profile.only_touches_files(call) and bool(paths)
    return reads and all(
        PLAIN_PATH.fullmatch(path) and is_inside(str(working_folder / path), materials, writing=False) for path in paths
    )


def stays_inside(call: Call, profile: Profile, folder: Path) -> bool:
    paths = paths_in(call)
    if profile.searches_files(call):
        patterns = values_under(PATTERN_KEYS, call.input)
        if not call.input or any(re.search(r"\.\.|(^|[{,\s])[/~]", pattern) for pattern in patterns):
            return False
        return all(is_inside(path, folder, writing=False) for path in paths)
    writing = call.kind != "read" or bool(call.diffs)
    return (
        profile.only_touches_files(call) and bool(paths) and all(is_inside(p, folder, writing=writing) for p in paths)
    )


def values_under(keys: set[str], value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from values_under(keys, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.lower() in keys and isinstance(item, str):
                yield from filter(None, [item])
            else:
                yield from values_under(keys, item)


def is_inside(path: str, folder: Path, *, writing: bool) -> bool:
    if not PLAIN_PATH.fullmatch(path):
        return False
    try:
        # A tool may drop `link/..` as text, or follow the link first. Both must stay inside.
        tidied = Path(os.path.normpath(folder / path))
        targets = [Path(os.path.realpath(folder / path)), Path(os.path.realpath(tidied))]
        if not all(target.is_relative_to(folder) for target in targets):
            return False
        if any(target.is_file() and target.stat().st_nlink > 1 for target in targets):
            return False  # it has another name, which may be outside
    except (OSError, ValueError):
        return False
    names = [name for p in (tidied, *targets) if p.is_relative_to(folder) for name in p.relative_to(folder).parts]
    return not (writing and any(SETTINGS.fullmatch(unicodedata.normalize("NFKC", name).casefold()) for name in names))
