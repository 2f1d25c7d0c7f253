"""What an installed daemon keeps of its owner's shell. Any may be a secret, so they are in the private state folder."""

import os
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from crewroom.daemon.disk import write_private
from crewroom.daemon.environment import CERTIFICATES, PROXIES, inherited
from crewroom.daemon.errors import DaemonError
from crewroom.daemon.state import StateFolder
from crewroom.daemon.variables import matches

ALWAYS = (
    *("TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "NO_PROXY", "no_proxy", *PROXIES, *CERTIFICATES),
    *("CLAUDE_CONFIG_DIR", "CLAUDE_SECURESTORAGE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"),  # where sign-ins are
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME"),  # and OpenCode's
    "CREWROOM_DATA_DIR",  # which sandboxes hide
)
SIGN_INS = ("*_API_KEY", "ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "GOOGLE_CLOUD_PROJECT")

_variables = TypeAdapter(dict[str, str])


def choose(named: Sequence[str], passed_on: Sequence[str]) -> dict[str, str]:
    for name in named:
        if name in ("CREWROOM_TOKEN", "CREWROOM_PAIRING_CODE", "CREWROOM_URL"):
            raise DaemonError(f"--keep-env {name}: once it is paired, the daemon has no need of it.")
        if name not in os.environ:
            raise DaemonError("--keep-env takes the name of a variable that is set in this shell, without its value.")
    return inherited((*ALWAYS, *named, *(rule.partition("=")[2] for rule in passed_on)))


def left_behind(kept: dict[str, str]) -> list[str]:
    """Those that a coding tool might miss."""
    return sorted(name for name in os.environ if matches(name, SIGN_INS) and name not in kept)


def save(state: StateFolder, kept: dict[str, str]) -> None:
    write_private(state.variables_file, _variables.dump_json(kept, indent=2).decode(), durable=True)


def restore(state: StateFolder) -> None:
    try:
        os.environ.update(_variables.validate_json(state.variables_file.read_bytes()))
    except (FileNotFoundError, ValidationError):
        raise DaemonError(
            f"{state.variables_file} is missing or damaged. Run `crewroom daemon install` again."
        ) from None
