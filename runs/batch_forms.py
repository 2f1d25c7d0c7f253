"""What people give for a batch, and what checking its sheet finds."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, JsonValue

from agents.config import AgentConfig, Euros
from agents.contract import FieldType, FormField
from workspace.inputs import MAX_TEXT, AnySpelling, BlankIsNone, Input, Storable

Heading = Annotated[str, Field(max_length=1000), Storable]
FieldName = Annotated[str, Field(max_length=60), Storable]
Fixed = Annotated[str, Field(max_length=MAX_TEXT), Storable] | bool | int | float | None
Cap = Annotated[Annotated[Euros, Field(gt=0)] | None, BlankIsNone]

FREE_TEXT = FormField(name="input", label="Request", type=FieldType.TEXT, required=True)


def form_of(config: AgentConfig) -> list[FormField]:
    """An agent with no form takes one column of text."""
    return config.input_form or [FREE_TEXT]


def fields_of(config: AgentConfig) -> list[str]:
    """Of its output, as far as its schema names them."""
    properties = (config.output_schema or {}).get("properties")
    return list(properties) if isinstance(properties, dict) else []


class SheetPlan(Input):
    """How to read a sheet. What is left out is worked out from the file."""

    sheet: Heading = ""
    separator: Literal["", "comma", "semicolon", "tab", "bar"] = ""
    header_row: Annotated[Annotated[int, Field(ge=0, le=2**20)] | None, BlankIsNone] = Field(
        None, description="0 if the sheet has no header."
    )
    dates: Annotated[Literal["", "day_first", "month_first"], AnySpelling] = ""
    decimal: Literal["", "point", "comma"] = ""
    columns: dict[FieldName, Heading] = Field(
        {}, max_length=100, description="For a field, the title of its column, or an empty text for none."
    )
    fixed: dict[FieldName, Fixed] = Field(
        {}, max_length=100, description="For a field, its value in every row that has none of its own."
    )


class NewBatch(SheetPlan):
    agent: UUID
    file: UUID = Field(description="The id of a CSV or xlsx file that was uploaded to /v1/files.")


class Limits(Input):
    cap_eur: Cap = Field(None, description="The most that all rows together may cost.")
    row_limit_eur: Cap = Field(None, description="The most that one row may cost, if less than the agent's limit.")


class Start(Limits):
    skip_faulty: bool = False


class Retry(Input):
    interrupted: bool = Field(False, description="Also the rows that were cut off, and may have done part of the work.")


class CellFault(BaseModel):
    row: int
    column: str = ""
    title: str = ""
    value: str = ""
    message: str

    def __str__(self) -> str:
        return f"{self.title}: {self.message}" if self.title else self.message


class ShownRow(BaseModel):
    row: int
    input: dict[str, JsonValue]


class SheetCheck(BaseModel):
    sheets: list[str] = []
    sheet: str = ""
    separator: str = ""
    header_row: int = 0
    titles: list[str] = []
    columns: dict[str, str] = {}
    rows: int = 0
    problem: str = ""
    unmapped: dict[str, str] = {}
    asks: list[str] = Field([], description="The options that the file leaves open: separator, dates or decimal.")
    faulty_rows: int = 0
    faults: list[CellFault] = Field([], description="The first 200.")
    preview: list[ShownRow] = []

    @property
    def is_mapped(self) -> bool:
        return not (self.problem or self.unmapped)

    @property
    def good_rows(self) -> int:
        return self.rows - self.faulty_rows
