"""What differs between two versions of an agent, in words. A secret's value is never among them."""

import shlex
from dataclasses import dataclass

from agents.config import Access, AgentConfig, Secrets
from agents.models import AgentVersion, Runtime
from crewroom.web.diffs import DiffLine, compare
from workspace.models import Actor

LABELS = {
    "default_effort": "Thinking level",
    "max_concurrent_runs": "Runs at once",
    "allowed_members": "Chosen people",
    "env": "Variables",
    "cli_args": "CLI arguments",
    "mcp_servers": "MCP servers",
    "side_effect_policy": "Side effects",
    "tool_contracts": "Tools' marks",
    "max_cost_eur": "Euros a run",
    "max_minutes": "Minutes a run",
    "max_tokens": "Tokens a run",
    "monthly_budget_eur": "Euros a month",
}


@dataclass(frozen=True)
class SettingChange:
    label: str
    lines: list[DiffLine]
    secret_note: str


def label_of(setting: str) -> str:
    return LABELS.get(setting, setting.replace("_", " ").capitalize())


def describe_changes(old: AgentVersion, new: AgentVersion, settings: list[str]) -> list[SettingChange]:
    return [
        SettingChange(label_of(name), compare(_in_words(old, name), _in_words(new, name)), _secret_note(old, new, name))
        for name in settings
        if name in AgentConfig.model_fields
    ]


def _in_words(version: AgentVersion, setting: str) -> str:
    config = version.config
    value = getattr(config, setting)
    match setting:
        case "runtime":
            runtime = Runtime.objects.select_related("daemon__owner__actor").filter(pk=value).first()
            owner = f" ({runtime.daemon.owner.actor.name}'s)" if runtime and runtime.daemon else ""
            return f"{runtime.name}{owner}" if runtime else ""
        case "access":
            return str(Access(value).label)
        case "allowed_members":
            return "\n".join(Actor.objects.filter(pk__in=value).order_by("name").values_list("name", flat=True))
        case "tool_contracts":
            return "\n".join(f"{name} {'reads' if value[name].effect == 'read' else 'acts'}" for name in sorted(value))
        case "skills" | "context_files":
            return "\n".join(f"{pin.name} ({pin.digest[:8]})" for pin in value)
        case "cli_args":
            return shlex.join(value)
        case "mcp_servers":
            return "\n".join(
                f"{server.name}: {server.url or shlex.join([server.command, *server.args])}"
                + (f" with {', '.join(names)}" if (names := server.headers + server.env) else "")
                for server in config.mcp_servers
            )
    return "\n".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _secret_note(old: AgentVersion, new: AgentVersion, setting: str) -> str:
    """Names each replaced value, or one could slip past the owner behind a harmless change to the list."""
    if setting not in ("env", "mcp_servers"):
        return ""
    if not (old.sealed_secrets and new.sealed_secrets):
        same_names = _in_words(old, setting) == _in_words(new, setting)
        return "A secret value was replaced." if same_names else ""
    before, after = (_secret_values(version.unseal().secrets, setting) for version in (old, new))
    replaced = [name for name, value in after.items() if before.get(name, value) != value]
    return f"New value for {', '.join(replaced)}." if replaced else ""


def _secret_values(secrets: Secrets, setting: str) -> dict[str, str]:
    if setting == "env":
        return secrets.env
    by_server = [*secrets.mcp_headers.items(), *secrets.mcp_env.items()]
    return {f"{server}'s {name}": value for server, values in by_server for name, value in values.items()}
