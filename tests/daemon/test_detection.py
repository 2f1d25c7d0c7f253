"""Finding tools, and an adapter that can't be installed. The real installation is in tests/coding_tools."""

import pytest

from crewroom import protocol
from tests.daemon.stand_in import wait_for


def latest_tools(server):
    lists = server.all(protocol.Hello | protocol.ToolsChanged)
    return {tool.name: tool for tool in lists[-1].tools} if lists else {}


@pytest.mark.parametrize(
    ("programs", "detail"),
    [
        ({}, "needs Node.js and npm"),
        ({"node": "echo v20.1.0", "npm": "exit 0"}, "Node.js v20.1.0, which is too old"),
        ({"node": "echo v22.1.0", "npm": "echo no network >&2; exit 1"}, "no network"),
    ],
)
def test_a_tool_without_its_adapter_says_what_is_missing(server, tmp_path, programs, detail):
    (tmp_path / "bin").mkdir()
    for name, script in {"claude": "exit 1", **programs}.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    server.spawn(env={"PATH": str(tmp_path / "bin")})
    wait_for(lambda: server.all(protocol.Claim))
    assert {name: tool.state for name, tool in latest_tools(server).items()} == {"claude": "needs_adapter"}

    server.send(protocol.InstallAdapter(tool="left-pad"))
    server.send(protocol.InstallAdapter(tool="claude"))
    wait_for(lambda: detail in latest_tools(server)["claude"].detail)
    assert latest_tools(server)["claude"].state == "needs_adapter"
