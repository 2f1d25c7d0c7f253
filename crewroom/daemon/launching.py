"""Starts a run's programs behind its gateway, and in a sandbox if they are to have one."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from crewroom.daemon.gateway.gateway import Gateway
from crewroom.daemon.gateway.keys import Keys
from crewroom.daemon.processes import ProcessTree
from crewroom.daemon.run import Run
from crewroom.daemon.sandbox.enclosure import launch_in_sandbox
from crewroom.daemon.sandbox.walls import Walls


def open_gateway(
    run: Run,
    owner: AsyncExitStack,
    *,
    is_sandboxed: bool,
    keys: Keys | None = None,
    providers: Sequence[str] = (),
    tunnels: Sequence[str] = (),
) -> Gateway:
    gateway = Gateway(run, keys or Keys(conceals=is_sandboxed), providers, tunnels)
    owner.push_async_callback(gateway.close)
    if not is_sandboxed:
        gateway.listen_on_this_computer()
    return gateway


async def launch(
    run: Run,
    gateway: Gateway,
    argv: Sequence[str],
    environment: Mapping[str, str],
    owner: AsyncExitStack,
    *,
    folder: Path,
    walls: Walls | None = None,
) -> ProcessTree:
    if gateway.is_sandboxed:
        return await launch_in_sandbox(run, gateway, argv, environment, owner, walls=walls or Walls(), folder=folder)
    if gateway.meters:
        trusted = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"), str(run.computer.authority.bundle))
        environment = {**environment, **trusted, **gateway.proxy_variables()}
    return await owner.enter_async_context(run.computer.launcher.launch(argv, environment, folder))
