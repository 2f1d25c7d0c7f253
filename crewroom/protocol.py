"""What a daemon and the server say to each other. Both import it, so it imports no Django.

The daemon pairs once over HTTP, then keeps one WebSocket open, with one JSON message a frame:

    Hello → Welcome        on every connection; the server squares its runs with the leases held
    Wake → Claim → Assign  the daemon asks for work, so a half-open socket is never given any
    Report → Ack           events leave the daemon's spool only once they are acknowledged
    Heartbeat → Pulse      renews leases; the server also repeats any Stop, Decision, Push or Wake still due

What needs an answer of its own, such as leave to spend, goes over HTTP with the daemon's token, under DAEMON_PATH.

Every version keeps PairRequest, Paired, Dismissed and Hello's `protocol`, so that any two can say which is older.
"""

import json
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter

VERSION = 1
RECONNECT = 4012  # closes a socket whose server is restarting; daphne can't send the standard 1012
DAEMON_PATH = "/v1/daemons"
PAIR_PATH = f"{DAEMON_PATH}/pair"
SOCKET_PATH = f"{DAEMON_PATH}/socket"
MCP_PATH = "/mcp"
MCP_SERVER_NAME = "crewroom"
HEARTBEAT_SECONDS = 5  # unless the server asks for quicker ones
MAX_FRAME_BYTES = 8 * 1024 * 1024  # either way
MAX_ANSWER_CHARACTERS = 200_000
MAX_BUNDLE_BYTES = 100 * 2**20  # of one run's commits
MAX_PATCH_BYTES = 20 * 2**20
PIECE_BYTES = 512 * 1024
MATERIALS_FOLDER = "agent-materials"

ADDRESS = r"([a-z0-9][a-z0-9_.-]*|\[[0-9a-f:]+\]):[0-9]{1,5}"  # one host and port, as its owner can allow it
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
Dollars = Annotated[float, Field(ge=0, lt=1e9)]
Tokens = Annotated[int, Field(ge=0, lt=2**53)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Model(BaseModel, defer_build=True):
    """Built on first use, since each side uses only some."""


class PairRequest(_Model):
    """Sent with a person's API token as the bearer, or with a pairing code."""

    machine_key: str = Field(min_length=16, max_length=100)  # random, kept in the state folder
    name: str = Field(min_length=1, max_length=100)
    code: str = Field(default="", max_length=100)
    protocol: Count = VERSION
    held: str = Field(default="", max_length=200)  # the daemon's token, to be kept if it is still good


class Paired(_Model):
    token: str
    workspace: str
    owner: str
    mismatch: str = ""  # what to do, if the two speak different versions. It is paired all the same.


class Lease(_Model, frozen=True):
    run: str
    attempt: int


class Choice(_Model):
    value: str
    label: str


class Tool(_Model):
    """One tool on the daemon's computer. The server keeps a runtime for each."""

    name: str = Field(min_length=1, max_length=100)
    label: str = Field(min_length=1, max_length=100)
    kind: Literal["acp", "command"]
    state: Literal["ready", "needs_adapter", "installing", "broken"] = "ready"
    detail: str = ""  # for its owner: what is missing, and what to do
    confinement: str = ""  # in plain words, what this tool can and can't do without asking
    is_sandboxed: bool = False
    models: list[Choice] = []
    efforts: list[Choice] = []
    tiers: list[Choice] = []


class McpServer(_Model):
    """The daemon starts `command`. With none, the server is remote, and is reached at MCP_PATH/name."""

    name: str = Field(pattern=r"^[\w-]+$")
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}


class File(_Model):
    """An attachment, to be put in the run's folder under `attachments/`."""

    name: str = Field(pattern=r"^[^./\x00][^/\x00]*$")
    route: str = Field(pattern=r"^/v1/")  # where the run's token fetches it


class Saved(_Model):
    """A state of a branch whose commits the server keeps, as a git bundle."""

    id: Id
    head: Commit


class Checkout(_Model):
    """An issue's branch in one repository."""

    id: Id
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    address: str
    default_branch: str = ""
    setup_command: str = ""
    branch: str = Field(pattern=r"^crewroom/[\w-]+$")
    base: Commit | None = None  # where its own work begins
    saved: list[Saved] = []  # oldest first
    blockers: list[list[Saved]] = []  # a new branch starts from those that aren't merged


class CodeWork(_Model):
    issue: Id
    agent: Id
    author: str
    key: str  # the issue's
    title: str
    checkouts: list[Checkout] = Field(min_length=1)  # the run works in the first


class Budget(_Model):
    """What is left of the run's own limits, and how much of the monthly budgets it may use without asking."""

    max_usd: float = 1e9
    max_tokens: int = 2**53
    allowance_usd: float = 1e9


class Assignment(_Model):
    lease: Lease
    tool: str
    token: str  # the run's own, for REST and MCP
    conversation: Id  # the same for one agent, person and issue or chat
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
    has_materials: bool = False  # skills or context files
    code: CodeWork | None = None
    budget: Budget = Budget()
    max_seconds: float = 3600  # neither clock runs while a person is asked
    stall_seconds: float = 900


