from agents.config import AgentConfig
from runs.models import Run


def materials_in_prompt(run: Run, config: AgentConfig, *, has_checkout: bool) -> str:
    """What the prompt says of the agent's skills and context files."""
    return ""
