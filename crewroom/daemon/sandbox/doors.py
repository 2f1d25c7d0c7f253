"""The daemon's end of a doorman: it hands the sandbox's listening sockets to the gateway."""

import asyncio
import socket
import struct
from contextlib import suppress
from pathlib import Path

from crewroom.daemon.gateway.gateway import Gateway

_PORT = struct.Struct("!H")
_LISTENING = "0A"


class Doors:
    def __init__(self, channel: socket.socket, gateway: Gateway) -> None:
        self._channel, self._gateway, self._loop = channel, gateway, asyncio.get_running_loop()
        self.ports = gateway.inner_ports()
        self._refusals: socket.socket | None = None
        self._loop.add_reader(channel, self._take_socket)
        gateway.hosts.watchers.add(self._open_new)

    def close(self) -> None:
        self._gateway.hosts.watchers.discard(self._open_new)
        self._loop.remove_reader(self._channel)
        if self._refusals:
            self._hear_refusals()
            self._loop.remove_reader(self._refusals)
            self._refusals.close()

    def _open_new(self) -> None:
        for port in self._gateway.inner_ports() - self.ports:
            self.ports.add(port)
            with suppress(OSError):
                self._channel.send(_PORT.pack(port))

    def _take_socket(self) -> None:
        try:
            message, descriptors, _, _ = socket.recv_fds(self._channel, _PORT.size, 1)
        except BlockingIOError:
            return
        except OSError:
            descriptors = []
        if not descriptors:
            self._loop.remove_reader(self._channel)
            return
        inside = socket.socket(fileno=descriptors[0])
        inside.set_inheritable(False)
        inside.setblocking(False)
        if port := _PORT.unpack(message)[0]:
            self._gateway.listen_on(inside, port)
        else:
            self._refusals = inside
            self._loop.add_reader(inside, self._hear_refusals)

    def _hear_refusals(self) -> None:
        """Worth telling only if the computer has that port: otherwise a tool is waiting for a server of its own."""
        assert self._refusals
        ports = set()
        with suppress(BlockingIOError):
            for _ in range(200):
                packet = self._refusals.recv(64)
                ports.add(_PORT.unpack_from(packet, 4 * (packet[0] & 15))[0])
        for port in ports and ports & listening_ports():
            self._gateway.report_blocked(f"localhost:{port}", "unlisted")


def listening_ports() -> set[int]:
    tables = [path.read_text() for path in Path("/proc/self/net").glob("tcp*") if path.name in ("tcp", "tcp6")]
    rows = [line.split() for table in tables for line in table.splitlines()[1:]]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}
