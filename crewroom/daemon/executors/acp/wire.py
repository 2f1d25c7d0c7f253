"""The parts of ACP's messages that the daemon reads.

The package's own models are strict about all the rest, and drop fields that the real tools send.
"""

from typing import Any

from pydantic import BaseModel, Field, model_validator
from pydantic.alias_generators import to_camel


class Message(BaseModel, alias_generator=to_camel):
    meta: dict[str, Any] = Field(default={}, alias="_meta")

    @model_validator(mode="before")
    @classmethod
    def null_is_absent(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data or {}
        )


class McpCapabilities(Message):
    http: bool = False


class Capabilities(Message):
    load_session: bool = False
    mcp_capabilities: McpCapabilities = McpCapabilities()


class Initialized(Message):
    agent_capabilities: Capabilities = Capabilities()


class OptionValue(Message):
    value: str = ""
    name: str = ""
    options: list["OptionValue"] = []  # if it is a group


class Option(Message):
    id: str
    name: str = ""
    category: str = ""
    current_value: Any = None
    options: list[OptionValue] = []


class Mode(Message):
    id: str


class Modes(Message):
    current_mode_id: str = ""
    available_modes: list[Mode] = []


class Model(Message):
    model_id: str
    name: str = ""


class Models(Message):
    available_models: list[Model] = []


class SessionState(Message):
    session_id: str = ""
    config_options: list[Option] = []
    modes: Modes = Modes()
    models: Models = Models()  # the older way to offer them


class Block(Message):
    type: str = ""
    text: str = ""


class Chunk(Message):
    content: Block = Block()
    message_id: str = ""


class CallContent(Message):
    type: str = ""
    content: Block = Block()
    path: str = ""
    old_text: str | None = None
    new_text: str = ""


class Location(Message):
    path: str = ""


class CallUpdate(Message):
    tool_call_id: str
    name: str = ""
    title: str = ""
    kind: str = ""
    status: str = ""
    raw_input: Any = None
    raw_output: Any = None
    content: list[CallContent] = []
    locations: list[Location] = []


class PlanStep(Message):
    content: str = ""
    status: str = "pending"


class PlanUpdate(Message):
    entries: list[PlanStep] = []


class PermissionOption(Message):
    option_id: str
    kind: str


class PermissionRequest(Message):
    tool_call: CallUpdate
    options: list[PermissionOption]


class Tokens(Message):
    input_tokens: int = 0
    cached_write_tokens: int = 0
    output_tokens: int = 0


class TurnEnd(Message):
    stop_reason: str = "end_turn"
    usage: Tokens | None = None
