"""What a deliverable is made of, as an agent writes it. Any shape that has only one meaning is taken."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_COLUMNS = 50
MAX_FIGURES = 12
MAX_SERIES = 8


def _as_word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _words(**synonyms: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: synonyms.get(_as_word(value), _as_word(value)) if type(value) is str else value
    )


def _as_cell(value: Any) -> Any:
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ", ".join(str(item) for item in value if item is not None)
    if isinstance(value, list | dict):
        raise ValueError("A cell is text, a number, true, false or null.")
    if isinstance(value, str) and len(value) > 10_000:
        raise ValueError("A cell has at most 10,000 characters.")
    return value


Line = Annotated[str, Field(max_length=200)]
Sentence = Annotated[str, Field(max_length=500)]
Unit = Annotated[str, Field(max_length=12)]
Markdown = Annotated[str, Field(max_length=100_000)]
Cell = Annotated[str | bool | int | float | None, BeforeValidator(_as_cell)]
Amount = Annotated[float, Field(ge=-1e18, le=1e18, allow_inf_nan=False)]


class Shape(BaseModel):
    # An unknown field is refused, since what it holds would be lost.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def leave_out_nulls(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


class Text(Shape):
    type: Literal["text"] = "text"
    title: Line = ""
    text: Markdown


class Callout(Shape):
    type: Literal["callout"] = "callout"
    tone: Annotated[Literal["info", "good", "warning", "bad"], _words(success="good", danger="bad", error="bad")] = (
        "info"
    )
    title: Line = ""
    text: Annotated[str, Field(max_length=1000)]


class Figure(Shape):
    label: Annotated[str, Field(max_length=80)]
    value: Annotated[str, Field(max_length=60)] | bool | int | float
    unit: Unit = ""
    note: Line = ""


class Figures(Shape):
    type: Literal["figures"] = "figures"
    title: Line = ""
    figures: Annotated[list[Figure], Field(min_length=1, max_length=MAX_FIGURES)]


class Column(Shape):
    name: Line
    type: Annotated[
        Literal["auto", "text", "number", "date"],
        _words(string="text", integer="number", currency="number", boolean="auto", url="text"),
    ] = "auto"
    unit: Unit = ""


class Rows(Shape):
    columns: Annotated[list[Column], Field(min_length=1, max_length=MAX_COLUMNS)]
    rows: Annotated[list[list[Cell]], Field(max_length=10_000)]

    @model_validator(mode="before")
    @classmethod
    def take_names_and_objects(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(rows := given.get("rows"), list):
            return given
        keys = dict.fromkeys(key for row in rows if isinstance(row, dict) for key in row)
        if not isinstance(named := given.get("columns") or list(keys), list):
            return given
        columns = [column if isinstance(column, dict) else {"name": column} for column in named]
        if keys and len(columns) <= MAX_COLUMNS:
            names = [str(column.get("name")) for column in columns]
            if strays := [key for key in keys if key not in names]:
                raise ValueError(
                    f"No column is named {strays[0][:60]}. Write each row as a list, in the columns' order."
                )
            rows = [[row.get(name) for name in names] if isinstance(row, dict) else row for row in rows]
        return given | {"columns": columns, "rows": rows}

    @model_validator(mode="after")
    def check_lengths(self) -> Self:
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.columns):
                raise ValueError(
                    f"Row {number} has {len(row)} cells for {len(self.columns)} columns. Write null for an empty one."
                )
        return self


class Table(Rows):
    type: Literal["table"] = "table"
    title: Line = ""


class Series(Shape):
    name: Annotated[str, Field(max_length=80)] = ""
    values: list[Amount | None]


class Chart(Shape):
    type: Literal["chart"] = "chart"
    kind: Annotated[
        Literal["bar", "stacked", "line", "pie"],
        _words(column="bar", stacked_bar="stacked", area="line", donut="pie", doughnut="pie"),
    ] = "bar"
    title: Line = ""
    labels: Annotated[list[Annotated[str, Field(max_length=80)]], Field(min_length=1, max_length=400)]
    series: Annotated[list[Series], Field(min_length=1, max_length=MAX_SERIES)]
    unit: Unit = ""

    @model_validator(mode="after")
    def check_values(self) -> Self:
        for number, series in enumerate(self.series, 1):
            if len(series.values) != len(self.labels):
                raise ValueError(
                    f"Series {number} has {len(series.values)} values for {len(self.labels)} labels. "
                    "Write null for a missing one."
                )
        return self


def _as_block(given: Any) -> Any:
    if isinstance(given, str):
        return {"type": "text", "text": given}
    if not isinstance(given, dict):
        return given
    kind = _as_word(given.get("type"))
    if kind in ("bar", "stacked", "line", "pie"):
        return {"kind": kind} | given | {"type": "chart"}
    if kind in (None, "markdown", "paragraph"):
        telling = {"rows": "table", "series": "chart", "figures": "figures", "tone": "callout"}
        kind = next((name for field, name in telling.items() if field in given), "text")
    return given | {"type": kind}


Block = Annotated[Text | Callout | Figures | Table | Chart, Field(discriminator="type"), BeforeValidator(_as_block)]
AnyChart = Annotated[Chart, BeforeValidator(_as_block)]
