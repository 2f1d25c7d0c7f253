"""A configuration with its secrets, and how changes apply to it. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.config import AgentChanges, AgentConfig, McpAddress, McpServer, PlainSettings, Secrets

# These run with the owner's computer, secrets and bill, so another person's change waits for the owner.
EXECUTED = (
    *("instructions", "runtime", "model", "default_effort", "service_tier", "cli_args", "env", "mcp_servers"),
    *("side_effect_policy", "policy", "tool_contracts", "fallback_model", "skills", "context_files", "tools"),
    *("input_form", "output_type", "output_schema", "required_tool_calls", "review_rules"),
    *("max_cost_eur", "max_minutes", "max_tokens", "monthly_budget_eur"),
)

type _Server = tuple[McpServer, dict[str, str], dict[str, str]]  # with the values of its headers and variables


@dataclass(frozen=True)
class Setup:
    config: AgentConfig
    secrets: Secrets

    def with_changes(self, changes: AgentChanges) -> "Setup":
        given = changes.model_fields_set
        fields = {name: getattr(changes, name) for name in given & {"name", *PlainSettings.model_fields}}
        secrets = self.secrets.model_copy(update={"env": _merged(self.secrets.env, changes.env)})
        if "mcp_servers" in given:
            servers = changes.mcp_servers
            secrets.mcp_headers = {
                s.name: _merged(self.secrets.mcp_headers.get(s.name, {}), s.headers) for s in servers
            }
            secrets.mcp_env = {s.name: _merged(self.secrets.mcp_env.get(s.name, {}), s.env) for s in servers}
            fields["mcp_servers"] = [
                McpServer(
                    **server.model_dump(exclude={"headers", "env"}),
                    headers=sorted(secrets.mcp_headers[server.name]),
                    env=sorted(secrets.mcp_env[server.name]),
                )
                for server in servers
            ]
        return Setup(self.config.model_copy(update={**fields, "env": sorted(secrets.env)}), secrets)

    def with_config(self, **fields: object) -> "Setup":
        return Setup(self.config.model_copy(update=fields), self.secrets)

    def with_servers(self, addresses: Sequence[McpAddress], *holders: "Setup") -> "Setup":
        """Each takes its credentials from the first of the holders that has it at the very same address."""
        servers, secrets = [], Secrets(env=self.secrets.env)
        for address in addresses:
            held = (holder._servers().get(address.name) for holder in holders)
            same = (found[1:] for found in held if found and _address(found[0]) == _address(address))
            headers, env = next(same, ({}, {}))
            secrets.mcp_headers[address.name], secrets.mcp_env[address.name] = headers, env
            servers.append(McpServer(**_address(address), headers=sorted(headers), env=sorted(env)))
        return Setup(self.config.model_copy(update={"mcp_servers": servers}), secrets)

    def executing_as(self, other: "Setup") -> "Setup":
        """This setup, with all that is executed taken from the other."""
        executed = {name: getattr(other.config, name) for name in EXECUTED}
        return Setup(self.config.model_copy(update=executed), other.secrets)

    def with_edit(self, *, before: "Setup", after: "Setup") -> "Setup":
        """Repeats here an edit made to another setup. Variables, servers and pins that it left alone stay."""
        fields = {name: value for name, value in after.config if value != getattr(before.config, name)}
        env = _edited(self.secrets.env, before.secrets.env, after.secrets.env)
        own, old, new = self._servers(), before._servers(), after._servers()
        servers = _edited(own, old, new) | {
            name: _edited_server(own[name], old[name], new[name]) for name in own.keys() & old.keys() & new.keys()
        }
        contracts = (side.config.tool_contracts for side in (self, before, after))
        fields["tool_contracts"] = _edited(*contracts)
        for field in ("skills", "context_files"):
            pins = _edited(*({pin.name: pin for pin in getattr(side.config, field)} for side in (self, before, after)))
            fields[field] = [pins[name] for name in sorted(pins)]
        fields |= {"env": sorted(env), "mcp_servers": [server for server, _, _ in servers.values()]}
        secrets = Secrets(
            env=env,
            mcp_headers={name: headers for name, (_, headers, _) in servers.items()},
            mcp_env={name: variables for name, (_, _, variables) in servers.items()},
        )
        return Setup(self.config.model_copy(update=fields), secrets)

    def _servers(self) -> dict[str, _Server]:
        secrets = self.secrets
        return {s.name: (s, secrets.mcp_headers[s.name], secrets.mcp_env[s.name]) for s in self.config.mcp_servers}

    def differences_from(self, other: "Setup") -> list[str]:
        """The names of the settings that differ, a secret's value included."""
        mine, theirs = self._comparable(), other._comparable()
        return [name for name in mine if mine[name] != theirs[name]]

    def _comparable(self) -> dict[str, object]:
        return {**dict(self.config), "env": self.secrets.env, "mcp_servers": self._servers()}

    def without_secrets(self) -> "Setup":
        servers = [server.model_copy(update={"headers": [], "env": []}) for server in self.config.mcp_servers]
        blank = {server.name: dict[str, str]() for server in servers}
        config = self.config.model_copy(update={"env": [], "mcp_servers": servers})
        return Setup(config, Secrets(mcp_headers=blank, mcp_env=blank))


def _merged(stored: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in {**stored, **changes}.items() if value is not None}


def _address(server: McpAddress) -> dict[str, Any]:
    return server.model_dump(include=set(McpAddress.model_fields))


def _edited_server(base: _Server, before: _Server, after: _Server) -> _Server:
    """Part by part, or a new credential would go to an address that was only proposed."""
    moved = _address(before[0]) != _address(after[0])
    headers, env = _edited(base[1], before[1], after[1]), _edited(base[2], before[2], after[2])
    if moved and _address(after[0]) != _address(base[0]):  # nor may one that the editor didn't see go along
        headers = {name: value for name, value in headers.items() if name in after[1]}
        env = {name: value for name, value in env.items() if name in after[2]}
    return (
        (after if moved else base)[0].model_copy(update={"headers": sorted(headers), "env": sorted(env)}),
        headers,
        env,
    )


def _edited[V](base: Mapping[str, V], before: Mapping[str, V], after: Mapping[str, V]) -> dict[str, V]:
    kept = {name: value for name, value in base.items() if name in after or name not in before}
    return kept | {name: value for name, value in after.items() if before.get(name) != value}
