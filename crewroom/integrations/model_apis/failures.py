"""What a provider's error means, in words that a person can act on."""

import re
from enum import Enum, auto

from pydantic_ai import exceptions as errors
from pydantic_ai.exceptions import ModelAPIError

from agents.providers import Connection
from crewroom.integrations.model_apis.wire import is_forbidden, why_unreachable
from crewroom.masking import Masker
from workspace.text import shorten


class Fault(Enum):
    PASSING = auto()  # the same call may work in a moment
    QUOTA = auto()
    KEY = auto()
    MODEL = auto()
    TOO_LONG = auto()
    NO_EFFORT = auto()
    NO_SUMMARY = auto()  # of its thinking, which OpenAI shows only to verified organisations
    NO_TOOLS = auto()
    REPLY_LIMIT = auto()  # it allows fewer tokens for a reply than were offered
    REJECTED = auto()  # for something else in the request
    OTHER = auto()


# Compatible servers share no error codes: these are the words of Ollama, llama.cpp, vLLM, LM Studio and OpenRouter.
_BY_WORDS = {
    Fault.NO_TOOLS: r"not support(ed)? (for )?(tools|tool use|tool call|function call)|support tool use|--jinja"
    r"|enable-auto-tool-choice|(tools|tool calling|function calling)\W* (is|are) not supported",
    Fault.NO_SUMMARY: r"reasoning[. ]summar",
    Fault.NO_EFFORT: r"reasoning[._ ]effort|support thinking|think value|budget_tokens"
    r"|thinking\W.*not (supported|permitted)",
    Fault.REPLY_LIMIT: r"max_(completion_|output_|new_)?tokens|in the (completion|output)|\d output tokens",
    Fault.TOO_LONG: r"context (size|length|window)|prompt is too long",
}
_PASSING = (
    errors.ModelRateLimitError,
    errors.ModelUnavailableError,
    errors.ModelServerError,
    errors.ModelConnectionError,
    errors.ModelEmptyResponseError,
)


def fault_in(error: ModelAPIError) -> Fault:
    if is_forbidden(error):
        return Fault.OTHER
    if isinstance(error, errors.ModelQuotaExceededError):
        return Fault.QUOTA
    if isinstance(error, errors.ModelAuthenticationError):
        return Fault.KEY
    if isinstance(error, errors.ModelRequestRejectedError | errors.ModelServerError):
        said = _said(error).lower()
        if fault := next((fault for fault, words in _BY_WORDS.items() if re.search(words, said)), None):
            return fault
    if isinstance(error, errors.ModelContextWindowExceededError) or getattr(error, "status_code", 0) == 413:
        return Fault.TOO_LONG
    if isinstance(error, errors.ModelNotFoundError):
        return Fault.MODEL
    if isinstance(error, errors.ModelRequestRejectedError):
        return Fault.REJECTED
    return Fault.PASSING if isinstance(error, _PASSING) or error.in_stream else Fault.OTHER


def explain(error: ModelAPIError, connection: Connection) -> str:
    if isinstance(error, errors.ModelConnectionError):
        return why_unreachable(error, connection)
    host, model = connection.host, error.model_name
    said = shorten(" ".join(Masker([connection.api_key]).mask(_said(error)).split()), 400).rstrip(".")
    match fault_in(error):
        case Fault.KEY:
            return f"{host} refused the key: “{said}”. An admin can enter another under Settings, Models."
        case Fault.QUOTA:
            return f"The account at {host} is out of credit or quota: “{said}”."
        case Fault.MODEL:
            return f"{host} has no model {model} at this address: “{said}”. Choose another model."
        case Fault.TOO_LONG | Fault.REPLY_LIMIT:
            return f"This is more than {model} can hold: “{said}”. Start a new chat, or choose a larger model."
        case Fault.NO_TOOLS:
            return f"{model} takes no tools, and this agent needs its own: “{said}”. Choose another model."
        case Fault.PASSING if isinstance(error, errors.ModelRateLimitError):
            return f"{host} is limiting the rate of calls: “{said}”."
        case Fault.PASSING:
            return f"{host} is overloaded or failing: “{said}”."
    return f"{host} refused the call, or its reply can't be read: “{said}”. Check the model and the address."


def _said(error: ModelAPIError) -> str:
    said = error.body
    while isinstance(said, dict):
        said = said.get("error") or said.get("message") or said.get("detail")
    return said if said and isinstance(said, str) else error.message
