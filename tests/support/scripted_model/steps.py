"""What the scripted model can do in one reply, whichever tool it talks to."""

from dataclasses import dataclass, field


@dataclass
class Say:
    text: str


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Read:
    path: str


@dataclass
class Shell:
    command: str


@dataclass
class Mcp:
    tool: str
    arguments: dict = field(default_factory=dict)
    server: str = "crewroom"


@dataclass
class Call:
    """A tool call in the coding tool's own terms."""

    name: str
    arguments: dict | str
    namespace: str = ""


@dataclass
class Refuse:
    """This request and all later ones get an HTTP error."""

    status: int
    message: str
    headers: dict = field(default_factory=dict)


@dataclass
class Forever:
    """This step, again and again."""

    step: object


@dataclass
class Hang:
    """No reply until the model is closed."""


# Only for `ScriptedProvider`.


@dataclass
class Think:
    text: str


class Reply:
    """Several of Think, Say and Call in one reply.

    `end` is "done", "length", "refusal", or "cut" for a stream that just stops. With `until`, an event or a number of
    seconds, all but the end is sent and then it waits. A reply never has more tokens than its request allows.
    """

    def __init__(self, *parts, end="done", until=None, tokens_in=100, tokens_out=10, cached=0):
        self.parts, self.end, self.until = parts, end, until
        self.tokens_in, self.tokens_out, self.cached = tokens_in, tokens_out, cached


@dataclass
class Once:
    """A Refuse for one request only."""

    step: Refuse


@dataclass
class Depending:
    """The step that this function of the request returns."""

    choose: object
