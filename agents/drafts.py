"""What a model may propose for a new agent. Access, secrets, servers, limits and policy are not among it. Pure."""

from typing import Annotated, Any

from pydantic import Field, JsonValue

from agents.config import MAX_INSTRUCTIONS
from agents.contract import FieldType, InputForm, OutputSchema, OutputType, ReviewRules, ToolNames
from agents.materials import SkillDescription, SkillName, SkillText
from workspace.inputs import Filled, Input, Multiline, Name, OneLine, Storable

MAX_QUESTIONS = 3
MIN_SKILLS, MAX_SKILLS = 3, 8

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


def with_steps(instructions: str, steps: list[str]) -> str:
    listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return f"{instructions.strip()}\n\n## Steps\n\n{listed}".lstrip() if steps else instructions
