import socket
import sys

import pytest

from crewroom.cli.production.knocking import ignore_new_connections


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the filter.")
def test_a_closing_port_serves_those_who_wait_and_refuses_later_ones_before_they_send():
    with (
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_connection(port.getsockname()) as early,
        socket.socket() as late,
    ):
        ignore_new_connections(port)
        late.setblocking(False)
        late.connect_ex(port.getsockname())
        early.sendall(b"POST")

        with port.accept()[0] as served:
            assert served.recv(4) == b"POST"
        port.settimeout(0.05)
        with pytest.raises(TimeoutError):
            port.accept()
        port.close()

        late.settimeout(20)
        with pytest.raises(ConnectionRefusedError):
            late.recv(1)
