"""Input is declared once, as a pydantic model, and checked alike for pages, the API and agents' tools."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import PurePath
from typing import Annotated, Any
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from workspace.errors import Invalid

MAX_TITLE = 500
MAX_TEXT = 200_000
MAX_NAME = 80
MAX_LABEL = 255  # as in Jira; also a project's name
HOLDS_NUL = "This holds a NUL character, which can't be stored. Remove it."


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)  # most are never used in one process


def storable(text: str) -> str:
    if "\0" in text:
        raise ValueError(HOLDS_NUL)
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("This can't be empty.")
    return text


def _on_one_line(text: Any) -> Any:
    return " ".join(text.split()) if isinstance(text, str) else text


def _with_plain_newlines(text: Any) -> Any:
    # Browsers send CRLF, which would make an untouched form look changed.
    return text.replace("\r\n", "\n") if isinstance(text, str) else text


def _as_identifier(text: Any) -> Any:
    return "_".join(text.lower().replace("-", " ").split()) if isinstance(text, str) else text


def _blank_as_none(text: Any) -> Any:
    return None if text == "" else text


def _file_name(text: str) -> str:
    """Without folders, hidden characters or a leading dot, and short enough for any file system."""
    shown = "".join(filter(str.isprintable, " ".join(re.split(r"[/\\]", text)[-1].split())))
    name = " ".join(shown.split()).lstrip(". ") or "file"
    ending = PurePath(name).suffix[:10]
    return name if len(name.encode()) <= 200 else name.encode()[:150].decode(errors="ignore").rstrip() + ending.rstrip()


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def as_number(text: Any) -> Any:
    """As people type money. A comma before three digits could mean two things."""
    if not isinstance(text, str):
        return text
    plain = re.sub(r"(?i)[\s€_]|eur(os?)?", "", text).replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2}[,.]\d{3}", plain):
        raise ValueError(f"{plain} could be read in two ways. Leave the thousands separator out, or use two decimals.")
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", plain):
        return plain.replace(",", "")
    is_grouped_by_dots = re.fullmatch(r"-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?", plain)
    return (plain.replace(".", "") if is_grouped_by_dots else plain).replace(",", ".")


def is_web_address(text: str) -> bool:
    """`urlsplit` passes over spaces and invisible characters, which make an address look like another."""
    if " " in text or not text.isprintable():
        return False
    try:
        address = urlsplit(text)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:  # its message quotes the URL, password and all
        return False


def near_miss(typed: str, known: Iterable[str]) -> str:
    """A sentence to add to a refusal, if one of the names is close."""
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(typed[:200].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]}?" if close else ""


def matching(pattern: str, message: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(message)
        return text

    return AfterValidator(check)


def distinct(message: str) -> AfterValidator:
    """For a list of things with a name, in which letter case makes no difference."""

    def check(named: list[Any]) -> list[Any]:
        if len({item.name.casefold() for item in named}) < len(named):
            raise ValueError(message)
        return named

    return AfterValidator(check)


Storable = AfterValidator(storable)
Filled = AfterValidator(_filled)
OneLine = BeforeValidator(_on_one_line)
Multiline = BeforeValidator(_with_plain_newlines)
AnySpelling = BeforeValidator(_as_identifier)  # "In Progress" is in_progress
BlankIsNone = BeforeValidator(_blank_as_none)
OneOrSeveral = BeforeValidator(_as_list, json_schema_input_type=str | list[str])

Name = Annotated[str, Field(max_length=MAX_NAME), OneLine, Storable, Filled]
LabelName = Annotated[str, Field(max_length=MAX_LABEL), OneLine, Storable, Filled]
Title = Annotated[str, Field(max_length=MAX_TITLE), OneLine, Storable, Filled]
Markdown = Annotated[str, Field(max_length=MAX_TEXT), Multiline, Storable]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(as_number)]
Body = Annotated[Markdown, Filled]
OptionalId = Annotated[UUID | None, BlankIsNone]
FileName = Annotated[str, Field(max_length=2000), AfterValidator(_file_name)]


def parse[M: BaseModel](model: type[M], data: object) -> M:
    """Raises Invalid with a message for each faulty field. No message repeats a value: it may be a secret."""
    if not isinstance(data, Mapping):
        raise Invalid("Send a JSON object.")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fields: dict[str, str] = {}
        for fault in error.errors()[:20]:
            field, *inner = [_printable(part) for part in fault["loc"] if part != "[key]"] or ["input"]
            where = f"{', '.join(inner)}: " if inner else ""
            fields.setdefault(field, where + explain(fault))
        raise Invalid.of(fields) from None


def _printable(part: int | str) -> str:
    """A name is cut at = or :, since people paste `NAME=value` into it."""
    return f"item {part + 1}" if isinstance(part, int) else re.split("[=:]", part[:100])[0]


def explain(fault: ErrorDetails) -> str:
    context = fault.get("ctx", {})
    match fault["type"]:
        case "missing":
            return "This is required."
        case "extra_forbidden":
            return "There is no such field."
        case "string_too_long":
            return f"Use at most {context['max_length']:,} characters; this has {len(fault['input']):,}."
        case "too_long":
            return f"Give at most {context['max_length']:,}."
        case "less_than_equal" if isinstance(context["le"], int):
            return f"This can be at most {context['le']:,}."
        case "value_error":
            return str(context["error"])
        case "date_from_datetime_parsing" | "date_type":
            return "Give a date as year-month-day, such as 2027-01-31."
        case "float_parsing":
            return "Give a number, such as 12.50."
        case "uuid_parsing" | "uuid_type":
            return "There is nothing with this id."
    return fault["msg"].replace("Input should", "This should") + "."
