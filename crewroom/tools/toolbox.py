"""Crewroom's own tools, as one caller has them. MCP, REST and the model-API runtime all call them here."""

import asyncio
import json
import logging
from asyncio import sleep
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any, cast

from django.db.models import QuerySet
from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from agents.contract import for_a_model
from agents.models import Runtime, ToolSettings
from agents.policy import OPEN_PULL_REQUEST
from crewroom.actions.side_effects import end_call, end_without_reply, own_call, rule_on_source, unlisted_of
from crewroom.integrations.catalogue import sources
from crewroom.integrations.sources import Source
from crewroom.masking import Masker, map_strings
from crewroom.sockets import in_thread
from crewroom.tools.assistant import ASSISTANT_TOOLS
from crewroom.tools.materials import material_tools
from crewroom.tools.own_run import RUN_TOOLS
from crewroom.tools.team import TeamTool, team_tools
from crewroom.tools.tool import Tool, schema_of
from crewroom.tools.tracker import TOOLS
from runs.models import ToolUse
from runs.principal import RunPrincipal
from workspace.errors import NotFound, Problem
from workspace.inputs import parse
from workspace.principal import Principal

SOURCE_SECONDS = 120
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 1.0  # seconds, between the calls of a tool that waits

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listed:
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool
    reaches_outside: bool = False
    is_offered: bool = True
    overwrites: bool = False


class _NoReply(Problem):
    """As against a tool's own word that it failed."""


class Toolbox:
    def __init__(self, by: Principal, in_order: asyncio.Lock | None = None) -> None:
        """Reads the database. Calls made together wait at `in_order`, so timing can't change how they are ruled."""
        self._by = by
        self._own = {tool.name: tool for tool in [*TOOLS, *_besides_the_tracker(by)]}
        self._of_team = {tool.name: tool for tool in team_tools(by.run)} if isinstance(by, RunPrincipal) else {}
        names = by.run.config.tools if isinstance(by, RunPrincipal) else []
        known = [name for name in names if name in sources() and for_a_model(name) not in self._own]
        self._sources = {for_a_model(name): sources()[name] for name in known}
        full_names = [*self._own, *self._of_team, *known]
        self._unlisted = unlisted_of(by, full_names) if isinstance(by, RunPrincipal) else set()
        self._unlisted |= {name for name, tool in self._own.items() if not tool.needs <= by.scopes}
        if isinstance(by, RunPrincipal) and not by.run.has_checkout:
            self._unlisted.add(OPEN_PULL_REQUEST)
        self._in_order = in_order or asyncio.Lock()

    def listed(self) -> list[Listed]:
        return [tool for tool in self.callable() if tool.is_offered]

    def callable(self) -> list[Listed]:
        """With those that aren't offered, a call of which is refused by the rule that says why."""
        asks_first = self._by.is_person  # a run's calls are ruled on by its policy instead
        tools = [
            Listed(t.name, t.description, schema_of(t.arguments), t.read_only, overwrites=t.overwrites and asks_first)
            for t in self._own.values()
        ]
        tools += [
            Listed(t.name, t.description, t.input_schema, t.read_only, is_offered=t.is_offered)
            for t in self._of_team.values()
        ]
        return [replace(tool, is_offered=False) if tool.name in self._unlisted else tool for tool in tools] + [
            Listed(
                name,
                source.description,
                schema_of(source.arguments),
                read_only=source.effect == "read",
                reaches_outside=True,
                is_offered=source.name not in self._unlisted,
            )
            for name, source in self._sources.items()
        ]

    async def call(self, name: str, arguments: dict[str, Any]) -> JsonValue:
        """Raises a Problem, in words for the model."""
        if name in self._own and self._own[name].patience:
            return await self._call_patiently(self._own[name], arguments)
        if name in self._own or name in self._of_team:
            async with self._in_order:
                return await in_thread(self.call_own)(name, arguments)
        if source := self._sources.get(for_a_model(name)):
            return await self._call_source(RunPrincipal.required(self._by), source, arguments)
        raise NotFound(f"There is no such tool. The tools are {', '.join(tool.name for tool in self.listed())}.")

    def call_own(self, name: str, arguments: dict[str, Any]) -> JsonValue:
        """One that stays within Crewroom."""
        tool: Tool[Any] | TeamTool = self._own.get(name) or self._of_team[name]
        if not isinstance(self._by, RunPrincipal):
            return tool.call(self._by, arguments)
        try:
            plain, fault = tool.plain(self._by, arguments), None
        except Problem as problem:
            plain, fault = arguments, problem
        with own_call(self._by, name, plain, acts=not tool.read_only, fault=fault) as made:
            made.result = tool.call(made.by, arguments)
        return made.result

    async def _call_patiently(self, tool: Tool[Any], arguments: dict[str, Any]) -> JsonValue:
        """Between calls it holds no thread and no connection."""
        assert tool.patience
        began, pause, given = monotonic(), FIRST_PAUSE, parse(tool.arguments, arguments)
        while True:
            result = await in_thread(self.call_own)(tool.name, arguments)
            if (left := began + tool.patience(given, result) - monotonic()) <= 0:
                return result
            await sleep(min(pause, left))
            pause = min(pause * 2, LONGEST_PAUSE)

    async def _call_source(self, by: RunPrincipal, source: Source[Any], arguments: dict[str, Any]) -> JsonValue:
        parsed = None if source.name in self._unlisted else parse(source.arguments, arguments)
        plain = parsed.model_dump(mode="json", exclude_unset=True, by_alias=True) if parsed else arguments
        async with self._in_order:
            ruling = await in_thread(rule_on_source)(by, source.name, plain, reads=source.effect == "read")
        if ruling.refusal:
            raise Problem(ruling.refusal)
        settings = await in_thread(ToolSettings.of)(by.workspace_id)
        use, masker = ToolUse.objects.filter(pk=ruling.use.pk), Masker(source.secrets_in(settings))
        try:
            answer = await _answer(source, settings, parsed or parse(source.arguments, arguments))
        except Problem as problem:
            end = end_without_reply if isinstance(problem, _NoReply) else _end_as_failed
            await in_thread(end)(use, masker.mask(problem.message))
            raise Problem(masker.mask(problem.message)) from None
        result: JsonValue = map_strings(answer, masker.mask)
        await in_thread(end_call)(use, failed=False, result=json.dumps(result, ensure_ascii=False))
        return result


def _end_as_failed(use: QuerySet[ToolUse], problem: str) -> None:
    end_call(use, failed=True, result=problem)


def _besides_the_tracker(by: Principal) -> list[Tool[Any]]:
    if not isinstance(by, RunPrincipal):
        return ASSISTANT_TOOLS
    has_no_folder = by.run.runtime is not None and by.run.runtime.kind == Runtime.Kind.MODEL_API
    return [*RUN_TOOLS, *(material_tools(by.run) if has_no_folder else ())]


async def _answer(source: Source[Any], settings: dict[str, str], arguments: Any) -> JsonValue:
    if lacking := source.lacks(settings):
        raise Problem(lacking)
    try:
        async with asyncio.timeout(SOURCE_SECONDS):
            return cast(JsonValue, to_jsonable_python(await source.call(settings, arguments), inf_nan_mode="null"))
    except TimeoutError:
        raise _NoReply(f"{source.name} didn't answer in {SOURCE_SECONDS} s.") from None
    except Problem:
        raise
    except Exception:  # a package's tool can raise anything
        log.exception("The tool %s failed", source.name)
        raise _NoReply(f"{source.name} met an error, which is in the server's log.") from None
