"""What a daemon and the server say to each other. Both import it, so it imports no Django.

The daemon pairs once over HTTP, then keeps one WebSocket open, with one JSON message a frame:

    Hello → Welcome        on every connection; the server squares its runs with the leases held
    Wake → Claim → Assign  the daemon asks for work, so a half-open socket is never given any
    Report → Ack           events leave the daemon's spool only once they are acknowledged
    Heartbeat → Pulse      renews leases; the server also repeats any Stop, Decision or Wake still due
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, TypeAdapter

VERSION = 1
PAIR_PATH = "/v1/daemons/pair"
SOCKET_PATH = "/v1/daemons/socket"
MCP_PATH = "/mcp"
MCP_SERVER_NAME = "crewroom"
HEARTBEAT_SECONDS = 5
MAX_FRAME_BYTES = 8 * 1024 * 1024  # either way
MAX_ANSWER_CHARACTERS = 200_000


class PairRequest(BaseModel):
    """Sent with a person's API token as the bearer, or with a pairing code."""

    machine_key: str = Field(min_length=16, max_length=100)  # random, kept in the state folder
    name: str = Field(min_length=1, max_length=100)
    code: str = Field(default="", max_length=100)


class Paired(BaseModel):
    token: str
    workspace: str
    owner: str


class Lease(BaseModel, frozen=True):
    run: str
    attempt: int


class Choice(BaseModel):
    value: str
    label: str


class Tool(BaseModel):
    """One tool on the daemon's computer. The server keeps a runtime for each."""

    name: str = Field(min_length=1, max_length=100)
    label: str = Field(min_length=1, max_length=100)
    kind: Literal["acp", "command"]
    state: Literal["ready", "needs_adapter", "installing", "broken"] = "ready"
    detail: str = ""  # for its owner: what is missing, and what to do
    confinement: str = ""  # in plain words, what this tool can and can't do without asking
    models: list[Choice] = []
    efforts: list[Choice] = []
    tiers: list[Choice] = []


class McpServer(BaseModel):
    """Remote if it has a `url`; otherwise the daemon starts `command`."""

    name: str
    url: str = ""
    headers: dict[str, str] = {}
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}


class File(BaseModel):
    """An attachment, to be put in the run's folder under `attachments/`."""

    name: str = Field(pattern=r"^[^./\x00][^/\x00]*$")
    route: str = Field(pattern=r"^/v1/")  # where the run's token fetches it


class Assignment(BaseModel):
    lease: Lease
    tool: str
    token: str  # the run's own, for REST and MCP
    conversation: str = Field(pattern=r"^[0-9a-f]{32}$")  # the same for one agent, person and issue or chat
    prompt: str  # whole: the instructions, the issue and the thread
    resume_session: str = ""  # the tool's conversation to continue, if it still can
    resume_prompt: str = ""  # sent in place of `prompt` when it can
    model: str = ""
    effort: str = ""
    tier: str = ""
    env: dict[str, str] = {}
    args: list[str] = []
    mcp_servers: list[McpServer] = []  # the agent's; the daemon adds Crewroom's
    files: list[File] = []
    max_seconds: float = 3600  # neither clock runs while a person is asked
    stall_seconds: float = 900


# What happens in a run.


class Started(BaseModel):
    kind: Literal["started"] = "started"


class Session(BaseModel):
    kind: Literal["session"] = "session"
    id: str = Field(max_length=200)
    resumed: bool


class Text(BaseModel):
    """A piece of text. Neighbours of one kind read as one. `message` and `thought` are Markdown."""

    kind: Literal["message", "thought", "stdout", "stderr"]
    text: str


class Notice(BaseModel):
    kind: Literal["notice"] = "notice"
    text: str


class PlanEntry(BaseModel):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class Plan(BaseModel):
    kind: Literal["plan"] = "plan"
    entries: list[PlanEntry]


class Diff(BaseModel):
    path: str
    old: str | None = None
    new: str


class ToolCall(BaseModel):
    """The whole state of one call. A later event with the same id replaces it."""

    kind: Literal["tool_call"] = "tool_call"
    id: str
    title: str
    action: str = "other"  # ACP's tool kind: read, edit, execute, fetch…
    status: Literal["pending", "in_progress", "completed", "failed"] = "pending"
    input: JsonValue = None
    output: str = ""
    diffs: list[Diff] = []


