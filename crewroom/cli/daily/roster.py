"""Who can do work: `crewroom agents list` and `show`, `teams list`, and `runtimes`."""

from typing import Annotated

import typer

from crewroom.cli.client import AsJson, Json, Server, connect, each, get, pages_of, up_to
from crewroom.cli.daily.lists import say_list
from crewroom.cli.naming import AgentName, agent_id
from crewroom.cli.terminal import aligned, in_words, say, say_facts, say_json, say_quoted
from workspace.text import euros

Archived = Annotated[bool, typer.Option("--archived", help="The archived ones.")]
_ACCESS = {"only_me": "its owner", "workspace": "everyone", "specific": "specific people"}


def list_agents(archived: Archived = False, as_json: AsJson = False) -> None:
    """List the agents that you can see."""
    with connect() as server:
        found = up_to(0, server, "/v1/agents", archived=archived)
        runtimes = {} if as_json else _names(server, "runtimes")

    def row(agent: Json) -> dict[str, str]:
        more = {"Runtime": runtimes.get(agent["runtime"], ""), "Access": _ACCESS[agent["access"]]}
        return _worker(agent) | more | {"Description": agent["description"]}

    cut = ["Description", "Runtime", "Name"]
    say_list(found, row, cut=cut, when_empty=f"You can see no {'archived ' * archived}agents.", as_json=as_json)


def show_agent(name: AgentName, as_json: AsJson = False) -> None:
    """Print an agent's state, settings, form and instructions."""
    with connect() as server:
        agent = get(server, f"/v1/agents/{agent_id(server, name)}")
        url = f"{pages_of(server)}/agents/{agent['id']}"
        if as_json:
            say_json(agent | {"url": url})
            return
        people, runtimes = _names(server, "members"), _names(server, "runtimes")
    allowed = [people[id] for id in agent["allowed_members"] if id in people and agent["access"] == "specific"]
    waits = f"; runs use {agent['accepted_version']}" * (agent["version"] != agent["accepted_version"])
    say(f"{agent['name']} (@{agent['slug']})", bold=True)
    say_facts(
        {
            "Description": agent["description"],
            "State": "archived" if agent["archived"] else [agent["availability"], agent["workload"]],
            "Owner": people.get(agent["owner"]),
            "Access": allowed or _ACCESS[agent["access"]],
            "Runtime": runtimes.get(agent["runtime"], "someone else's") if agent["runtime"] else "none",
            "Model": agent["model"],
            "Tools": agent["tools"],
            "Skills": [skill["name"] for skill in agent["skills"]],
            "MCP servers": [one["name"] for one in agent["mcp_servers"]],
            "Side effects": agent["side_effect_policy"],
            "Each run": f"at most {euros(agent['max_cost_eur'])} and {agent['max_minutes']:,} min",
            "Output": agent["output_type"],
            "Version": f"{agent['version']}{waits}",
            "Page": url,
        }
    )
    if form := agent["input_form"]:
        say("", "Form", bold=True)
        say(*aligned([_field(field) for field in form]))
    if agent["instructions"]:
        say("", "Instructions", bold=True)
        say_quoted(agent["instructions"])


def list_teams(archived: Archived = False, as_json: AsJson = False) -> None:
    """List the teams that you can see."""
    with connect() as server:
        found = up_to(0, server, "/v1/teams", archived=archived)

    def row(team: Json) -> dict[str, str]:
        seats = {seat["member"]: seat["slug"] for seat in team["members"]}
        return _worker(team) | {"Leader": seats.pop(team["leader"], ""), "Members": ", ".join(seats.values())}

    when_empty = f"You can see no {'archived ' * archived}teams."
    say_list(found, row, cut=["Members", "Name"], when_empty=when_empty, as_json=as_json)


def runtimes(as_json: AsJson = False) -> None:
    """List the runtimes that you can see: coding tools, commands and model APIs."""
    with connect() as server:
        found = up_to(0, server, "/v1/runtimes")

    def row(runtime: Json) -> dict[str, str]:
        notes = [word for word in ("shared", "is_default", "is_sandboxed") if runtime[word]]
        return {
            "Name": runtime["name"],
            "Tool": runtime["tool"],
            "Kind": in_words(runtime["kind"]),
            "Availability": runtime["availability"],
            "Is": ", ".join(word.removeprefix("is_") for word in notes),
            "Needs": "" if runtime["state"] == "ready" else runtime["detail"] or in_words(runtime["state"]),
        }

    when_empty = "You can see no runtimes. `crewroom daemon` offers this computer's."
    say_list(found, row, cut=["Needs", "Name"], when_empty=when_empty, as_json=as_json)


def _worker(one: Json) -> dict[str, str]:
    states = {"Availability": one["availability"] or "", "Workload": one["workload"]}
    return {"Slug": one["slug"], "Name": one["name"]} | states


def _field(field: Json) -> list[str]:
    kind = " | ".join(field["options"]) or field["type"]
    return [field["name"], kind, "required" * field["required"], field["help"] or field["label"]]


def _names(server: Server, route: str) -> dict[str, str]:
    return {row["id"]: row["name"] for row in each(server, f"/v1/{route}")}
