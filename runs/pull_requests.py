"""What is known of a pull request, in Crewroom's own terms, and how its feedback is put to an agent. Pure."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from workspace.inputs import Input, Multiline, OneLine, Storable
from workspace.text import counted

MAX_TITLE = 256  # GitHub's own limit
MAX_BODY = 60_000  # GitHub's is 65,536, and a link to the issue is added
MAX_PIECE = 6_000  # characters kept of one comment, or of what one check printed
MAX_SENT = 40_000  # characters given to an agent at once


class NewPullRequest(Input):
    title: Annotated[str, Field(max_length=MAX_TITLE), OneLine, Storable] = Field(
        "", description="By default the issue's key and title."
    )
    body: Annotated[str, Field(max_length=MAX_BODY), Multiline, Storable] = Field(
        "", description="Markdown. All who can read the repository can read it."
    )
    draft: bool = False


class WhichFeedback(Input):
    ids: list[Annotated[str, Field(max_length=40)]] = Field(
        [], max_length=2_000, description="By default all that haven't been sent."
    )


class Check(BaseModel, defer_build=True):
    """A check run or a commit status."""

    id: str
    name: str
    state: Literal["failed", "pending", "passed", "skipped"]
    url: str = ""
    summary: str = ""
    output: str = ""  # of one that failed

    @property
    def in_words(self) -> str:
        return "\n".join(filter(None, [f"The check “{self.name}” failed. {self.summary}".strip(), self.output]))


class Remark(BaseModel, defer_build=True):
    """A review, or one of its comments on a line."""

    id: str
    author: str
    kind: Literal["approved", "changes_requested", "commented", "dismissed", "line"]
    body: str
    url: str = ""
    path: str = ""
    line: int | None = None
    outdated: bool = False  # its line has changed since
    quote: str = ""  # the diff up to that line
    created_at: datetime

    @property
    def place(self) -> str:
        return self.path + (f":{self.line}" if self.line else "")

    @property
    def in_words(self) -> str:
        where = f"on {self.place}{', which has changed since' * self.outdated}" if self.path else "in a review"
        asks = ", asking for changes" * (self.kind == "changes_requested")
        return "\n".join(filter(None, [f"{self.author} wrote {where}{asks}:", self.quote, self.body]))


type Feedback = Check | Remark


class Standing(BaseModel, defer_build=True):
    """The head commit's checks, and the reviews."""

    checks: list[Check] = []
    remarks: list[Remark] = []  # the oldest first
    lacks: str = ""  # what couldn't be read, and why

    @property
    def verdicts(self) -> dict[str, str]:
        """By reviewer. As on GitHub, a mere comment leaves an earlier verdict standing."""
        verdicts: dict[str, str] = {}
        for review in self.remarks:
            if review.kind != "line" and (review.kind != "commented" or review.author not in verdicts):
                verdicts[review.author] = review.kind
        return verdicts

    @property
    def feedback(self) -> list[Feedback]:
        failed = [check for check in self.checks if check.state == "failed"]
        return [*failed, *(remark for remark in self.remarks if remark.body.strip() and remark.kind != "dismissed")]

    def feedback_besides(self, sent: Collection[str]) -> list[Feedback]:
        return [piece for piece in self.feedback if piece.id not in sent]


def in_numbers(feedback: Collection[Feedback]) -> str:
    checks = sum(isinstance(piece, Check) for piece in feedback)
    counts = {"failed check": checks, "review comment": len(feedback) - checks}
    return " and ".join(counted(number, noun) for noun, number in counts.items() if number)


def as_much_as_fits(feedback: Iterable[Feedback]) -> list[Feedback]:
    kept, room = [], MAX_SENT
    for piece in feedback:
        if (room := room - len(piece.in_words) - 2) < 0:
            break
        kept.append(piece)
    return kept
