"""The workspace that is put under load: its people, computers, agents, team and automations."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tests.chaos.outside import CALL_USD, PRICES
from tests.support.providers import add_provider

SLOTS = 2  # of each daemon
FIRST_BUDGET = 1.5 * CALL_USD


@dataclass(frozen=True)
class OnADaemon:
    daemon: int
    takes: float = 0.3
    at_once: int = 3
    calls_on: str = ""
    access: str = "workspace"


ON_DAEMONS = {
    "Worker": OnADaemon(0, takes=1),
    "Single": OnADaemon(1, takes=0.6, at_once=1),
    "Slow": OnADaemon(2, takes=2, at_once=1),
    "Ping": OnADaemon(0, takes=0.1, calls_on="pong"),
    "Pong": OnADaemon(1, takes=0.1, calls_on="ping"),
    "Private": OnADaemon(2, access="only_me"),
    "Relay": OnADaemon(0, calls_on="private"),
    "Member": OnADaemon(1),
    "Hooked": OnADaemon(2),
}


class Crew:
    """Ada owns it all. Milo, an admin, sees her agent Private, and is outside its Access."""

    def __init__(self, system, outside):
        self.ada, self.milo = system.person("Ada", "owner"), system.person("Milo", "admin")
        self.ada.http.timeout = 180  # the first call of a model loads its library, which is slow on a busy machine
        self.ledger = system.folder / "ledger"
        self.ledger.touch()
        self.agents = {}
        self._add_commands(system)
        self._add_models(outside)
        members = [{"member": self.agents["Member"], "role": "Does the work"}]
        self.team = self.ada.post("/v1/teams", name="Desk", leader=self.agents["Leader"], members=members)["id"]
        work = {"agent": self.agents["Hooked"], "prompt": "Look into it."}
        self.hook = self.ada.post("/v1/automations", name="Hook", trigger="webhook", max_runs_per_hour=1000, **work)
        self.clock = self.ada.post("/v1/automations", name="Clock", cron="* * * * *", work="issue", **work)
        # A tick that is already due, since a short run may not see a minute turn.
        this_minute = datetime.now(UTC).replace(second=0, microsecond=0, tzinfo=None)
        system.sql(f"UPDATE runs_automation SET next_run_at = '{this_minute}' WHERE name = 'Clock'")

    def _add_commands(self, system):
        tool = system.folder / "tool.sh"
        tool.write_text(Path(__file__).with_name("tool.sh").read_text())
        names = [f"tool{number}" for number in range(3)]
        for number, name in enumerate(names):
            command = f"{name}=sh {tool} {self.ledger} {os.getpid()}"
            system.add_daemon(f"daemon{number}", self.ada, "--no-detect", "--max-runs", SLOTS, "--command", command)
        runtimes = self.ada.runtimes(*names, seconds=120)
        for name, its in ON_DAEMONS.items():
            runtime, manner = runtimes[names[its.daemon]]["id"], f"Manner: {its.takes} {its.calls_on}"
            self._add(name, runtime=runtime, instructions=manner, max_concurrent_runs=its.at_once, access=its.access)

    def _add_models(self, outside):
        self.ada.patch("/v1/budget", eur_per_usd=1, monthly_budget_eur=10_000)
        runtime = add_provider(self.ada, outside, "openai_compatible", **PRICES)["id"]
        bank = {"mcp_servers": [{"name": "bank", "url": f"{outside.url}/mcp"}], "side_effect_policy": "allow"}
        self._add("Talker", runtime=runtime, max_concurrent_runs=1)
        self._add("Spender", runtime=runtime, monthly_budget_eur=FIRST_BUDGET)
        self._add("Payer", runtime=runtime, **bank)
        self._add("Leader", runtime=runtime)

    def _add(self, name, access="workspace", **settings):
        self.agents[name] = self.ada.post("/v1/agents", name=name, access=access, **settings)["id"]
