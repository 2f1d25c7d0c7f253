"""An agent's configuration: what a version stores, and what may be written to it."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from uuid import UUID

from django.db import models
from pydantic import AfterValidator, BaseModel, Field, model_serializer, model_validator

from agents.contract import InputForm, OutputSchema, OutputType, ReviewRules, ToolNames
from agents.examples import Examples
from agents.materials import ContextFiles, Pinned, Skills
from agents.policy import NO_POLICY, Condition, Passage, Policy
from workspace.inputs import (
    Amount,
    AnySpelling,
    BlankIsNone,
    Filled,
    Input,
    Multiline,
    Name,
    OneLine,
    OneOrSeveral,
    OptionalId,
    Storable,
    distinct,
    is_web_address,
    matching,
)

MAX_INSTRUCTIONS = 60_000
RESERVED_MCP_NAME = "crewroom"


class Access(models.TextChoices):
    ONLY_ME = "only_me", "Only me"
    WORKSPACE = "workspace", "Everyone in the workspace"
    SPECIFIC = "specific", "Specific people"


class SideEffectPolicy(models.TextChoices):
    DENY = "deny", "Refuse"
    CONFIRM = "confirm", "Wait for a person to allow each"
    ALLOW = "allow", "Allow"


Slug = Annotated[
    str,
    Field(max_length=100),
    OneLine,
    AfterValidator(str.lower),
    matching(r"(\w+(-+\w+)*)?", "Use letters, digits and hyphens, such as code-reviewer."),
]
Avatar = Annotated[str, Field(max_length=16), OneLine, Storable]
Description = Annotated[str, Field(max_length=2000), Multiline, Storable]
VariableName = Annotated[
    str,
    Field(max_length=200),
    matching(r"[A-Za-z_][A-Za-z0-9_]*", "Name a variable with letters, digits and _, such as GITHUB_TOKEN."),
    matching(r"(?!CREWROOM_).*", "Crewroom sets the variables that begin with CREWROOM_ itself."),
]
HeaderName = Annotated[
    str, Field(max_length=200), matching(r"[A-Za-z0-9_-]+", "Name a header with letters, digits and hyphens.")
]
Secret = Annotated[str, Field(max_length=32_000), Storable]
HeaderValue = Annotated[Secret, matching(r"[\t -~]*", "A header's value is one line of ASCII text.")]
Variables = Annotated[dict[VariableName, Secret | None], Field(max_length=100)]
Arguments = Annotated[list[Annotated[str, Field(max_length=1000), Storable]], Field(max_length=50)]
Option = Annotated[str, Field(max_length=200), OneLine, Storable]
Starter = Annotated[str, Field(max_length=500), OneLine, Storable, Filled]


class McpAddress(Input):
    name: Annotated[str, matching(r"[A-Za-z0-9_-]{1,60}", "Name a server with up to 60 letters, digits, - and _.")]
    url: Annotated[str, Field(max_length=2000), OneLine, Storable] = ""
    command: Annotated[str, Field(max_length=1000), OneLine, Storable] = ""
    args: Arguments = []

    @model_validator(mode="after")
    def check_address(self) -> Self:
        if RESERVED_MCP_NAME in self.name.lower():
            raise ValueError(f"Choose a name without “{RESERVED_MCP_NAME}”, which is Crewroom's own server.")
        if bool(self.url) == bool(self.command):
            raise ValueError("Give either a URL or a command.")
        if self.url and not is_web_address(self.url):
            raise ValueError("Give a whole URL that begins with https:// or http://, such as https://example.com/mcp.")
        if "@" in urlsplit(self.url).netloc:
            raise ValueError("Put credentials in a header, where they are encrypted, and not in the URL.")
        return self


class McpServer(McpAddress):
    """As stored and shown: the names of its credentials, without their values."""

    headers: list[str] = []
    env: list[str] = []


class McpServerInput(McpAddress):
    headers: Annotated[dict[HeaderName, HeaderValue | None], Field(max_length=20)] = {}
    env: Variables = {}


FieldPath = Annotated[
    str,
    Field(max_length=200),
    Storable,
    matching(r"[^\s.,\[\]*]+(\.[^\s.,\[\]*]+)*", "Name a field of the result, such as order or returns.order."),
]


class ToolContract(Input):
    effect: Literal["read", "write"] = "write"
    attests: Annotated[list[FieldPath], Field(max_length=20), OneOrSeveral] = Field(
        [], description="The fields of its result whose values it vouches for."
    )
    attests_when: Condition = Field("", description="CEL, over result and args. Unless it holds, nothing is attested.")
    trusted: bool | None = Field(None, description="Whether a run stays trusted after reading its result.")

    @property
    def taints(self) -> bool:
        return self.effect == "read" and not self.attests if self.trusted is None else not self.trusted

    @model_serializer
    def as_written(self) -> Any:
        attests = self.attests[0] if len(self.attests) == 1 else self.attests or None
        given = {
            "effect": self.effect,
            "attests": attests,
            "attests_when": self.attests_when or None,
            "trusted": self.trusted,
        }
        return {name: value for name, value in given.items() if value is not None}


ToolName = Annotated[
    str, matching(r"[\w-]{1,60}\.[!-~]{1,200}", "Name a tool as server.tool, such as shop.find_order.")
]
Euros = Annotated[Amount, Field(le=10**6)]


class PlainSettings(Input):
    """The settings that read as they were written."""

    slug: Slug = ""
    avatar: Avatar = ""
    description: Description = ""
    instructions: Annotated[str, Field(max_length=MAX_INSTRUCTIONS), Multiline, Storable] = ""
    chat_starters: Annotated[list[Starter], Field(max_length=3)] = []
    runtime: OptionalId = None
    model: Option = ""
    default_effort: Option = ""
    service_tier: Option = ""
    access: Annotated[Access, AnySpelling] = Access.ONLY_ME
    allowed_members: Annotated[list[UUID], Field(max_length=1000), AfterValidator(lambda ids: sorted(set(ids)))] = []
    max_concurrent_runs: int = Field(3, ge=1, le=100)
    cli_args: Arguments = []
    side_effect_policy: Annotated[SideEffectPolicy, AnySpelling] = SideEffectPolicy.DENY
    tool_contracts: Annotated[dict[ToolName, ToolContract], Field(max_length=2000)] = {}  # an unmarked tool acts
    policy: Policy | None = None
    max_cost_eur: Euros = 5
    max_minutes: int = Field(60, ge=1, le=7 * 24 * 60)
    max_tokens: int = Field(2_000_000, ge=1, le=10**10)
    monthly_budget_eur: Annotated[Euros | None, BlankIsNone] = None
    fallback_model: Option = ""
    input_form: InputForm = []
    examples: Examples = []
    output_type: Annotated[OutputType, AnySpelling] = OutputType.ANSWER
    output_schema: OutputSchema | None = None
    tools: ToolNames = []
    required_tool_calls: ToolNames = []
    review_rules: ReviewRules = []


class AgentConfig(PlainSettings):
    """What a version holds. It has no secret values, so it is safe to show."""

    name: str
    env: list[str] = []
    mcp_servers: list[McpServer] = []
    skills: list[Pinned] = []
    context_files: list[Pinned] = []

    def passage_of(self, tool: str) -> Passage:
        """By its own policy alone. The side-effect policy comes after that."""
        return (self.policy or NO_POLICY).passage_of(tool)

    def has_mcp_tool(self, server: str, tool: str) -> bool:
        """All of a server's, unless `tools` names some of them."""
        named = [name for name in self.tools if name.startswith(f"{server}.")]
        return any(known.name == server for known in self.mcp_servers) and (not named or f"{server}.{tool}" in named)


class AgentChanges(PlainSettings):
    """Only the fields that are given change. In a map of secrets, a name left out stays and null removes it."""

    name: Name = ""
    env: Variables = {}
    mcp_servers: Annotated[list[McpServerInput], Field(max_length=20), distinct("Two servers have the same name.")] = []
    skills: Skills = []
    context_files: ContextFiles = []


class NewAgent(AgentChanges):
    name: Name = Field(...)


class Secrets(BaseModel):
    """The values behind a configuration's names. MCP credentials are kept by server name."""

    env: dict[str, str] = {}
    mcp_headers: dict[str, dict[str, str]] = {}
    mcp_env: dict[str, dict[str, str]] = {}

    def all(self) -> list[str]:
        headers = [value for given in self.mcp_headers.values() for value in given.values()]
        variables = [value for given in (self.env, *self.mcp_env.values()) for value in given.values()]
        return [*variables, *headers, *(header.partition(" ")[2] for header in headers)]
