"""What a model may propose for a new agent. Access, secrets, servers, limits and policy are not among it. Pure."""

from typing import Annotated, Any

from pydantic import Field, JsonValue
from pydantic_core import from_json

from agents.config import MAX_INSTRUCTIONS
from agents.contract import FieldType, FormField, InputForm, OutputSchema, OutputType, ReviewRules, ToolNames
from agents.materials import SkillDescription, SkillName, SkillText
from workspace.inputs import Filled, Input, Multiline, Name, OneLine, Storable

MAX_QUESTIONS = 3
MIN_SKILLS, MAX_SKILLS = 3, 8

_HEADINGS = {
    "name": "Name",
    "description": "What it does",
    "instructions": "Instructions",
    "input_form": "It takes",
    "tools": "Tools",
    "skills": "Skills",
    "steps": "Steps",
}

Sentence = Annotated[str, Field(max_length=2000), OneLine, Storable, Filled]
Steps = Annotated[list[Sentence], Field(max_length=200)]


class Draft(Input):
    name: Name
    description: Sentence
    instructions: Annotated[str, Field(max_length=MAX_INSTRUCTIONS), Multiline, Storable, Filled]
    input_form: InputForm
    output_type: OutputType
    output_schema: OutputSchema | None
    tools: ToolNames
    required_tool_calls: ToolNames = []
    review_rules: ReviewRules = []
    assumptions: Annotated[list[Sentence], Field(max_length=20)] = []

    def settings(self) -> dict[str, Any]:
        """As `NewAgent` takes them."""
        return self.model_dump(mode="json", include=set(Draft.model_fields) - {"assumptions"})


class DraftSkill(Input):
    """Its name alone for one that exists."""

    name: SkillName
    description: SkillDescription = ""
    content_md: SkillText = ""


class BuilderDraft(Draft):
    skills: list[DraftSkill] = Field(description=f"{MIN_SKILLS} to {MAX_SKILLS}.")
    sample_input: dict[str, JsonValue]

    @property
    def sample(self) -> dict[str, JsonValue]:
        """A model can't upload a file."""
        files = {field.name for field in self.input_form if field.type == FieldType.FILE}
        return {name: value for name, value in self.sample_input.items() if name not in files}


class ProcedureDraft(Draft):
    steps: Annotated[Steps, Field(min_length=1)]


def required_file(form: list[FormField]) -> FormField | None:
    """No trial can run without it, and only a person can give it."""
    return next((field for field in form if field.type == FieldType.FILE and field.required), None)


def with_steps(instructions: str, steps: list[str]) -> str:
    listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return f"{instructions.strip()}\n\n## Steps\n\n{listed}".lstrip() if steps else instructions


def written_so_far(answer: str) -> dict[str, str]:
    """What a person can already read of a draft that is still arriving, by heading. None of it is checked yet."""
    try:
        draft = from_json(answer[answer.index("{") :], allow_partial="trailing-strings")
    except ValueError:
        return {}
    parts = {heading: _names(draft.get(field)) for field, heading in _HEADINGS.items()}
    return {heading: text for heading, text in parts.items() if text}


def _names(value: JsonValue) -> str:
    items = value if isinstance(value, list) else [value]
    named = ((item.get("label") or item.get("name")) if isinstance(item, dict) else item for item in items)
    return "\n".join(name for name in named if isinstance(name, str))
