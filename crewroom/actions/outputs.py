"""Holding an agent's final answer against its contract."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue, ValidationError

from agents import checks
from agents.config import AgentConfig
from agents.contract import OutputType, for_a_model
from crewroom.deliverables.content import content_model
from runs.answers import CONTENT, SOURCES, json_in, sources_by_field
from runs.models import Result, Run, ToolUse
from workspace.text import shorten

MOST_FAULTS = 20


@dataclass
class Missed(Exception):
    faults: list[str]  # each names its field


def has_contract(config: AgentConfig) -> bool:
    return config.output_schema is not None or config.output_type != OutputType.ANSWER or bool(config.review_rules)


def tools_that_succeeded(run: Run) -> list[str]:
    made = run.tool_uses.filter(outcome__in=(ToolUse.Outcome.SUCCEEDED, ToolUse.Outcome.DONE))
    return sorted(set(made.values_list("tool", flat=True)))


def skipped_tools(run: Run) -> str:
    """Why it fails, if a required tool hasn't succeeded by Crewroom's own record."""
    required = run.config.required_tool_calls
    succeeded = tools_that_succeeded(run) if required else []
    for name in (name for name in required if name not in succeeded):
        if last := run.tool_uses.filter(tool=name).order_by("created_at").last():
            return f"It must call {name}, and no call succeeded. The last: {shorten(last.result or last.rule, 300)}"
        return f"It must call {name}, and answered without doing so. Retry with something for it to work on."
    return ""


def read_result(run: Run, answer: str) -> Result:
    """Unsaved. Raises Missed, or checks.Endless."""
    config = run.config
    result = Result(run=run, type=config.output_type, title=_title(run))
    if config.output_schema is None and config.output_type != OutputType.JSON:
        return _without_schema(result, answer)
    try:
        output = json_in(answer)
    except ValueError as error:
        raise Missed([str(error)]) from None
    beside = {}
    if isinstance(output, dict):
        own = (config.output_schema or {}).get("properties")
        reserved = [name for name in (SOURCES, CONTENT) if not (isinstance(own, dict) and name in own)]
        beside = {name: output.pop(name, None) for name in reserved}
    faults = [] if config.output_schema is None else checks.output_faults(config.output_schema, output)
    if beside.get(CONTENT) is not None:
        faults += _take_content(result, beside[CONTENT], under=[CONTENT])
    if faults:
        raise Missed(faults)
    result.output_json = json.dumps(output, ensure_ascii=False)
    result.sources = _borne_out(run, sources_by_field(beside.get(SOURCES), output))
    return result


def facts_of(run: Run, result: Result) -> dict[str, Any]:
    """What a condition can read."""
    return {
        "input": {} if run.input is None else run.input,
        "output": result.output if result.output_json else result.text or json.loads(result.content_json or '""'),
        "sources": {field: [s["name"] for s in named if s["seen"]] for field, named in result.sources.items()},
        "tools": tools_that_succeeded(run),
    } | ({} if run.cost_eur is None else {"cost": run.cost_eur})


def rules_that_hold(run: Run, result: Result) -> list[str]:
    """A rule that can't be worked out holds the result too."""
    if not (rules := run.config.review_rules):
        return []
    facts = facts_of(run, result)
    return [
        rule.name if outcome is True else f"{rule.name} (it couldn't be worked out: {outcome})"
        for rule, outcome in zip(rules, checks.outcomes([rule.when for rule in rules], facts), strict=True)
        if outcome is not False
    ]


def _without_schema(result: Result, answer: str) -> Result:
    """Markdown can be laid out too, so only an answer that is meant as JSON must be right."""
    is_meant_as_json = answer.removeprefix("```json").lstrip().startswith("{")
    if not (is_meant_as_json and content_model(OutputType(result.type))):
        result.text = answer
        return result
    try:
        content = json_in(answer)
    except ValueError as error:
        raise Missed([str(error)]) from None
    if faults := _take_content(result, content, under=[]):
        raise Missed(faults)
    return result


def _take_content(result: Result, content: JsonValue, *, under: list[str]) -> list[str]:
    model = content_model(OutputType(result.type))
    try:
        if model:
            model.model_validate(content)
            result.content_json = json.dumps(content, ensure_ascii=False)
    except ValidationError as error:
        return [
            f"{shorten('.'.join(map(str, [*under, *fault['loc']])), 200) or 'The answer'}: {shorten(fault['msg'], 300)}"
            for fault in error.errors()[:MOST_FAULTS]
        ]
    return []


def _borne_out(run: Run, claimed: dict[str, list[str]]) -> dict[str, list[dict[str, JsonValue]]]:
    """`seen` says that the run really had this source, not that the source says so."""
    if not claimed:
        return {}
    had = {"input", *(pinned.name for pinned in (*run.config.context_files, *run.config.skills))}
    had |= set((run.issue.attachments if run.issue else run.input_files).values_list("name", flat=True))
    dotted = {for_a_model(tool): tool for tool in run.config.tools}
    for tool, links in run.tool_uses.filter(outcome=ToolUse.Outcome.SUCCEEDED).values_list("tool", "links"):
        had |= {tool, for_a_model(tool), *(link.rstrip("/") for link in links)}

    def is_seen(name: str) -> bool:
        return name.rstrip("/") in had or ("://" not in name and name.rpartition("/")[2] in had)

    return {
        field: [{"name": dotted.get(name, name), "seen": is_seen(name)} for name in names]
        for field, names in claimed.items()
    }


def _title(run: Run) -> str:
    subject = run.issue.title if run.issue else shorten(run.input_in_short, 80)
    return f"{run.agent.name}: {subject}" if subject else run.agent.name