class PermissionAsked(BaseModel):
    """The run waits until a Decision for `id` arrives."""

    kind: Literal["permission_asked"] = "permission_asked"
    id: str = Field(max_length=100)  # unique in the run
    call: ToolCall


class PermissionAnswered(BaseModel):
    """The daemon passed a Decision on, or the tool withdrew its request (`allowed` is None)."""

    kind: Literal["permission_answered"] = "permission_answered"
    id: str = Field(max_length=100)
    allowed: bool | None


class Usage(BaseModel):
    """Totals for this run alone. None is unknown, which is not 0."""

    kind: Literal["usage"] = "usage"
    input_tokens: int | None = Field(default=None, ge=0, lt=2**53)
    output_tokens: int | None = Field(default=None, ge=0, lt=2**53)
    cost_usd: float | None = Field(default=None, ge=0, lt=1e9)


class Finished(BaseModel):
    """Always a run's last event."""

    kind: Literal["finished"] = "finished"
    outcome: Literal["succeeded", "failed", "cancelled", "interrupted"]
    reason: str = ""  # unless it succeeded: what happened, and what a person can do
    answer: str = Field(default="", max_length=MAX_ANSWER_CHARACTERS)


Event = Annotated[
    Started | Session | Text | Notice | Plan | ToolCall | PermissionAsked | PermissionAnswered | Usage | Finished,
    Field(discriminator="kind"),
]


# From the daemon.


class Hello(BaseModel):
    type: Literal["hello"] = "hello"
    protocol: int = VERSION
    name: str = Field(min_length=1, max_length=100)
    max_runs: int = Field(ge=1, le=10_000)
    tools: list[Tool]
    leases: list[Lease]  # every run in progress or with events still in the spool


class ToolsChanged(BaseModel):
    type: Literal["tools"] = "tools"
    tools: list[Tool]


class Heartbeat(BaseModel):
    type: Literal["heartbeat"] = "heartbeat"
    leases: list[Lease]


class Claim(BaseModel):
    """Answered by exactly one Assign, which may be empty. Send one at a time."""

    type: Literal["claim"] = "claim"
    free_slots: int = Field(ge=0)


class Report(BaseModel):
    """Events numbered from `first_seq` up. A run's first event is number 1."""

    type: Literal["report"] = "report"
    lease: Lease
    first_seq: int = Field(ge=1)
    events: list[Event] = Field(min_length=1)


# From the server.


class Welcome(BaseModel):
    type: Literal["welcome"] = "welcome"


class Pulse(BaseModel):
    type: Literal["pulse"] = "pulse"


class Wake(BaseModel):
    type: Literal["wake"] = "wake"


class Assign(BaseModel):
    type: Literal["assign"] = "assign"
    assignments: list[Assignment]


class Ack(BaseModel):
    """Every event up to `seq` is stored. After a gap, `seq` says where to send from again."""

    type: Literal["ack"] = "ack"
    lease: Lease
    seq: int


class Stop(BaseModel):
    """End the run's processes. With `forget` the lease is void: drop its spool and report nothing more."""

    type: Literal["stop"] = "stop"
    lease: Lease
    forget: bool = False


class Decision(BaseModel):
    """May arrive more than once."""

    type: Literal["decision"] = "decision"
    lease: Lease
    id: str
    allowed: bool


class InstallAdapter(BaseModel):
    """The daemon's owner confirmed that the pinned adapter for this tool may be installed."""

    type: Literal["install_adapter"] = "install_adapter"
    tool: str


class Dismissed(BaseModel):
    """Reconnecting won't help: print the message, end all runs and exit."""

    type: Literal["dismissed"] = "dismissed"
    message: str


DaemonMessage = Annotated[Hello | ToolsChanged | Heartbeat | Claim | Report, Field(discriminator="type")]
ServerMessage = Annotated[
    Welcome | Pulse | Wake | Assign | Ack | Stop | Decision | InstallAdapter | Dismissed, Field(discriminator="type")
]

events: TypeAdapter[Event] = TypeAdapter(Event)
daemon_messages: TypeAdapter[DaemonMessage] = TypeAdapter(DaemonMessage)
server_messages: TypeAdapter[ServerMessage] = TypeAdapter(ServerMessage)
