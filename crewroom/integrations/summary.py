from pydantic import BaseModel

from workspace.models import Status


class StatusCount(BaseModel):
    theirs: str
    ours: Status
    count: int


class Summary(BaseModel):
    """What a file holds, and what importing it will do or did. The three counts are of issues."""

    source: str = ""
    timezone: str = ""  # in which times that name no zone are read
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped_count: int = 0
    noted_count: int = 0
    holds: dict[str, int] = {}  # records of the other kinds
    statuses: list[StatusCount] = []
    used_columns: list[str] = []
    kept_columns: dict[str, int] = {}  # shown on each issue as imported fields; with how many rows fill each
    empty_columns: list[str] = []
    matched_people: dict[str, str] = {}  # name there → member here
    unmatched_people: int = 0
    unmatched_names: list[str] = []  # of the first 200
