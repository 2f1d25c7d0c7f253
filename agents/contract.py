"""What an agent takes and gives: its input form, its kind of output, and the rules that hold a result for review."""

from typing import Annotated, Any, Self

from django.db import models
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from workspace.inputs import AnySpelling, Filled, Input, OneLine, Storable, distinct, matching

MAX_CONDITION = 2000


class FieldType(models.TextChoices):
    STRING = "string", "One line"
    TEXT = "text"
    NUMBER = "number"
    BOOLEAN = "boolean", "Yes or no"
    URL = "url", "URL"
    EMAIL = "email", "E-mail address"
    DATE = "date"
    ENUM = "enum", "One of a list"
    FILE = "file"


class OutputType(models.TextChoices):
    ANSWER = "answer"
    REPORT = "report"
    JSON = "json", "JSON"
    SPREADSHEET = "spreadsheet"
    DOCUMENT = "document"
    SLIDES = "slides"
    DASHBOARD = "dashboard"
    PDF = "pdf", "PDF"
    SITE = "site"


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Line = Annotated[str, Field(max_length=200), OneLine, Storable]
Option = Annotated[Line, Filled, BeforeValidator(_number_as_text)]


class FormField(Input):
    name: Annotated[str, matching(r"[^\W\d]\w{0,59}", "Name a field with letters, digits and _, such as order_eur.")]
    label: Line = ""
    type: Annotated[FieldType, AnySpelling] = FieldType.STRING
    required: bool = False
    options: Annotated[list[Option], Field(max_length=500)] = []
    help: Annotated[str, Field(max_length=500), OneLine, Storable] = ""

    @model_validator(mode="after")
    def check_options(self) -> Self:
        if (self.type == FieldType.ENUM) != bool(self.options):
            raise ValueError("Only a field of type enum has options." if self.options else "Give the enum its options.")
        if len(set(self.options)) < len(self.options):
            raise ValueError("An option is there twice.")
        return self

    @property
    def title(self) -> str:
        return self.label or self.name.replace("_", " ").capitalize()


class ReviewRule(Input):
    name: Annotated[Line, Filled]
    when: Annotated[str, Field(max_length=MAX_CONDITION), Storable, Filled]  # CEL


InputForm = Annotated[list[FormField], Field(max_length=100), distinct("Two fields have the same name.")]
ReviewRules = Annotated[list[ReviewRule], Field(max_length=50), distinct("Two rules have the same name.")]
ToolNames = Annotated[
    list[Annotated[str, Field(max_length=261), Storable]],
    Field(max_length=200),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]
