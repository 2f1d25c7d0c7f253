from agents.models.agents import Agent, AgentGroupPermission, AgentUserPermission, AgentVersion
from agents.models.daemons import Daemon, PairingCode
from agents.models.providers import Provider
from agents.models.runtimes import Runtime, RuntimeGroupPermission, RuntimeUserPermission
from agents.models.skills import Skill, StoredFile
from agents.models.teams import Seat, Team
from agents.models.tool_settings import ToolSettings

__all__ = [
    "Agent",
    "AgentGroupPermission",
    "AgentUserPermission",
    "AgentVersion",
    "Daemon",
    "PairingCode",
    "Provider",
    "Runtime",
    "RuntimeGroupPermission",
    "RuntimeUserPermission",
    "Seat",
    "Skill",
    "StoredFile",
    "Team",
    "ToolSettings",
]
