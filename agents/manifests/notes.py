"""What whoever applies a manifest should know, or has still to do."""

from collections.abc import Iterator

from agents.config import AgentConfig
from agents.manifests.definition import Spec
from agents.models import Agent, Runtime


def secret_notes(agent: Agent, spec: Spec, before: AgentConfig | None) -> Iterator[str]:
    now = _credentials(agent.config)
    if lost := [name for name in (_credentials(before) if before else ()) if name not in now]:
        yield f"{agent.name} loses {', '.join(lost)}: a credential is kept only for the address that it was given for."
    lacking = [name for name in spec.env if name not in agent.config.env]
    if lacking := lacking + [name for name in _credentials(spec) if name not in now]:
        yield f"{agent.name} has no value for {', '.join(lacking)}. Add each in its settings."


def _credentials(settings: AgentConfig | Spec) -> list[str]:
    return [f"{server.name}'s {name}" for server in settings.mcp_servers for name in (*server.headers, *server.env)]


def state_notes(agent: Agent) -> Iterator[str]:
    if agent.archived:
        yield f"{agent.name} is archived. Restore it to run it."
    if agent.awaits_acceptance:
        owner, number = agent.owner.actor.name, agent.accepted_version.number
        yield f"Runs of {agent.name} use version {number} until {owner}, who owns it, accepts the change."


def runtime_note(agent: Agent) -> str:
    if agent.config.runtime:
        return ""
    waits, default = f"{agent.name} has no runtime, so its runs wait.", Runtime.objects.default_for(agent.owner)
    if default and (faults := default.option_faults(agent.config)):
        name, offer = next(iter(faults.items()))
        return f"{waits} The workspace's default doesn't have its {name}. {offer} Change that, or name a runtime."
    if agent.awaits_default_runtime:
        return f"{waits} It takes the workspace's default once an admin chooses one on the Runtimes page."
    return f"{waits} Choose one in its settings, or name one as spec.runtime."
