"""An agent's own policy: which of its tools it may call, and when. Pure: `checks` works out the conditions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from agents.contract import MAX_CONDITION, TRACKER_TOOLS, Line
from agents.teams.rules import HAND_OFF, READ_SHARED, WRITE_SHARED
from workspace.inputs import AnySpelling, Input, Multiline, OneLine, Storable, matching

MAX_RULES = 200  # of each kind
CONDITIONS_READ = ("args", "tool", "untrusted")
ASK_PERSON, PUSH_BRANCH, OPEN_PULL_REQUEST = "ask_person", "push_branch", "open_pull_request"
READING_OWN_FILES = ("load_skill", "read_skill_file", "read_context_file", "read_attachment")
# What an agent is given for itself, or is granted by its team, needs no `allow`.
OUTSIDE_THE_DEFAULT = (ASK_PERSON, *READING_OWN_FILES, READ_SHARED, WRITE_SHARED)
OWN_TOOLS = (*TRACKER_TOOLS, PUSH_BRANCH, OPEN_PULL_REQUEST, HAND_OFF, *OUTSIDE_THE_DEFAULT)

type Arguments = dict[str, Any]
type Outcomes = Callable[[str, Arguments, list[str]], list[bool | str]]  # for a call, each condition's value or fault
type Kind = Literal["never", "deny", "allow"]
KINDS: tuple[Kind, ...] = ("never", "deny", "allow")  # in the order that they apply

Condition = Annotated[str, Field(max_length=MAX_CONDITION), Multiline, Storable, AfterValidator(str.strip)]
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
    when: Condition = Field("", description='CEL, over args, tool, untrusted and attested(value, "server.tool").')
    name: Line = Field("", description="Stands for the rule in a refusal and in the trace.")
    reason: Annotated[str, Field(max_length=500), OneLine, Storable] = Field("", description="Told to the agent.")

    def matches(self, tool: str, *, exactly: bool = True) -> bool:
        pattern, tool = (self.tool, tool) if exactly else (self.tool.casefold(), tool.strip().casefold())
        return tool.startswith(pattern[:-1]) if pattern.endswith("*") else tool == pattern

    def in_words(self, kind: Kind) -> str:
        return f"{kind}: {self.name or self._terms}"

    def in_full(self, kind: Kind) -> str:
        wording = ": ".join(filter(None, [self.name, self.reason]))
        return f"{kind}: {self._terms}" + (f" ({wording})" if wording else "")

    @property
    def _terms(self) -> str:
        return f"{self.tool} when {' '.join(self.when.splitlines())}" if self.when else self.tool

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

    def refusal_of(self, tool: str) -> str:
        reason = f" {self.reason.removesuffix('.')}." if self.reason else ""
        return f"Refused: {tool} is stopped by this agent's policy ({self.rule}).{reason}"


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
        """Some servers take a tool's name in any letter case, so the rules that refuse do too."""
        rules: list[Rule] = getattr(self, kind)
        return [rule for rule in rules if tool is None or rule.matches(tool, exactly=kind == "allow")]

    def in_words(self) -> list[str]:
        """In the order that they apply."""
        return [*(rule.in_full(kind) for kind in KINDS for rule in self.rules(kind)), f"default: {self.default}"]

    def passage_of(self, tool: str) -> Passage:
        against, allowing = self.rules("never", tool) + self.rules("deny", tool), self.rules("allow", tool)
        by_default = self._allows_by_default(tool)
        if any(not rule.when for rule in against) or not (allowing or by_default):
            return Passage.NEVER
        is_sure = any(not rule.when for rule in allowing) or not allowing
        return Passage.ALWAYS if is_sure and not against else Passage.SOMETIMES

    def verdict_on(self, tool: str, arguments: Arguments, outcomes: Outcomes) -> Verdict:
        found = self.objection_to(tool, arguments, outcomes) or self._holding("allow", tool, arguments, outcomes)
        if found or self._allows_by_default(tool):
            return found or Verdict(allowed=True)
        unmet = " or ".join(rule.when for rule in self.rules("allow", tool))
        return Verdict(False, "default: deny", f"It is allowed only when {unmet}" if unmet else "No rule allows it")

    def objection_to(self, tool: str, arguments: Arguments, outcomes: Outcomes) -> Verdict | None:
        return self._holding("never", tool, arguments, outcomes) or self._holding("deny", tool, arguments, outcomes)

    def _allows_by_default(self, tool: str) -> bool:
        return self.default == "allow" or tool in OUTSIDE_THE_DEFAULT

    def _holding(self, kind: Kind, tool: str, arguments: Arguments, outcomes: Outcomes) -> Verdict | None:
        rules = self.rules(kind, tool)
        holding = [rule for rule in rules if not rule.when]
        if rules and not holding:
            for rule, outcome in zip(rules, outcomes(tool, arguments, [rule.when for rule in rules]), strict=True):
                if isinstance(outcome, str):
                    return Verdict(False, rule.in_words(kind), f"Its condition couldn't be worked out: {outcome}")
                holding += [rule] * outcome
        return Verdict(kind == "allow", holding[0].in_words(kind), holding[0].reason) if holding else None


NO_POLICY = Policy()
