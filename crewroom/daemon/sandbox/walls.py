"""Bubblewrap's options. Nothing exists in a sandbox unless it is named here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from pathlib import Path

from crewroom.daemon.sandbox.toolchains import SYSTEM, private_system_files

_ISOLATION = "--unshare-all --unshare-user --cap-drop ALL --die-with-parent --new-session --clearenv"
_OWN = "--proc /proc --dev /dev --tmpfs /tmp --dir /var --symlink /tmp /var/tmp"


@dataclass(frozen=True)
class Walls:
    """A deeper path overrules one above it. The daemon makes every writable one, in a folder that no run can write."""

    writable: list[Path] = field(default_factory=list)
    readable: list[Path] = field(default_factory=list)
    hidden: list[Path] = field(default_factory=list)

    def __add__(self, other: "Walls") -> "Walls":
        return replace(self, **{name: own + getattr(other, name) for name, own in vars(self).items()})

    def options(self, folder: Path, environment: Mapping[str, str]) -> list[str]:
        variables = [word for name, value in environment.items() for word in ("--setenv", name, value)]
        return [*_ISOLATION.split(), *_OWN.split(), *self._mounts(), "--chdir", str(folder), *variables]

    def _mounts(self) -> Iterator[str]:
        made = self._overrulings()
        for path, how in made.items():
            if how != "hide":
                yield from ("--bind" if how == "write" else "--ro-bind", str(path), str(path))
            else:
                yield from ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", "/dev/null", str(path))
        for path in [*(path for path, how in made.items() if how == "hide" and path.is_dir()), Path("/")]:
            yield from ("--remount-ro", str(path))

    def _overrulings(self) -> dict[Path, str]:
        """The paths that differ from the folder above them, each before those below it."""
        hidden = [*private_system_files(), *(path.resolve() for path in self.hidden)]
        wanted = dict.fromkeys([*SYSTEM, *self.readable], "read") | dict.fromkeys(hidden, "hide")
        wanted |= dict.fromkeys(self.writable, "write")
        made: dict[Path, str] = {}
        waiting = sorted(wanted)
        while waiting:
            how = wanted[path := heappop(waiting)]
            inherited = next((made[folder] for folder in (path, *path.parents) if folder in made), "hide")
            if how == inherited or not path.exists():
                continue
            made[path] = how
            # A folder that is shown through a link gives all that is in it a second name, which must be hidden too.
            if how == "read" and (real := path.resolve()) != path:
                for alias in (path / secret.relative_to(real) for secret in hidden if secret.is_relative_to(real)):
                    wanted[alias] = "hide"
                    heappush(waiting, alias)
        return made
