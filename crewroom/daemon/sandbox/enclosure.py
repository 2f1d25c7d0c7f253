"""Starts one of a run's programs in a sandbox."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from crewroom import data_folder
from crewroom.daemon.environment import CERTIFICATES, PROXIES
from crewroom.daemon.gateway.gateway import Gateway
from crewroom.daemon.processes import ProcessTree
from crewroom.daemon.run import Run
from crewroom.daemon.sandbox.doors import Doors
from crewroom.daemon.sandbox.support import DOORMAN, request_for
from crewroom.daemon.sandbox.toolchains import managers, toolchains
from crewroom.daemon.sandbox.walls import Walls

_TRUST = (*CERTIFICATES, "PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "CODEX_CA_CERTIFICATE")


async def launch_in_sandbox(
    run: Run,
    gateway: Gateway,
    argv: Sequence[str],
    environment: Mapping[str, str],
    owner: AsyncExitStack,
    *,
    walls: Walls,
    folder: Path,
) -> ProcessTree:
    """`argv` is the computer's owner's or Crewroom's own, so the files that it names can be read."""
    computer, rules = run.computer, run.computer.limits.rules
    run.user_home.mkdir(mode=0o700, parents=True, exist_ok=True)
    trusted = str(computer.authority.bundle)
    inside = {name: value for name, value in environment.items() if name not in PROXIES} | managers()
    inside |= await computer.registries.variables() | dict.fromkeys(_TRUST, trusted) | gateway.proxy_variables()
    inside |= {
        "HOME": str(run.user_home),
        "TMPDIR": "/tmp",
        "SSL_CERT_DIR": "/etc/ssl/certs",
        "NODE_USE_ENV_PROXY": "1",
    }
    own = [Path(word) for word in argv if word.startswith("/") and word not in run.assignment.args]
    named = filter(os.path.isfile, own)
    common = Walls(
        writable=[run.user_home],
        readable=[
            *toolchains(os.environ.get("PATH", os.defpath), named),
            *map(Path, rules.allow_read),
            computer.authority.bundle,
        ],
        hidden=[Path.home(), computer.state.root, data_folder.locate(), *map(Path, rules.deny_read)],
    )
    options = (common + run.walls + walls).options(folder, inside)
    tree = await owner.enter_async_context(computer.launcher.launch(DOORMAN, {}, Path("/"), with_channel=True))
    doors = Doors(tree.channel, gateway)
    owner.callback(doors.close)
    await asyncio.get_running_loop().sock_sendall(tree.channel, request_for(options, argv, sorted(doors.ports)))
    return tree
