"""What is enforced around a tool, in the words of its runtime's page."""

from crewroom.daemon.computer import Computer
from crewroom.daemon.programs import Program
from crewroom.daemon.sandbox.support import Mode

_WALLS = (
    "In a sandbox, where it works without asking. It writes only in the run's folder, reads only that and installed "
    "programs, and reaches only {}Crewroom, package registries (to download) and hosts that the computer's owner "
    "allows."
)
_FREE = "it can do whatever the computer's owner can"


def confinement_of(program: Program, computer: Computer) -> tuple[bool, str]:
    """Whether it is in a sandbox, and the whole of it."""
    sandbox, profile = computer.sandbox, program.profile
    if profile is None and program.name not in computer.limits.rules.confine:
        return False, f"Not confined, and it never asks: {_FREE}. It inherits none of the daemon's keys."
    if profile is None:
        return (
            not sandbox.problem,
            f"It is to be confined, so it can't run. {sandbox.problem}" if sandbox.problem else _WALLS.format(""),
        )
    if sandbox.mode == Mode.ON:
        unmetered = "" if profile.package else " Only calls to a `--model-url` are metered."
        return True, _WALLS.format("its model, ") + unmetered
    if sandbox.mode == Mode.OFF:
        return False, f"The daemon was started with `--sandbox off`. It never asks, and {_FREE}."
    why = sandbox.problem if sandbox.wanted == Mode.ON else "The daemon was started with `--sandbox ask`."
    return (
        False,
        f"No sandbox. {why} {profile.asks} What a person allows runs with all the rights of the computer's owner.",
    )
