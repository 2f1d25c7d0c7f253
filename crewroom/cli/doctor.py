"""`crewroom doctor`."""

import json
import re
import shutil
import subprocess
from dataclasses import asdict, dataclass

import typer

from crewroom.cli.client import AsJson

OLDEST_GIT = (2, 32)  # it no longer follows a .gitignore or .gitattributes that is a link


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    needed: bool = True


def doctor(as_json: AsJson = False) -> None:
    """Check what this computer needs to run agents safely, and say what to install."""
    # Imported here so that the other commands don't wait for them.
    from crewroom.daemon.adapters import NEEDS_NODE, OLDEST_NODE
    from crewroom.daemon.profiles import PROFILES
    from crewroom.daemon.sandbox.support import sandbox_problem

    problem = sandbox_problem()
    without = "Until then coding tools ask a person before each command, and set-up commands don't run."
    tools = [
        profile.label for name, profile in PROFILES.items() if shutil.which(name) or shutil.which(profile.command[0])
    ]
    findings = [
        Finding("Sandbox", not problem, f"{problem} {without}" if problem else "Bubblewrap works."),
        _version("Git", "git", OLDEST_GIT, f"Install git {'.'.join(map(str, OLDEST_GIT))} or newer.", needed=True),
        _version("Node.js", "node", (OLDEST_NODE,), f"For Claude Code and Codex: {NEEDS_NODE}", needed=False),
        Finding(
            "Coding tools",
            bool(tools),
            ", ".join(tools) or "Install Claude Code, Codex, OpenCode or Gemini CLI.",
            False,
        ),
    ]
    lines = (f"{'ok' if found.ok else 'MISSING':<9}{found.name:<14}{found.detail}" for found in findings)
    typer.echo(json.dumps([asdict(found) for found in findings]) if as_json else "\n".join(lines))
    raise typer.Exit(any(found.needed and not found.ok for found in findings))


def _version(name: str, program: str, oldest: tuple[int, ...], advice: str, *, needed: bool) -> Finding:
    said = (
        subprocess.run([program, "--version"], capture_output=True, text=True).stdout if shutil.which(program) else ""
    )
    if not (found := re.search(r"\d+(\.\d+)+", said)):
        return Finding(name, False, advice, needed)
    is_recent = tuple(map(int, found[0].split("."))) >= oldest
    return Finding(name, is_recent, found[0] if is_recent else f"{found[0]} is too old. {advice}", needed)
