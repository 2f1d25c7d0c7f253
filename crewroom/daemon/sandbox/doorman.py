"""Starts bubblewrap, and gives the daemon sockets inside the sandbox's network, which has no other way out.

It runs as a script under a keeper, without site packages, and stays outside the sandbox's files and processes.
On descriptor 3 it reads one marshalled (bwrap, options, argv, ports), then any further ports. For each it sends back a
listening socket. Before those it sends, as port 0, a socket that hears of every connection refused inside.
"""

import ctypes
import fcntl
import json
import marshal
import os
import select
import signal
import socket
import struct
import sys
from contextlib import suppress

CHANNEL = 3
PORT = struct.Struct("!H")
NS_GET_USERNS, IP_FREEBIND, SO_ATTACH_FILTER = 0xB701, 15, 26
SYS_PIDFD_OPEN = 434  # on every architecture but Alpha and MIPS
# Classic BPF, on an IPv4 packet: keep a TCP segment only if it is a reset with the sequence number 0.
REFUSALS = [
    (0xB1, 0, 0, 0),
    (0x50, 0, 0, 13),
    (0x45, 0, 3, 4),
    (0x40, 0, 0, 4),
    (0x15, 0, 1, 0),
    (6, 0, 0, 64),
    (6, 0, 0, 0),
]

libc = ctypes.CDLL(None)  # a Python built for old systems, as conda's is, lacks os.memfd_create and os.pidfd_open


def start(bwrap: str, options: list[str], argv: list[str]) -> tuple[int, int, int]:
    """Returns bubblewrap's process id, the sandbox's, and a pipe whose closing lets the tool start."""
    listed = libc.memfd_create(b"options", 0)  # they hold the environment, which a command line would show
    os.write(listed, b"".join(os.fsencode(option) + b"\0" for option in options))
    os.lseek(listed, 0, os.SEEK_SET)
    (told, info), (block, release) = os.pipe(), os.pipe()
    passed = {"--args": listed, "--info-fd": info, "--block-fd": block}
    for descriptor in passed.values():
        os.set_inheritable(descriptor, True)
    flags = [word for flag, descriptor in passed.items() for word in (flag, str(descriptor))]
    pid = os.posix_spawn(bwrap, [bwrap, *flags, "--", *argv], {}, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    for descriptor in passed.values():
        os.close(descriptor)
    with os.fdopen(told) as file:
        if not (said := file.read()):
            sys.exit(125)  # bubblewrap has said why
    return pid, json.loads(said)["child-pid"], release


def enter_network_of(pid: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    os.setns(fcntl.ioctl(network, NS_GET_USERNS), os.CLONE_NEWUSER)
    os.setns(network, os.CLONE_NEWNET)


def send_listeners(channel: socket.socket, port: int) -> None:
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        with suppress(OSError), socket.socket(family) as listener:  # the tool may have the port; IPv6 may be off
            listener.setsockopt(socket.SOL_IP, IP_FREEBIND, 1)  # loopback may not be up yet
            listener.bind((address, port))
            listener.listen(512)
            socket.send_fds(channel, [PORT.pack(port)], [listener.fileno()])


def send_refusals(channel: socket.socket) -> None:
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in REFUSALS))
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP) as refusals:
        refusals.setsockopt(
            socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", len(REFUSALS), ctypes.addressof(program))
        )
        socket.send_fds(channel, [PORT.pack(0)], [refusals.fileno()])


def main() -> int:
    channel = socket.socket(fileno=CHANNEL)
    channel.set_inheritable(False)
    size = int.from_bytes(channel.recv(4, socket.MSG_WAITALL))
    bwrap, options, argv, ports = marshal.loads(channel.recv(size, socket.MSG_WAITALL))
    pid, inside, release = start(bwrap, options, argv)
    try:
        enter_network_of(inside)
    except OSError as error:
        print(f"Can't enter the sandbox's network: {error}", file=sys.stderr)
        os.kill(inside, signal.SIGKILL)
        return 125
    send_refusals(channel)
    for port in ports:
        send_listeners(channel, port)
    os.close(release)
    os.closerange(0, 3)  # the pipes are the tool's now
    ended = libc.syscall(SYS_PIDFD_OPEN, pid, 0)
    while ended not in select.select([CHANNEL, ended], [], [])[0]:
        if not (wanted := channel.recv(PORT.size, socket.MSG_WAITALL)):
            return 125  # the daemon is gone, and the sandbox dies with this process
        send_listeners(channel, *PORT.unpack(wanted))
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) % 256


if __name__ == "__main__":
    os._exit(main())