# What happens in a run.


class Started(_Model):
    kind: Literal["started"] = "started"


class Session(_Model):
    kind: Literal["session"] = "session"
    id: str = Field(max_length=200)
    resumed: bool


class Text(_Model):
    """A piece of text. Neighbours of one kind read as one. `message` and `thought` are Markdown."""

    kind: Literal["message", "thought", "stdout", "stderr"]
    text: str


class Notice(_Model):
    kind: Literal["notice"] = "notice"
    text: str
    is_warning: bool = False  # its first line shows on the run's card too


class PlanEntry(_Model):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class Plan(_Model):
    kind: Literal["plan"] = "plan"
    entries: list[PlanEntry]


class Diff(_Model):
    path: str
    old: str | None = None
    new: str


class ToolCall(_Model):
    """The whole state of one call. A later event with the same id replaces it."""

    kind: Literal["tool_call"] = "tool_call"
    id: str
    title: str
    action: str = "other"  # ACP's tool kind: read, edit, execute, fetch…
    status: Literal["pending", "in_progress", "completed", "failed"] = "pending"
    input: JsonValue = None
    output: str = ""
    diffs: list[Diff] = []


class PermissionAsked(_Model):
    """The run waits until a Decision for `id` arrives."""

    kind: Literal["permission_asked"] = "permission_asked"
    id: str = Field(max_length=100)  # unique in the run
    call: ToolCall


class PermissionAnswered(_Model):
    """The daemon passed a Decision on, or the tool withdrew its request (`allowed` is None)."""

    kind: Literal["permission_answered"] = "permission_answered"
    id: str = Field(max_length=100)
    allowed: bool | None


class Blocked(_Model):
    """The sandbox refused a connection or a request."""

    kind: Literal["blocked"] = "blocked"
    address: str = Field(max_length=300)  # host:port
    rule: Literal["unlisted", "upload", "not_a_model_call"]
    request: str = ""


