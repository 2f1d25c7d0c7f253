"""What an admin says of a file to import."""

from typing import Annotated, Literal

from pydantic import Field

from workspace.inputs import AnySpelling, FileName, Input
from workspace.zones import Zone


class ImportOptions(Input):
    timezone: Zone | None = Field(
        None,
        description="Of times that name no zone, as Jira's don't. If given, times imported before move to it. "
        "By default, that of the last import from the same tracker, or else UTC.",
    )
    dates: Annotated[Literal["day_first", "month_first", ""], AnySpelling] = Field(
        "", description="How to read 01/02/2025, if no date in the file settles it."
    )


class NewImport(ImportOptions):
    name: FileName
    size: int = Field(ge=0)


class Part(Input):
    offset: int = Field(0, ge=0)
