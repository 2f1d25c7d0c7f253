"""What a prompt says of the answer that the agent owes. Pure."""

import json

from agents.config import AgentConfig
from agents.contract import OutputType, for_a_model
from runs.answers import CONTENT, SOURCES

_ONLY_JSON = "Your final message must be JSON and nothing else"


def contract_in_prompt(config: AgentConfig, content_guide: str) -> str:
    """`content_guide` says how to write the content of its kind of deliverable, if that has any."""
    parts = []
    if names := ", ".join(map(for_a_model, config.required_tool_calls)):
        parts.append(f"Before you answer, call each of these tools with success, or the run fails: {names}.")
    if config.output_schema is not None:
        schema = json.dumps(config.output_schema, ensure_ascii=False)
        parts.append(f"{_ONLY_JSON}, and must fit this JSON Schema:\n\n{schema}")
    if config.output_schema is not None and config.output_schema.get("type", "object") == "object":
        parts.append(
            f'Beside its fields, add "{SOURCES}": for each field, a list of where you found it, as the URL, the name '
            'of the tool or of the file, or "input". Name no source that you did not use.'
        )
        if content_guide:
            parts.append(f'Add "{CONTENT}" too: the {config.output_type} that people will read. {content_guide}')
    elif content_guide and config.output_schema is None:
        parts.append(f"{_ONLY_JSON}: the content of a {config.output_type}, which Crewroom lays out. {content_guide}")
    elif config.output_type == OutputType.JSON and config.output_schema is None:
        parts.append(f"{_ONLY_JSON}.")
    if config.review_rules:
        parts.append("A person may have to review your answer before it is delivered, so post it nowhere yourself.")
    return "\n\n".join(["# Your answer", *parts]) if parts else ""


def what_was_wrong(faults: list[str], answer: str) -> str:
    listed = "\n".join(f"- {fault}" for fault in faults)
    return (
        f"Your last answer was:\n\n{answer}\n\nIt was not accepted:\n\n{listed}\n\n"
        "Mend that, without repeating the work that is done, and give the whole answer again."
    )
