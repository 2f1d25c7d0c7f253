"""Whether an agent's contract can be kept: when it is saved, and before each run."""

import re
from collections.abc import Collection

from agents import checks
from agents.config import AgentConfig
from agents.contract import RULES_READ, TRACKER_TOOLS
from agents.models import Agent, ToolSettings
from agents.policy_faults import policy_faults
from crewroom.integrations.catalogue import sources
from workspace.inputs import near_miss


def contract_faults(config: AgentConfig, changed: list[str]) -> dict[str, str]:
    faults = _tool_faults(config) if {"tools", "required_tool_calls", "mcp_servers"} & set(changed) else {}
    if "output_schema" in changed and config.output_schema is not None:
        faults |= {".".join(["output_schema", *path]): why for path, why in checks.schema_faults(config.output_schema)}
    for place, rule in enumerate(config.review_rules if "review_rules" in changed else ()):
        if fault := checks.condition_fault(rule.when, RULES_READ) or _mistyped_field(rule.when, config):
            faults[f"review_rules.{place}.when"] = f"In “{rule.name}”: {fault}"
    if {"policy", "tool_contracts", "mcp_servers", "required_tool_calls"} & set(changed):
        faults |= policy_faults(config, catalogue=lambda: {name: one.arguments for name, one in sources().items()})
    return faults


def _mistyped_field(condition: str, config: AgentConfig) -> str:
    """Only a near miss, since an output may have fields that its schema doesn't name."""
    declared = (config.output_schema or {}).get("properties")
    known: dict[str, Collection[str]] = {
        "input": [field.name for field in config.input_form],
        "output": declared if isinstance(declared, dict) else {},
    }
    for whole, name in re.findall(r"(?<![\w.\"'])(input|output)\.(\w+)\b(?!\s*\()", condition):
        if name not in known[whole] and (hint := near_miss(name, known[whole])):
            return f"The {whole} has no field {name}.{hint}"
    return ""


def _tool_faults(config: AgentConfig) -> dict[str, str]:
    if not (config.tools or config.required_tool_calls):
        return {}
    catalogue, servers = [*sources(), *TRACKER_TOOLS], {server.name for server in config.mcp_servers}
    faults = {}
    for setting in ("tools", "required_tool_calls"):
        for place, name in enumerate(getattr(config, setting)):
            server, _, tool = name.partition(".")
            if name in catalogue and server in servers:
                faults[f"{setting}.{place}"] = f"{name} could also be a tool of the MCP server {server}. Rename that."
            elif name not in catalogue and not (server in servers and tool):
                hint = near_miss(name, catalogue) or " Name one of the catalogue, or an MCP server's as server.tool."
                faults[f"{setting}.{place}"] = f"There is no tool {name}.{hint}"
            elif name not in (*config.tools, *TRACKER_TOOLS) and not config.has_mcp_tool(server, tool):
                faults[f"{setting}.{place}"] = f"{name} is required, so add it to the agent's tools too."
    return faults


def what_tools_lack(agent: Agent, config: AgentConfig | None = None) -> str:
    config = config or agent.accepted_version.config
    own = {*TRACKER_TOOLS, *(server.name for server in config.mcp_servers)}
    if not (names := [name for name in config.tools if name.partition(".")[0] not in own]):
        return ""
    settings = ToolSettings.of(agent.workspace_id)
    lacking = [
        sources()[name].lacks(settings) if name in sources() else f"{name} is no longer installed on this server."
        for name in names
    ]
    return " ".join(dict.fromkeys(filter(None, lacking)))
