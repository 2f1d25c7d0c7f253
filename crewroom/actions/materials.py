from agents.config import AgentChanges
from agents.setup import Setup
from workspace.principal import Principal


def with_materials(by: Principal, setup: Setup, changes: AgentChanges) -> Setup:
    """Pins the skills and context files that the changes give."""
    return setup
