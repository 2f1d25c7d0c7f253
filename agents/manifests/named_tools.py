"""Names in an agent's policy and contracts that saving the agent lets pass, since only its teams can tell. Pure."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from agents.config import AgentConfig
from agents.manifests.declared import Declared
from agents.manifests.faults import Fault
from agents.policy import KINDS, NO_POLICY, OWN_TOOLS
from workspace.inputs import near_miss


@dataclass(frozen=True)
class NamedTools:
    agent: Declared
    config: AgentConfig
    catalogue: Collection[str]
    of_teams: Collection[str] | None  # their messages and delegations, if all of those are known

    def faults(self) -> Iterator[Fault]:
        known = ("*", *OWN_TOOLS, *(self.of_teams or ()))
        for field, name in () if self.of_teams is None else self._in_policy():
            if "." not in name and name not in known:
                hint = near_miss(name, [*known, *self._listed])
                yield self.agent.fault(field, f"There is no tool, message or delegation called {name}.{hint}")
        for name in () if "mcp_servers" in self.agent.faulty else self.config.tool_contracts:
            if (server := name.partition(".")[0]) not in self._servers and name not in self.catalogue:
                message = f"{self.agent.slug} has no MCP server called {server}.{near_miss(server, self._servers)}"
                yield self.agent.fault(f"tool_contracts.{name}", message)

    def warnings(self) -> Iterator[Fault]:
        """Offline, an MCP server's tools are known only from what the agent says of them."""
        for field, name in () if self.agent.faulty & {"tools", "tool_contracts"} else self._in_policy():
            server, _, tool = name.partition(".")
            if server in self._servers and tool not in ("", "*") and name not in self._listed:
                message = f"{name} is not under tool_contracts, so it counts as acting, and its spelling is unchecked."
                yield self.agent.fault(field, message)

    def _in_policy(self) -> Iterator[tuple[str, str]]:
        for kind in KINDS:
            for place, rule in enumerate((self.config.policy or NO_POLICY).rules(kind)):
                yield f"policy.{kind}.{place}", rule.tool

    @property
    def _servers(self) -> list[str]:
        return [server.name for server in self.config.mcp_servers]

    @property
    def _listed(self) -> list[str]:
        return [*self.config.tool_contracts, *self.config.tools]
