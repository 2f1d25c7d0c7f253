"""An agent's own policy: which of its tools it may call, and when. Pure: `checks` works out the conditions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from agents.contract import MAX_CONDITION, TRACKER_TOOLS, Line
from agents.teams.rules import HAND_OFF, READ_SHARED, WRITE_SHARED
from workspace.inputs import AnySpelling, Input, Multiline, OneLine, Storable, matching

MAX_RULES = 200  # of each kind
CONDITIONS_READ = ("args", "tool", "untrusted")
ASK_PERSON, PUSH_BRANCH = "ask_person", "push_branch"
READING_OWN_FILES = ("load_skill", "read_skill_file", "read_context_file", "read_attachment")
# What an agent is given for itself, or is granted by its team, needs no `allow`.
OUTSIDE_THE_DEFAULT = (ASK_PERSON, *READING_OWN_FILES, READ_SHARED, WRITE_SHARED)
OWN_TOOLS = (*TRACKER_TOOLS, PUSH_BRANCH, HAND_OFF, *OUTSIDE_THE_DEFAULT)

type Kind = Literal["never", "deny", "allow"]
KINDS: tuple[Kind, ...] = ("never", "deny", "allow")  # in the order that they apply

Pattern = Annotated[
    str,
    OneLine,
    matching(
        r"\*|[\w-]{1,60}(\.(\*|[!-)+-~]{1,200}))?",
        "Name one tool, such as post_comment or shop.refund, all of a server's as shop.*, or every tool as *.",
    ),
]


class Rule(Input):
    tool: Pattern
    when: Annotated[str, Field(max_length=MAX_CONDITION), Multiline, Storable] = Field(
        "", description='CEL, over args, tool, untrusted and attested(value, "server.tool").'
    )
    name: Line = Field("", description="Stands for the rule in a refusal and in the trace.")
    reason: Annotated[str, Field(max_length=500), OneLine, Storable] = Field("", description="Told to the agent.")

    def matches(self, tool: str) -> bool:
        return tool.startswith(self.tool[:-1]) if self.tool.endswith("*") else tool == self.tool

    def in_words(self, kind: Kind) -> str:
        condition = f" when {' '.join(self.when.split())}" if self.when else ""
        return f"{kind}: {self.name or self.tool + condition}"

    @model_serializer(mode="wrap")
    def as_written(self, fields: SerializerFunctionWrapHandler) -> Any:
        given = {name: value for name, value in fields(self).items() if value}
        return given if len(given) > 1 else self.tool


def _as_rule(given: Any) -> Any:
    return {"tool": given} if isinstance(given, str) else given


Rules = Annotated[
    list[Annotated[Rule, BeforeValidator(_as_rule, json_schema_input_type=str | Rule)]], Field(max_length=MAX_RULES)
]


class Passage(StrEnum):
    """Whether a policy lets a tool's calls through."""

    ALWAYS = "always"
    SOMETIMES = "sometimes"
    NEVER = "never"


@dataclass(frozen=True)
class Verdict:
    allowed: bool
    rule: str = ""  # empty where the policy has nothing to say
    reason: str = ""


class Policy(Input):
    default: Annotated[Literal["allow", "deny"], AnySpelling] = Field(
        "allow", description="If it is left out, deny where there are allow rules, and else allow."
    )
    allow: Rules = []
    deny: Rules = []
    never: Rules = []

    @model_validator(mode="before")
    @classmethod
    def deny_the_rest(cls, given: Any) -> Any:
        return {"default": "deny", **given} if isinstance(given, Mapping) and given.get("allow") else given

    @model_serializer(mode="wrap")
    def with_its_default(self, fields: SerializerFunctionWrapHandler) -> Any:
        return {"default": self.default} | {name: rules for name, rules in fields(self).items() if rules}

    def rules(self, kind: Kind, tool: str | None = None) -> list[Rule]:
        return [rule for rule in getattr(self, kind) if tool is None or rule.matches(tool)]

    def passage_of(self, tool: str) -> Passage:
        against, allowing = self.rules("never", tool) + self.rules("deny", tool), self.rules("allow", tool)
        by_default = self._allows_by_default(tool)
        if any(not rule.when for rule in against) or not (allowing or by_default):
            return Passage.NEVER
        is_sure = any(not rule.when for rule in allowing) or not allowing
        return Passage.ALWAYS if is_sure and not against else Passage.SOMETIMES

    def verdict_on(self, tool: str, outcomes: Callable[[list[str]], list[bool | str]]) -> Verdict:
        """`outcomes` gives each condition's value for this call, or why it has none."""
        if objection := self.objection_to(tool, outcomes):
            return objection
        if found := self._first_that_holds("allow", tool, outcomes):
            return found
        if self._allows_by_default(tool):
            return Verdict(allowed=True)
        unmet = " or ".join(rule.when for rule in self.rules("allow", tool))
        return Verdict(False, "default: deny", f"It is allowed only when {unmet}" if unmet else "No rule allows it")

    def objection_to(self, tool: str, outcomes: Callable[[list[str]], list[bool | str]]) -> Verdict | None:
        return self._first_that_holds("never", tool, outcomes) or self._first_that_holds("deny", tool, outcomes)

    def _allows_by_default(self, tool: str) -> bool:
        return self.default == "allow" or tool in OUTSIDE_THE_DEFAULT

    def _first_that_holds(
        self, kind: Kind, tool: str, outcomes: Callable[[list[str]], list[bool | str]]
    ) -> Verdict | None:
        rules = self.rules(kind, tool)
        if plain := next((rule for rule in rules if not rule.when), None):
            return Verdict(kind == "allow", plain.in_words(kind), plain.reason)
        found = list(zip(rules, outcomes([rule.when for rule in rules]) if rules else [], strict=True))
        for rule, outcome in found:
            if isinstance(outcome, str):
                return Verdict(False, rule.in_words(kind), f"Its condition couldn't be worked out: {outcome}")
        return next(
            (Verdict(kind == "allow", rule.in_words(kind), rule.reason) for rule, holds in found if holds), None
        )


NO_POLICY = Policy()
