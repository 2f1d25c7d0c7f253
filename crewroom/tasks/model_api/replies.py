"""A streamed reply, as the transcript shows it and as the purse counts it."""

from collections.abc import Callable

from genai_prices import Usage
from pydantic_ai.messages import (
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
)

from crewroom.daemon.prices import BYTES_A_TOKEN
from crewroom.daemon.transcript import Transcript


def show(event: ModelResponseStreamEvent, transcript: Transcript) -> None:
    match event:
        case PartStartEvent(part=TextPart(content=text), previous_part_kind=before):
            transcript.write("message", f"\n\n{text}" if before == "text" else text)
        case PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
            transcript.write("message", text)
        case PartStartEvent(part=ThinkingPart(content=text), previous_part_kind=before):
            transcript.write("thought", f"\n\n{text}" if before == "thinking" else text)
        case PartDeltaEvent(delta=ThinkingPartDelta(content_delta=str(text))):
            transcript.write("thought", text)


def usage_of(reply: ModelResponse, max_tokens: int, size_of_request: Callable[[], int]) -> Usage:
    """A reply that was cut off or tells no usage is charged by its size, so that the limits still bind."""
    usage, received = reply.usage, reply.usage.output_tokens
    if reply.finish_reason is None or not usage.input_tokens:
        said = [getattr(part, "content", None) or getattr(part, "args", None) or "" for part in reply.parts]
        received = max(received, min(max_tokens, sum(len(str(text)) for text in said) // BYTES_A_TOKEN))
    return Usage(
        input_tokens=usage.input_tokens or size_of_request() // BYTES_A_TOKEN,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=received,
    )
