from agents.models.agents import Agent, AgentGroupPermission, AgentUserPermission, AgentVersion
from agents.models.daemons import Daemon, PairingCode
from agents.models.runtimes import Runtime, RuntimeGroupPermission, RuntimeUserPermission

__all__ = [
    "Agent",
    "AgentGroupPermission",
    "AgentUserPermission",
    "AgentVersion",
    "Daemon",
    "PairingCode",
    "Runtime",
    "RuntimeGroupPermission",
    "RuntimeUserPermission",
]
