"""From a manifest to the changes that make an agent match it."""

from collections.abc import Iterator
from typing import Any

from agents.config import AgentConfig, Secrets
from agents.manifests.definition import AT_THE_TOP, THE_WORKSPACES_OWN, AgentManifest, Server
from agents.manifests.references import people_called, runtime_called
from agents.models import Agent, Runtime
from agents.setup import Setup
from workspace.errors import Invalid
from workspace.principal import Principal

_BLANK = Setup(AgentConfig(name=""), Secrets())


def settings_for(by: Principal, manifest: AgentManifest, agent: Agent | None) -> tuple[dict[str, Any], dict[str, str]]:
    """As `AgentChanges` takes them, with the faults of what it names in vain. A default is given like any value."""
    spec, faults = manifest.spec, dict[str, str]()
    settings = {name: value for name, value in spec if name not in (*THE_WORKSPACES_OWN, "env")}
    settings |= {name: getattr(manifest, name) for name in AT_THE_TOP}
    settings |= {"name": manifest.metadata.name} if agent else dict(manifest.metadata)
    settings["mcp_servers"] = list(_servers(spec.mcp_servers, agent))
    if "access" in spec.model_fields_set:
        settings["access"] = dict(spec)["access"]
    try:
        if "allowed_members" in spec.model_fields_set:
            settings["allowed_members"] = people_called(by, spec.allowed_members)
    except Invalid as refusal:
        faults |= refusal.fields
    try:
        if spec.runtime:
            settings["runtime"] = runtime_called(by, spec.runtime, agent)
        elif agent is None or agent.awaits_default_runtime:
            wanted = _BLANK.with_config(**dict(spec)).config
            default = Runtime.objects.default_that_suits(wanted, agent.owner if agent else by.member)
            settings["runtime"] = default and default.pk
    except Invalid as refusal:
        faults |= refusal.fields
    return settings, faults


def _servers(declared: list[Server], agent: Agent | None) -> Iterator[dict[str, Any]]:
    """Each is left only the credentials that were given for its address."""
    holders = [agent.latest_version.unseal(), agent.accepted_version.unseal()] if agent else [_BLANK]
    had, kept = holders[0].secrets, _BLANK.with_servers(declared, *holders).secrets
    for server in declared:
        yield dict(server) | {
            "headers": dict.fromkeys(had.mcp_headers.get(server.name, ())) | kept.mcp_headers[server.name],
            "env": dict.fromkeys(had.mcp_env.get(server.name, ())) | kept.mcp_env[server.name],
        }
