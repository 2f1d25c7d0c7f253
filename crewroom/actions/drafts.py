"""Holding a model to the bounds of a build: how much it asks, and what its draft may be."""

from itertools import chain, count
from typing import Any
from uuid import UUID

from pydantic import JsonValue

from agents.config import AgentConfig, NewAgent
from agents.drafts import MAX_QUESTIONS, MAX_SKILLS, MIN_SKILLS, BuilderDraft, Draft, ProcedureDraft, with_steps
from agents.examples import without_files
from agents.form_values import read_input
from agents.models import Skill
from crewroom.actions.contracts import contract_faults
from crewroom.integrations.catalogue import sources
from crewroom.integrations.skills.catalogue import catalogue
from runs.models import Build, Run
from workspace.errors import Conflict, Invalid
from workspace.inputs import near_miss, parse

DEFINITIONS: dict[str, type[Draft]] = {Build.Way.BUILDER: BuilderDraft, Build.Way.PROCEDURE: ProcedureDraft}


def draft_of(build: Build) -> Draft | None:
    """Once it has passed the checks."""
    return parse(DEFINITIONS[build.way], build.run.result.output) if hasattr(build.run, "result") else None


def refuse_a_question_too_many(run: Run) -> None:
    """In words for the model."""
    if not (build := Build.objects.filter(run=run).first()):
        return
    go_on = "Choose what is most likely, note it in `assumptions`, and give your draft."
    if build.way == Build.Way.PROCEDURE:
        raise Conflict(f"This question was not asked: a person will review the draft instead. {go_on}")
    if len(build.earlier_answers) + run.questions.count() >= MAX_QUESTIONS:
        wait = "End your turn to get the answers to those that are open. " * run.questions.unanswered().exists()
        raise Conflict(f"This question was not asked: you have had your {MAX_QUESTIONS}. {wait}{go_on}")


def draft_faults(run: Run, output: JsonValue) -> list[str]:
    """What its schema can't tell. Each names its field."""
    if not (build := Build.objects.filter(run=run).first()):
        return []
    try:
        draft = parse(DEFINITIONS[build.way], output)
    except Invalid as invalid:
        return [f"{field}: {why}" for field, why in invalid.fields.items()]
    config = AgentConfig(**draft.settings())
    faults = contract_faults(config, list(draft.settings())) | _required_faults(draft)
    if not draft.input_form:
        faults["input_form"] = "Give it at least one field."
    if isinstance(draft, BuilderDraft):
        faults |= _skill_faults(draft, run.workspace_id) | _sample_faults(draft)
    try:
        parse(NewAgent, settings_of(draft, run.workspace_id))
    except Invalid as invalid:
        faults = {field.replace("examples", "sample_input"): why for field, why in invalid.fields.items()} | faults
    return [f"{field}: {why}" for field, why in faults.items()]


def settings_of(draft: Draft, workspace_id: UUID) -> dict[str, Any]:
    """As `NewAgent` takes them."""
    if isinstance(draft, ProcedureDraft):
        return draft.settings() | {"instructions": with_steps(draft.instructions, draft.steps)}
    assert isinstance(draft, BuilderDraft)
    examples = [{"name": "The trial's sample", "input": draft.sample}]
    return draft.settings() | {"skills": _skills(draft, workspace_id), "examples": examples}


def _skills(draft: BuilderDraft, workspace_id: UUID) -> list[object]:
    """A new skill whose name is in use gets a number, so none is ever overwritten."""
    own = _skill_names(workspace_id)
    taken, skills = own | set(catalogue()), list[object]()
    for skill in draft.skills:
        if not skill.content_md:
            skills.append(skill.name if skill.name in own else catalogue().get(skill.name, skill.name))
            continue
        numbered = (f"{skill.name[:58].rstrip('-')}-{number}" for number in count(2))
        taken.add(name := next(name for name in chain([skill.name], numbered) if name not in taken))
        skills.append(skill.model_dump() | {"name": name})
    return skills


def _skill_names(workspace_id: UUID) -> set[str]:
    return set(Skill.objects.filter(workspace=workspace_id).values_list("name", flat=True))


def _skill_faults(draft: BuilderDraft, workspace_id: UUID) -> dict[str, str]:
    known, names = _skill_names(workspace_id) | set(catalogue()), {skill.name for skill in draft.skills}
    faults = {}
    if len(names) < len(draft.skills):
        faults["skills"] = "Two skills have the same name."
    elif not MIN_SKILLS <= len(names) <= MAX_SKILLS:
        faults["skills"] = f"Give {MIN_SKILLS} to {MAX_SKILLS} skills; this has {len(names)}."
    for place, skill in enumerate(draft.skills[:MAX_SKILLS]):
        if not (skill.content_md or skill.name in known):
            hint = near_miss(skill.name, known)
            faults[f"skills.{place}"] = f"There is no skill {skill.name}.{hint} For a new one, write its content_md."
    return faults


def _required_faults(draft: Draft) -> dict[str, str]:
    """A trial changes nothing, so it could never pass if it had to."""
    reading = {"search_issues", "get_issue", *(name for name, tool in sources().items() if tool.effect == "read")}
    acting = [name for name in draft.required_tool_calls if name not in reading]
    return {"required_tool_calls": f"Require only tools that read, which {acting[0]} is not."} if acting else {}


def _sample_faults(draft: BuilderDraft) -> dict[str, str]:
    try:
        read_input(without_files(draft.input_form), draft.sample)
    except Invalid as invalid:
        return {f"sample_input.{field}": why for field, why in invalid.fields.items()}
    return {}
