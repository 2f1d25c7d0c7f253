"""The part of an agent's form that sets its policy, and what its tools' results are worth."""

from typing import Any

from django.http import QueryDict

from agents.config import AgentConfig, ToolContract
from agents.models import Agent
from agents.policy import KINDS, NO_POLICY, OWN_TOOLS
from crewroom.integrations.catalogue import sources
from workspace.errors import Invalid

_RULE = ("kind", "tool", "when", "name", "reason")
_RESULT = ("tool", "attests", "when", "trusted")
_TRUSTED = {"yes": True, "no": False}


def policy_context(config: AgentConfig, agent: Agent | None) -> dict[str, Any]:
    policy, listed = config.policy or NO_POLICY, agent.listed_tools if agent else {}
    of_servers = {f"{server}.{tool}" for server, tools in listed.items() for tool in tools}
    outside = sorted({*of_servers, *config.tool_contracts, *config.tools} - set(OWN_TOOLS))
    return {
        "policy_default": policy.default,
        "policy_rules": [(kind, rule) for kind in KINDS for rule in policy.rules(kind)],
        "results": [
            (name, contract) for name, contract in sorted(config.tool_contracts.items()) if _has_a_row(contract)
        ],
        "outside_tools": outside,
        "policy_tools": [*outside, *(f"{server.name}.*" for server in config.mcp_servers), *OWN_TOOLS, "*"],
    }


def read_policy(form: QueryDict, opened: AgentConfig, marks: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """`marks` say which tools read and which act."""
    rules = [row for row in _rows(form, "policy", _RULE) if any(row[part] for part in _RULE[1:])]
    policy: dict[str, Any] = {"default": form.get("policy_default")}
    for rule in rules:
        if (kind := rule.pop("kind")) not in KINDS:
            raise Invalid.at("policy", "A rule is one of never, deny and allow.")
        policy.setdefault(kind, []).append(rule)
    is_none = not rules and policy["default"] == "allow" and opened.policy != NO_POLICY
    return {"policy": None if is_none else policy, "tool_contracts": _with_results(form, opened, marks)}


def _with_results(form: QueryDict, opened: AgentConfig, marks: dict[str, dict[str, Any]]) -> dict[str, Any]:
    of_catalogue = {name: {"effect": was.effect} for name, was in opened.tool_contracts.items() if name in sources()}
    # A tool whose row is removed goes back to having no marks, unless it is ticked as reading.
    in_rows = {name for name, was in opened.tool_contracts.items() if _has_a_row(was)}
    marks = of_catalogue | marks
    contracts = {name: mark for name, mark in marks.items() if name not in in_rows or mark["effect"] == "read"}
    seen = set[str]()
    servers = {form.get(f"{row}.name", "").strip() for row in form.getlist("server")}
    for row in (row for row in _rows(form, "result", _RESULT) if any(row.values())):
        if (name := row["tool"]) in seen:
            raise Invalid.at("results", f"{name} is there twice. Give all its fields in one row.")
        if name not in sources() and name.partition(".")[0] not in servers and name not in opened.tool_contracts:
            raise Invalid.at("results", f"“{name}” is no tool of the catalogue, or of one of its MCP servers.")
        seen.add(name)
        contracts[name] = marks.get(name, {"effect": sources()[name].effect if name in sources() else "write"}) | {
            "attests": row["attests"].replace(",", " ").split(),
            "attests_when": row["when"],
            "trusted": _TRUSTED.get(row["trusted"]),
        }
    return contracts


def _has_a_row(contract: ToolContract) -> bool:
    return bool(contract.attests) or contract.trusted is not None


def _rows(form: QueryDict, group: str, parts: tuple[str, ...]) -> list[dict[str, str]]:
    columns = [[text.strip() for text in form.getlist(f"{group}_{part}")] for part in parts]
    return [dict(zip(parts, row, strict=True)) for row in zip(*columns, strict=False)]
