"""What is known of one tool call, put together from an ACP tool's updates."""

from dataclasses import dataclass, field
from typing import Any, Literal

from crewroom.protocol import Diff, ToolCall


@dataclass
class Call:
    id: str
    name: str = ""  # the tool's own name for what is called
    first_title: str = ""  # set before the model's arguments were known
    title: str = ""
    kind: str = "other"
    status: Literal["pending", "in_progress", "completed", "failed"] = "pending"
    input: Any = None
    output: str = ""
    diffs: list[Diff] = field(default_factory=list)
    locations: list[str] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)  # written by the tool, never by the model

    @property
    def has_ended(self) -> bool:
        return self.status in {"completed", "failed"}

    def event(self) -> ToolCall:
        # Not validated here: scrubbing first cuts down input that is nested too deeply for that.
        return ToolCall.model_construct(
            id=self.id,
            title=self.title or self.name or "Tool call",
            action=self.kind,
            status=self.status,
            input=self.input or ({"paths": self.locations} if self.locations else None),
            output=self.output,
            diffs=self.diffs,
        )


def dig(value: Any, *keys: str) -> Any:
    """The value under these nested keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
