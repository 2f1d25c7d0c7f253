"""A small process that stands between the daemon and one tool, and leaves none of the tool's processes behind.

On Linux it adopts every orphan below it, so a double fork or a new session is no way out. It ends them all when the
tool exits or the control socket closes, which also happens when the daemon is killed.

It runs as a script, without site packages. It reads one marshalled (argv, environment, folder, with_channel) from the
socket, and answers in lines: `started` or `error MESSAGE`, then `ended STATUS` once nothing is left. The channel is a
second socket to the daemon, which the tool gets as descriptor 3.

One starts for each run, so it imports little: `signal` and `contextlib` would nearly double its start.
"""

import _signal as signal  # type: ignore[import-not-found]
import ctypes
import marshal
import os
import select
import sys
import time

PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS = 1.0  # between SIGTERM and SIGKILL


def descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else []):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:  # noqa: PTH123
                children.setdefault(int(stat.read().rpartition(b")")[2].split()[1]), []).append(int(name))
        except (OSError, IndexError):
            continue
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found


class Keeper:
    def __init__(self, control: int, channel: int) -> None:
        self.control, self.channel, self.tool = control, channel, 0
        self.status: int | None = None
        self.signals, wakeup = os.pipe()
        os.set_inheritable(control, False)
        os.set_inheritable(channel, False)
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def serve(self) -> None:
        try:
            argv, environment, folder, with_channel = marshal.load(os.fdopen(self.control, "rb", closefd=False))
        except (EOFError, OSError):
            return
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)
        try:
            os.chdir(folder)
            restored = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these, and a child would too
            passed = [(os.POSIX_SPAWN_DUP2, self.channel, 3)] * with_channel
            # A group, within the keeper's own session: a Python built for old systems, as conda's is, lacks `setsid`.
            self.tool = os.posix_spawn(argv[0], argv, environment, file_actions=passed, setpgroup=0, setsigdef=restored)
        except (OSError, ValueError) as error:
            self.say(f"error {getattr(error, 'strerror', error)}")
            return
        self.say("started")
        os.closerange(0, 3)  # the pipes are the tool's now
        self.wait_for_an_end()
        self.end_all()
        self.say(f"ended {self.status}")

    def say(self, line: str) -> None:
        try:
            os.write(self.control, f"{line}\n".encode())
        except OSError:
            return

    def reap(self) -> bool:
        """Whether any child is still alive."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.tool and self.status is None:
                    self.status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def wait_for_an_end(self) -> None:
        watched = select.poll()
        watched.register(self.control, select.POLLIN)
        watched.register(self.signals, select.POLLIN)
        while self.reap() and self.status is None:
            if self.control in dict(watched.poll()) or set(os.read(self.signals, 4096)) != {signal.SIGCHLD}:
                return

    def end_all(self) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        if self.reap():
            self.signal_all(signal.SIGTERM)
        while self.reap():
            if time.monotonic() > deadline:
                self.signal_all(signal.SIGKILL)
            if select.select([self.signals], [], [], 0.1)[0]:
                os.read(self.signals, 4096)

    def signal_all(self, number: int) -> None:
        for pid in descendants() or [-self.tool]:
            try:
                os.kill(pid, number)
            except OSError:
                continue


if __name__ == "__main__":
    Keeper(*map(int, sys.argv[1:])).serve()
    os._exit(0)  # the standard streams are closed, and Python would try to flush them