class Piece(_Model):
    """Part of a file of the `Committed` that follows. The patches are compressed with zlib."""

    kind: Literal["piece"] = "piece"
    of: Literal["bundle", "change", "total"]
    number: int = Field(ge=0, le=MAX_BUNDLE_BYTES // PIECE_BYTES)
    base64: str = Field(
        max_length=2 * PIECE_BYTES, pattern=r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
    )


class Size(_Model):
    files: Count = 0
    added: Count = 0
    removed: Count = 0


class Committed(_Model):
    kind: Literal["committed"] = "committed"
    checkout: Id
    head: Commit
    base: Commit
    contains: list[Commit]  # earlier heads
    change: Size  # by this run
    total: Size  # since `base`
    conflicts: list[str] = Field(default=[], max_length=20)  # files with markers left in


class Usage(_Model):
    """Totals under this lease alone. None is unknown, which is not 0."""

    kind: Literal["usage"] = "usage"
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cost_usd: Dollars | None = None
    billed_usd: Dollars = 0  # what is known of the cost, but for that under a subscription
    estimated_usd: Dollars = 0  # the part of that for calls that were cut off, beyond what was seen of them


class OverQuota(_Model):
    resets_in_seconds: float | None = Field(default=None, ge=0, lt=1e9)
    is_subscription: bool = False


class Finished(_Model):
    """Always the last event under a lease."""

    kind: Literal["finished"] = "finished"
    outcome: Literal["succeeded", "failed", "cancelled", "interrupted"]
    reason: str = ""  # unless it succeeded: what happened, and what a person can do
    answer: str = Field(default="", max_length=MAX_ANSWER_CHARACTERS)
    limit: Literal["cost", "tokens", "time", "month"] | None = None  # that stopped it
    over_quota: OverQuota | None = None
    seconds: float = Field(default=0, ge=0, lt=1e9)  # on its clock


Event = Annotated[
    Started
    | Session
    | Text
    | Notice
    | Plan
    | ToolCall
    | PermissionAsked
    | PermissionAnswered
    | Blocked
    | Piece
    | Committed
    | Usage
    | Finished,
    Field(discriminator="kind"),
]


# From the daemon.


class Hello(_Model):
    type: Literal["hello"] = "hello"
    protocol: int = VERSION
    name: str = Field(min_length=1, max_length=100)
    max_runs: int = Field(ge=1, le=10_000)
    tools: list[Tool]
    leases: list[Lease]  # every run in progress or with events still in the spool


class ToolsChanged(_Model):
    type: Literal["tools"] = "tools"
    tools: list[Tool]


class Heartbeat(_Model):
    type: Literal["heartbeat"] = "heartbeat"
    leases: list[Lease]


class Claim(_Model):
    """Answered by exactly one Assign, which may be empty. Send one at a time."""

    type: Literal["claim"] = "claim"
    free_slots: int = Field(ge=0)
    unreported: list[Lease] = []  # runs that it has begun, of which the server may have heard nothing yet


class Report(_Model):
    """Events numbered from `first_seq` up. A run's first event is number 1."""

    type: Literal["report"] = "report"
    lease: Lease
    first_seq: int = Field(ge=1)
    events: list[Event] = Field(min_length=1)


# From the server.


class Welcome(_Model):
    type: Literal["welcome"] = "welcome"
    allowed_hosts: list[str] = []  # by the daemon's owner, from runs' cards
    heartbeat_seconds: int = Field(HEARTBEAT_SECONDS, ge=1)


class Pulse(_Model):
    type: Literal["pulse"] = "pulse"
    allowed_hosts: list[str] = []


class Wake(_Model):
    type: Literal["wake"] = "wake"


class Assign(_Model):
    type: Literal["assign"] = "assign"
    assignments: list[Assignment]


class Ack(_Model):
    """Every event up to `seq` is stored. After a gap, `seq` says where to send from again."""

    type: Literal["ack"] = "ack"
    lease: Lease
    seq: int


class Stop(_Model):
    """End the run's processes. With `forget` the lease is void: drop its spool and report nothing more."""

    type: Literal["stop"] = "stop"
    lease: Lease
    forget: bool = False


class Decision(_Model):
    """May arrive more than once."""

    type: Literal["decision"] = "decision"
    lease: Lease
    id: str
    allowed: bool


class InstallAdapter(_Model):
    """The daemon's owner confirmed that the pinned adapter for this tool may be installed."""

    type: Literal["install_adapter"] = "install_adapter"
    tool: str


class Push(_Model):
    """May arrive more than once. Answered by `Pushed`."""

    type: Literal["push"] = "push"
    id: Id
    checkout: Checkout
    commit: Commit


class Dismissed(_Model):
    """Reconnecting won't help: print the message, end all runs and exit."""

    type: Literal["dismissed"] = "dismissed"
    message: str
    is_mismatch: bool = False  # of versions. Then runs go on, and the daemon asks again, seldom.


# Over HTTP.


class AllowanceWanted(_Model):
    """To /allowances. The amounts are totals under the lease."""

    lease: Lease
    billed_usd: Dollars
    held_usd: Dollars  # with the most that calls in flight can cost
    wanted_usd: Dollars  # with the next call too


class Allowance(_Model):
    """With neither field, other runs hold what is left: ask again."""

    usd: float | None = None
    refusal: str = ""


class CallWanted(_Model):
    """To /calls, before a tool of a local MCP server is called."""

    lease: Lease
    server: str = Field(max_length=60)
    tool: str = Field(max_length=200)
    arguments: dict[str, JsonValue]  # masked
    digest: str = Field(max_length=64)  # of the exact arguments


class CallVerdict(_Model):
    id: Id
    refusal: str = ""  # for the agent
    attests: bool = False  # so its whole result is wanted


class Returned(_Model):
    """An MCP tool's whole result, masked."""

    structured: JsonValue = None
    texts: list[str] = []


class CallEnded(_Model):
    """To /call-results."""

    id: Id
    failed: bool
    result: str  # clipped
    whole: Returned = Returned()  # where it attests
    has_reply: bool = True  # if not, the result says what went wrong


class Fetching(_Model):
    """To /fetches, before a run first reaches a host that its computer's owner has allowed."""

    lease: Lease
    address: str = Field(max_length=300)


class ToolsListed(_Model):
    """To /listed-tools: what a local MCP server offers, for the agent's owner to mark."""

    lease: Lease
    server: str = Field(max_length=60)
    tools: list[str]


class ToolsWithheld(_Model):
    """Those of them that the agent's policy always refuses."""

    tools: list[str] = []


_PART = r"([^./\x00][^/\x00]*|\.[^./\x00][^/\x00]*|\.\.[^/\x00]+)"  # any name but . and ..
_DOCUMENT = r"[^./\x00][^/\x00]*\.(?i:md|txt|csv|tsv|pdf|docx|xlsx|pptx|png|jpe?g)"


class Material(_Model):
    """A line of /materials/RUN: a file of a skill, or a context file. Only a document may lie in the run's folder."""

    path: str = Field(pattern=rf"^({MATERIALS_FOLDER}/(skills|context)(/{_PART})+|{_DOCUMENT})$")
    base64: str


class Pushed(_Model):
    """To /pushes."""

    id: Id
    problem: str = ""


class Heads(_Model):
    """To /stored, which answers with those that it has, and says whether their issues are closed."""

    heads: dict[Id, Commit] = Field(max_length=1000)  # by checkout


class Stored(_Model):
    closed: dict[Id, bool]


def digest_of(arguments: JsonValue) -> str:
    return sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()


DaemonMessage = Annotated[Hello | ToolsChanged | Heartbeat | Claim | Report, Field(discriminator="type")]
ServerMessage = Annotated[
    Welcome | Pulse | Wake | Assign | Ack | Stop | Decision | InstallAdapter | Push | Dismissed,
    Field(discriminator="type"),
]

events: TypeAdapter[Event] = TypeAdapter(Event, config=ConfigDict(defer_build=True))
daemon_messages: TypeAdapter[DaemonMessage] = TypeAdapter(DaemonMessage, config=ConfigDict(defer_build=True))
server_messages: TypeAdapter[ServerMessage] = TypeAdapter(ServerMessage, config=ConfigDict(defer_build=True))
