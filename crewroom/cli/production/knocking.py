"""Closing a port resets the connections that wait to be accepted, and a proxy can't send a POST again.

So the port first ignores new ones. Their clients knock again a second later, are refused, and go elsewhere.
"""

import ctypes
import socket
import struct
import sys

_SO_ATTACH_FILTER = 26
_TCP_FLAGS, _SYN, _ACK = 13, 0x02, 0x10
_PROGRAM = (  # in classic BPF: an operation, where to jump if true and if false, and a value
    (0x30, 0, 0, _TCP_FLAGS),  # load that byte
    (0x54, 0, 0, _SYN | _ACK),  # and
    (0x15, 0, 1, _SYN),  # if equal
    (0x06, 0, 0, 0),  # drop the packet
    (0x06, 0, 0, 2**32 - 1),  # keep it whole
)


def ignore_new_connections(listening: socket.socket) -> None:
    """Only Linux can."""
    if sys.platform == "linux":
        program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in _PROGRAM))
        where = struct.pack("HP", len(_PROGRAM), ctypes.addressof(program))
        listening.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, where)
