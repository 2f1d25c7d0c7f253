"""Runs that belong to no issue or chat: a person or a program gives an input, and reads the result."""

import json
from typing import Any

from pydantic import JsonValue

from agents.config import AgentConfig
from agents.contract import FieldType, check_nesting
from agents.form_values import read_input
from agents.models import Agent
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.start import raise_if_refused, request_runs, run_or_raise
from crewroom.actions.waits import take_answer
from crewroom.actions.writing import acting, require_person
from runs.briefing import MAX_FILE_BYTES
from runs.models import Request, Run
from runs.states import TriggerKind
from runs.triggers import Outcome, Trial, Trigger
from workspace.errors import Conflict, Forbidden, Invalid, TooLarge
from workspace.forms import NewChatMessage
from workspace.models import Attachment
from workspace.models.attachments import AttachmentQuerySet
from workspace.principal import Principal
from workspace.text import without_nul

MAX_INPUT = 250_000  # characters of JSON, which a prompt takes whole


def run_agent(*, by: Principal, agent: Agent, given: JsonValue) -> Run:
    require_person(by, "run an agent directly")
    with acting(by):
        agent = Agent.objects.with_details().get(pk=agent.pk)
        return run_or_raise(request_direct_run(by, agent, given, TriggerKind.DIRECT))


def request_direct_run(
    by: Principal,
    agent: Agent,
    given: JsonValue,
    kind: TriggerKind,
    trial: Trial | None = None,
    among: AttachmentQuerySet | None = None,
) -> Outcome:
    """Inside the act's transaction. Raises Invalid for an input that doesn't fit."""
    if refused := refusal_to_run(agent, by.member):
        return refused
    if trial and agent.owner_id != by.member.pk and (trial.overlay or not trial.version.was_accepted):
        raise Forbidden(f"Only {agent.name}'s owner can try what they haven't accepted: it runs with their secrets.")
    values, files = checked_input(by, trial.config if trial else agent.accepted_version.config, given, among)
    [outcome] = request_runs(by, [Trigger(kind, agent, by.actor, input=values, files=files, trial=trial)])
    return outcome


def answer_question(*, by: Principal, run: Run, answer: NewChatMessage) -> None:
    require_person(by, "answer a question")
    with acting(by):
        run = Run.objects.select_related("agent__actor").get(pk=run.pk)
        raise_if_refused(refusal_to_run(run.agent, by.member))
        if not run.is_direct:
            raise Conflict("This run asks on its issue or in its chat. Reply there.")
        if not run.questions.unanswered().exists():
            raise Conflict("This run waits for no answer.")
        Request.objects.create(run=run, kind=TriggerKind.REPLY, author=by.actor, note=answer.body)
        take_answer(run)


def checked_input(
    by: Principal, config: AgentConfig, given: Any, among: AttachmentQuerySet | dict[str, Attachment] | None = None
) -> tuple[JsonValue, list[Attachment]]:
    """An agent with no form takes any text or JSON. Files come from `among`, by default those that the person sees."""
    try:
        text = json.dumps(check_nesting(given), ensure_ascii=False, allow_nan=False)
    except ValueError as error:
        raise Invalid.at("input", str(error)) from None
    if len(text) > MAX_INPUT:
        raise TooLarge(f"An input can be at most {MAX_INPUT:,} characters in all. Give more as a file.")
    if not config.input_form:
        if without_nul(text) != text:
            raise Invalid.at("input", "This holds a NUL character, which can't be stored. Remove it.")
        return given, []
    if not isinstance(given, dict | None):
        raise Invalid.at("input", f"Give an object with: {', '.join(field.name for field in config.input_form)}.")
    values = read_input(config.input_form, given or {})
    ids = {f.name: str(values[f.name]) for f in config.input_form if f.type == FieldType.FILE and f.name in values}
    at_hand = Attachment.objects.visible_to(by) if among is None else among
    if not isinstance(at_hand, dict):
        at_hand = {str(file.uid): file for file in at_hand.filter(uid__in=ids.values())}
    files = {uid: at_hand[uid] for uid in ids.values() if uid in at_hand}
    if gone := [name for name, uid in ids.items() if uid not in files]:
        raise Invalid.of(dict.fromkeys(gone, "There is no such file. Upload it again."))
    if sum(file.size for file in files.values()) > MAX_FILE_BYTES:
        raise TooLarge(f"A run's files can be at most {MAX_FILE_BYTES // 2**20} MiB in all.")
    return values, list(files.values())
