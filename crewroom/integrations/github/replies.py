"""The parts of GitHub's replies that Crewroom reads. Anyone can write in them, so each text is bounded."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from runs.pull_requests import MAX_PIECE

_PAGE = re.compile(r"https?://[!#-'*-;=?-~]{1,990}")  # with nothing that could end a Markdown link


def plain(text: str) -> str:
    """That any database can store."""
    return text.replace("\0", "").replace("\r\n", "\n").encode(errors="replace").decode()


def _cut(length: int, *, keep_end: bool = False) -> BeforeValidator:
    def cut(text: Any) -> Any:
        if not isinstance(text, str):
            return "" if text is None else text
        if len(text) > length:
            text = f"…{text[1 - length :]}" if keep_end else f"{text[: length - 1]}…"
        return plain(text)

    return BeforeValidator(cut)


Word = Annotated[str, _cut(100)]
Line = Annotated[str, _cut(300)]
Text = Annotated[str, _cut(MAX_PIECE)]
Page = Annotated[str, _cut(2_000), AfterValidator(lambda url: url if _PAGE.fullmatch(url) else "")]
Id = Annotated[int, Field(ge=0, lt=2**63)]


class Reply(BaseModel, defer_build=True):
    pass


class User(Reply):
    login: Word = ""


class Repo(Reply):
    id: Id
    full_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,99}/[A-Za-z0-9_.-]{1,100}$")]
    default_branch: Line = ""
    archived: bool = False


class Origin(Reply):
    id: Id


class Head(Reply):
    ref: Line
    sha: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
    repo: Origin | None = None  # None for a fork that was deleted

    def is_of(self, github_id: int) -> bool:
        return self.repo is not None and self.repo.id == github_id


class Pull(Reply):
    number: Annotated[int, Field(gt=0, lt=2**31)]
    html_url: Page
    title: Line
    state: Word
    draft: bool = False
    head: Head
    closed_at: datetime | None = None
    merged_at: datetime | None = None
    # A list leaves these out.
    merged_by: User | None = None
    mergeable: bool | None = None  # None while GitHub works it out


class App(Reply):
    slug: Word = ""


class Output(Reply):
    title: Line = ""
    summary: Annotated[str, _cut(MAX_PIECE // 4)] = ""
    annotations_count: int = 0


class CheckRun(Reply):
    id: Id
    name: Line
    conclusion: Word = ""
    html_url: Page = ""
    output: Output
    app: App | None = None


class Annotation(Reply):
    path: Line
    start_line: int
    annotation_level: Word = ""
    message: Annotated[str, _cut(500)] = ""


class CommitStatus(Reply):
    id: Id
    context: Line
    state: Word
    description: Line = ""
    target_url: Page = ""


class Review(Reply):
    id: Id
    user: User | None = None
    state: Word
    body: Text = ""
    html_url: Page
    submitted_at: datetime | None = None  # None while its writer is still drafting it


class LineComment(Reply):
    id: Id
    pull_request_review_id: Id | None = None
    user: User | None = None
    body: Text = ""
    html_url: Page
    path: Line
    line: int | None = None
    original_line: int | None = None
    subject_type: Word = ""
    diff_hunk: Annotated[str, _cut(600, keep_end=True)] = ""
    created_at: datetime
