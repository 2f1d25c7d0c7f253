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
