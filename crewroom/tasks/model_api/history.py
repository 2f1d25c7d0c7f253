"""The messages of one conversation: continuing it, sizing it, and making it shorter."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from uuid import UUID, uuid4

from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from crewroom import protocol
from crewroom.actions.conversations import Step
from crewroom.actions.side_effects import MAX_RESULT
from crewroom.daemon.clipping import clip, storable
from crewroom.masking import map_strings
from runs.models import Conversation, ToolUse
from runs.repeats import NOT_MADE, reply_of, what_is_known

SHORTEST_RESULT = 1_000  # characters


class History:
    def __init__(self, id: UUID, messages: list[ModelMessage], *, earlier: int = 0, whole_prompt: str = "") -> None:
        self.id, self.messages, self.is_resumed = id, messages, bool(messages)
        self._earlier = earlier  # how many of the messages are other runs'
        self._whole_prompt = whole_prompt if earlier else ""  # until this run has had a reply
        self._has_heard = False  # a reply, under this lease
        self._counted = (0, 0)  # by the provider: the first so many messages, with the tools, are so many tokens

    @classmethod
    def of(cls, assignment: protocol.Assignment) -> "History":
        """With the new prompt. Reads the database. One that is missing or can't be read is begun afresh."""
        try:
            stored = Conversation.objects.get(pk=UUID(assignment.resume_session))
            messages = ModelMessagesTypeAdapter.validate_json(stored.messages)
        except (Conversation.DoesNotExist, ValueError):
            messages = []
        if not (messages and assignment.resume_prompt):
            history = cls(uuid4(), [])
            history.tell([UserPromptPart(assignment.prompt)])
            return history
        is_own = str(stored.run_id) == assignment.lease.run
        history = cls(stored.pk, messages, earlier=0 if is_own else len(messages), whole_prompt=assignment.prompt)
        results = _as_recorded(last, stored.run_id) if isinstance(last := messages[-1], ModelResponse) else []
        history.tell([*results, UserPromptPart(assignment.resume_prompt)])
        return history

    def tell(self, parts: Sequence[ModelRequestPart]) -> None:
        """Joins a request that was never answered, since some models insist on taking turns."""
        if self.messages and isinstance(last := self.messages[-1], ModelRequest):
            said = [part.content for part in parts if isinstance(part, UserPromptPart)]
            kept = [part for part in last.parts if not (isinstance(part, UserPromptPart) and part.content in said)]
            self.messages, parts = self.messages[:-1], [*kept, *parts]
        self.messages.append(ModelRequest(parts=parts))

    def hear(self, reply: ModelResponse) -> None:
        for part in reply.parts:
            _make_encodable(part)
        self.messages.append(reply)
        self._whole_prompt, self._has_heard = "", True
        if reply.usage.input_tokens:
            self._counted = (len(self.messages), reply.usage.input_tokens + reply.usage.output_tokens)

    def step(self) -> Callable[[], Step]:
        """As it stands now, to be written out later."""
        messages, has_heard = list(self.messages), self._has_heard
        return lambda: Step(self.id, ModelMessagesTypeAdapter.dump_json(messages).decode(), is_progress=has_heard)

    def most_tokens(self, *, besides: int) -> int:
        """No tokenizer makes more than one token of a byte. `besides` is the size of the tools."""
        count, tokens = self._counted
        return (tokens or besides) + _size(self.messages[count:])

    @property
    def size(self) -> int:
        return _size(self.messages)

    @property
    def earlier_size(self) -> int:
        return _size(self.messages[: self._earlier]) if self._earlier else 0

    @property
    def has_calls(self) -> bool:
        return any(isinstance(message, ModelResponse) and message.tool_calls for message in self.messages)

    def begin_afresh(self) -> bool:
        if not self._whole_prompt:
            return False
        self.messages = [ModelRequest.user_text_prompt(self._whole_prompt)]
        self._earlier, self._whole_prompt = 0, ""
        return True

    def forget_oldest(self) -> bool:
        """About half of what earlier runs said. Each turn's prompt repeats the instructions, so those stay."""
        starts = [index for index, message in enumerate(self.messages[: self._earlier + 1]) if index and _asks(message)]
        if not (starts or (self._earlier and len(self.messages[0].parts) > 1)):
            return False
        start = starts[(len(starts) - 1) // 2] if starts else 0
        asked = [part for part in self.messages[start].parts if isinstance(part, UserPromptPart)]
        asked = asked if starts else asked[-1:]  # lastly, prompts that were never answered
        self.messages = [ModelRequest(parts=asked), *self.messages[start + 1 :]]
        self._earlier, self._counted = max(0, self._earlier - start), (0, 0)
        return True

    def clip_results(self) -> bool:
        """The longest, to a third. The calls themselves stay, so that none that acted is forgotten."""
        results = [part for message in self.messages for part in message.parts if isinstance(part, ToolReturnPart)]
        longest = max((len(str(part.content)) for part in results), default=0)
        if longest <= SHORTEST_RESULT:
            return False
        limit = max(SHORTEST_RESULT, longest // 3)
        self.messages = [_clipped(message, limit) for message in self.messages]
        self._counted = (0, 0)
        return True


def keyed_calls(reply: ModelResponse) -> dict[str, ToolCallPart]:
    """Not by their own ids, since small servers number each reply's calls from nought."""
    return {f"{reply.timestamp.timestamp():.6f} {place}": call for place, call in enumerate(reply.tool_calls)}


def _as_recorded(reply: ModelResponse, run_id: UUID) -> list[ToolReturnPart]:
    """The results of the calls that a run was stopped among. One that has no record was never made."""
    calls = keyed_calls(reply)
    uses = {use.key: use for use in ToolUse.objects.filter(run=run_id, key__in=calls)}
    results = []
    for key, call in calls.items():
        use = uses.get(key)
        if use is None or (use.outcome == ToolUse.Outcome.SENT and not use.acts):
            told = NOT_MADE
        else:
            kept = f" Its reply, or the first {MAX_RESULT:,} characters:\n{reply_of(use)}" if reply_of(use) else ""
            told = f"The run was stopped, and this is Crewroom's record of the call. {what_is_known(use)}{kept}"
        was_made = use is not None and use.outcome in (ToolUse.Outcome.SUCCEEDED, ToolUse.Outcome.DONE)
        results.append(
            ToolReturnPart(call.tool_name, told, call.tool_call_id, outcome="success" if was_made else "failed")
        )
    return results


def _make_encodable(part: ModelResponsePart) -> None:
    """JSON can spell half a character, which could be neither stored nor sent back."""
    if isinstance(part, TextPart | ThinkingPart):
        part.content = storable(part.content)
    elif isinstance(part, ToolCallPart):
        part.tool_name, part.args = storable(part.tool_name), map_strings(part.args, storable)


def _asks(message: ModelMessage) -> bool:
    return any(isinstance(part, UserPromptPart) for part in message.parts)


def _clipped(message: ModelMessage, limit: int) -> ModelMessage:
    if not isinstance(message, ModelRequest):
        return message
    parts = [
        ToolReturnPart(part.tool_name, clip(str(part.content), limit), part.tool_call_id, outcome=part.outcome)
        if isinstance(part, ToolReturnPart)
        else part
        for part in message.parts
    ]
    return replace(message, parts=parts)


def _size(messages: list[ModelMessage]) -> int:
    return len(ModelMessagesTypeAdapter.dump_json(messages))
