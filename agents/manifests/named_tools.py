"""Tools that an agent's policy or contracts name in vain. A mistyped rule would guard nothing. Pure."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from agents.config import AgentConfig
from agents.manifests.declared import Declared
from agents.manifests.faults import Fault
from agents.policy import KINDS, OWN_TOOLS
from workspace.inputs import near_miss


@dataclass(frozen=True)
class NamedTools:
    agent: Declared
    config: AgentConfig
    catalogue: Collection[str]
    of_teams: Collection[str] | None  # their messages and delegations, if all of those are known

    def faults(self) -> Iterator[Fault]:
        contracts = [(f"tool_contracts.{name}", name) for name in self.config.tool_contracts]
        for field, name in (*self._in_policy(), *contracts):
            if why := self._dotted_fault(name) if "." in name else self._plain_fault(name):
                yield self.agent.fault(field, why)

    def warnings(self) -> Iterator[Fault]:
        for field, name in self._in_policy():
            if self._is_unlisted(name) and not self._dotted_fault(name):
                message = f"{name} is not under tool_contracts, so it counts as acting, and its spelling is unchecked."
                yield self.agent.fault(field, message)

    def _in_policy(self) -> Iterator[tuple[str, str]]:
        for kind in KINDS:
            for place, rule in enumerate(self.config.policy.rules(kind) if self.config.policy else ()):
                yield f"policy.{kind}.{place}", rule.tool

    def _plain_fault(self, name: str) -> str:
        if self.of_teams is None or name in (known := ("*", *OWN_TOOLS, *self.of_teams)):
            return ""
        hint = near_miss(name, [*known, *self.config.tool_contracts, *self.config.tools])
        return f"There is no tool, message or delegation called {name}.{hint}"

    def _dotted_fault(self, name: str) -> str:
        server, _, tool = name.partition(".")
        sources = {known.partition(".")[0] for known in self.catalogue}
        if self.agent.faulty & {"mcp_servers", "tools", "tool_contracts"} or name in self.catalogue:
            return ""
        if server in sources and server not in self._servers:
            return "" if tool == "*" else f"There is no tool {name}.{near_miss(name, self.catalogue)}"
        if server not in self._servers:
            hint = near_miss(server, [*self._servers, *sources])
            return f"{self.agent.slug} has no MCP server called {server}.{hint}"
        listed = [one.partition(".")[2] for one in self._listed if one.startswith(f"{server}.")]
        if self._is_unlisted(name) and (close := get_close_matches(tool, listed, 1, 0.8)):
            return f"Nothing declares {name}. Did you mean {server}.{close[0]}? If not, add it to tool_contracts."
        return ""

    def _is_unlisted(self, name: str) -> bool:
        """Offline, an MCP server's tools are known only from what the agent says of them."""
        server, _, tool = name.partition(".")
        is_whole = not self.agent.faulty & {"tools", "tool_contracts"}
        return is_whole and server in self._servers and tool not in ("", "*") and name not in self._listed

    @property
    def _servers(self) -> list[str]:
        return [server.name for server in self.config.mcp_servers]

    @property
    def _listed(self) -> list[str]:
        return [*self.config.tool_contracts, *self.config.tools]
