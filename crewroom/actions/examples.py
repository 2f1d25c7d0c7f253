"""Keeping an input as one of an agent's examples."""

from itertools import chain, count

from pydantic import JsonValue

from agents.config import AgentChanges
from agents.examples import MAX_EXAMPLES, without_files
from agents.form_values import read_input
from agents.models import Agent
from crewroom.actions.agents import changeable, update_agent
from crewroom.actions.writing import acting
from runs.answers import in_words
from workspace.errors import Conflict, Invalid
from workspace.inputs import parse
from workspace.principal import Principal
from workspace.text import shorten


def keep_as_example(*, by: Principal, agent: Agent, given: JsonValue) -> int:
    """Returns its place. It is named after its first value, and its files are left out."""
    with acting(by):
        config = changeable(by, agent).config
        if config.input_form and isinstance(given, dict):
            form = without_files(config.input_form)
            given = read_input(form, {field.name: given.get(field.name) for field in form})
        if not given:
            raise Invalid("Fill in the form first.")
        inputs = [example.input for example in config.examples]
        if given in inputs:
            return inputs.index(given)
        if len(inputs) == MAX_EXAMPLES:
            raise Conflict(f"An agent can have {MAX_EXAMPLES} examples. Remove one in its settings.")
        first = shorten(in_words(next(iter(given.values())) if isinstance(given, dict) else given), 40)
        taken = {example.name.casefold() for example in config.examples}
        name = next(n for n in chain([first], (f"{first} ({n})" for n in count(2))) if n.casefold() not in taken)
        examples = [*config.examples, {"name": name, "input": given}]
        update_agent(by=by, agent=agent, changes=parse(AgentChanges, {"examples": examples}))
        return len(inputs)
