"""Bubblewrap's options. Nothing exists in a sandbox unless it is named here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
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
        wanted = dict.fromkeys([*SYSTEM, *self.readable], "read")
        wanted |= dict.fromkeys([*private_system_files(), *(path.resolve() for path in self.hidden)], "hide")
        wanted |= dict.fromkeys(self.writable, "write")
        made: dict[Path, str] = {}
        for path, how in sorted(wanted.items()):
            inherited = next((made[parent] for parent in path.parents if parent in made), "hide")
            if how == inherited or not path.exists():
                continue
            made[path] = how
            if how != "hide":
                yield from ("--bind" if how == "write" else "--ro-bind", str(path), str(path))
            else:
                yield from ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", "/dev/null", str(path))
        for path in [*(path for path, how in made.items() if how == "hide" and path.is_dir()), Path("/")]:
            yield from ("--remount-ro", str(path))
