"""What all the runs of one daemon share."""

import asyncio
from weakref import WeakValueDictionary

from crewroom.daemon.gateway.authority import Authority
from crewroom.daemon.gateway.hosts import AllowedHosts
from crewroom.daemon.gateway.registries import Registries
from crewroom.daemon.gateway.upstream import Upstream
from crewroom.daemon.limits import Limits
from crewroom.daemon.processes import Launcher
from crewroom.daemon.sandbox.support import Mode, SandboxSupport
from crewroom.daemon.server import Server
from crewroom.daemon.slots import Slots
from crewroom.daemon.spool import Spool
from crewroom.daemon.state import Credentials, StateFolder


class Locks:
    """By name. Each lasts while someone holds or waits for it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())


class Computer:
    def __init__(
        self, credentials: Credentials, state: StateFolder, limits: Limits, spool: Spool, sandbox: Mode
    ) -> None:
        rules = limits.rules
        self.server, self.state, self.limits, self.spool = Server(credentials), state, limits, spool
        self.launcher, self.slots, self.locks = Launcher(state.root), Slots(rules.max_runs), Locks()
        self.sandbox, self.authority = SandboxSupport(sandbox), Authority(state.root)
        self.upstream = Upstream(self.authority)
        self.hosts = AllowedHosts(rules.allow_host, takes_more=not rules.fixed_hosts)
        self.registries = Registries(rules.registry, self.upstream, ask_managers=not rules.fixed_hosts)
