"""The form that makes or edits an agent."""

import shlex
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404

from agents.config import Access, AgentChanges, AgentConfig, McpServer, NewAgent, PlainSettings, SideEffectPolicy
from agents.models import Agent, AgentVersion, Daemon, Runtime
from crewroom.actions.agents import check_changes, create_agent, update_agent
from crewroom.actions.writing import acting
from crewroom.setting_labels import label_of
from crewroom.web.agents import show_agent, visible_agent
from crewroom.web.contract_form import contract_context, read_contract
from crewroom.web.pages import go, in_workspace, lazy, show
from crewroom.web.policy_form import policy_context, read_policy
from crewroom.web.roster import pickable_people
from workspace.errors import Conflict, Forbidden, Invalid
from workspace.inputs import Input, OptionalId, parse
from workspace.principal import Principal

_LISTS = ("chat_starters", "allowed_members", "cli_args", "tool_contracts", "policy", "examples")
# Other settings are checked against these, so without them those would be refused wrongly.
_LEANED_ON = {"access", "runtime", "mcp_servers", "tools", "tool_contracts", "input_form", "output_schema", "input"}


class Opened(Input):
    version: int


class ChosenRuntime(Input):
    runtime: OptionalId = None


@in_workspace("GET", "POST")
def new_agent(request: HttpRequest, by: Principal) -> HttpResponse:
    if request.method == "GET":
        own = Runtime.objects.filter(daemon__in=Daemon.objects.visible_to(by), state=Runtime.State.READY)
        runtime = Runtime.objects.default_for(by.member) or own.order_by("kind", "label").first()
        suggested = AgentConfig(name="", runtime=runtime.pk if runtime else None)
        return show(request, by, "agents/new.html", is_owner=True, **form_context(by, suggested, None))
    agent = create_agent(by=by, new=_parsed(by, None, NewAgent, read_form(request.POST, AgentConfig(name=""))))
    return go(request, "agent", by.member.workspace.slug, agent.pk)


@in_workspace("GET", "POST")
def agent_settings(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    agent = visible_agent(by, id)
    if not Agent.objects.changeable_by(by).filter(pk=id).exists():
        raise Forbidden(f"Only {agent.name}'s owner or a workspace admin can change it.")
    if request.method == "GET":
        return show_agent(request, by, agent, "agents/settings.html", **form_context(by, agent.config, agent))
    opened = get_object_or_404(agent.versions, number=parse(Opened, {"version": request.POST.get("version")}).version)
    changes = _edits(_parsed(by, agent, AgentChanges, read_form(request.POST, opened.config)), opened.config)
    with acting(by):
        _refuse_overwriting(agent, opened, changes)
        saved = update_agent(by=by, agent=agent, changes=changes)
    if saved.latest_id == agent.latest_id:
        messages.info(request, "Nothing had changed.")
    elif saved.awaits_acceptance and saved.owner_id != by.member.pk:
        messages.info(request, f"Saved. Runs will use it once {saved.owner.actor.name} accepts it.")
    else:
        messages.info(request, "Saved.")
    return go(request, "agent", by.member.workspace.slug, id)


@in_workspace("GET")
def runtime_options(request: HttpRequest, by: Principal) -> HttpResponse:
    chosen = parse(ChosenRuntime, {"runtime": request.GET.get("runtime")}).runtime
    runtime = Runtime.objects.visible_to(by).filter(pk=chosen).first() if chosen else None
    return show(request, by, "agents/options.html", runtime=runtime)


def form_context(by: Principal, config: AgentConfig, agent: Agent | None) -> dict[str, Any]:
    current = Runtime.objects.filter(pk=config.runtime).first() if config.runtime else None
    usable = Runtime.objects.offered_to(by)
    owner_id = agent.owner_id if agent else by.member.pk
    return {
        "config": config,
        "runtime": current,
        "runtimes": lazy(lambda: list(dict.fromkeys([*usable, *([current] if current else [])]))),
        "people": lazy(lambda: [person for person in pickable_people(by) if person.pk != owner_id]),
        "access_choices": Access.choices,
        "starters": [*config.chat_starters, "", "", ""][:3],
        "cli_args": shlex.join(config.cli_args),
        "servers": [
            (server, server.url or shlex.join([server.command, *server.args]), _tools_of(server, config, agent))
            for server in config.mcp_servers
        ],
        "policies": SideEffectPolicy.choices,
        **policy_context(config, agent),
    } | contract_context(by, config)


def _tools_of(server: McpServer, config: AgentConfig, agent: Agent | None) -> list[tuple[str, bool]]:
    """Those that it has offered or that are marked, and whether each only reads."""
    marked = {
        name.partition(".")[2]: contract
        for name, contract in config.tool_contracts.items()
        if name.startswith(f"{server.name}.")
    }
    names = {*marked, *(agent.listed_tools.get(server.name, []) if agent else [])}
    return [(name, name in marked and marked[name].effect == "read") for name in sorted(names)]


def read_form(form: QueryDict, opened: AgentConfig) -> dict[str, Any]:
    fields: dict[str, Any] = {
        name: form[name] for name in ("name", *PlainSettings.model_fields) if name in form and name not in _LISTS
    }
    fields["chat_starters"] = [starter for starter in form.getlist("chat_starters") if starter.strip()]
    fields["cli_args"] = _split(form.get("cli_args", ""), "cli_args", opened.cli_args)
    if "access" in form:
        fields["allowed_members"] = form.getlist("allowed_members") if form["access"] == Access.SPECIFIC else []
    fields["env"] = _secrets(form, "env", opened.env, "env")
    known = {server.name: server for server in opened.mcp_servers}
    fields["mcp_servers"] = [server for row in form.getlist("server") if (server := _server(form, row, known))]
    return fields | read_policy(form, opened, _marks(form, opened)) | read_contract(form, opened)


def _parsed[C: AgentChanges](by: Principal, agent: Agent | None, model: type[C], fields: dict[str, Any]) -> C:
    """A refusal also names what saving would refuse next, such as a slug that is taken."""
    try:
        return parse(model, fields)
    except Invalid as malformed:
        sound = {name: value for name, value in fields.items() if name not in malformed.fields}
        if _LEANED_ON & set(malformed.fields):
            sound = {"slug": sound.get("slug", "")}
        try:
            check_changes(by=by, agent=agent, changes=parse(AgentChanges, sound))
        except Invalid as further:
            raise Invalid.of(further.fields | malformed.fields) from None
        raise


def _marks(form: QueryDict, opened: AgentConfig) -> dict[str, dict[str, str]]:
    servers = {form.get(f"{row}.name", "").strip(): row for row in form.getlist("server")}
    that_act = [name for name, marked in opened.tool_contracts.items() if marked.effect == "write"]
    contracts = {name: {"effect": "write"} for name in that_act if name.partition(".")[0] in servers}
    for server, row in servers.items():
        for tool in " ".join(form.getlist(f"{row}.reads")).replace(",", " ").split():
            contracts[f"{server}.{tool}"] = {"effect": "read"}
    return contracts


def _server(form: QueryDict, row: str, known: dict[str, McpServer]) -> dict[str, Any] | None:
    name, address = form.get(f"{row}.name", "").strip(), form.get(f"{row}.address", "").strip()
    if not (name or address):
        return None
    stored = known.get(name)
    if "://" in address.partition(" ")[0]:
        headers = _secrets(form, row, stored.headers if stored else [], "mcp_servers")
        return {"name": name, "url": address, "headers": headers, "env": dict.fromkeys(stored.env if stored else [])}
    command, *args = _split(address, "mcp_servers", stored.args if stored else []) or [""]
    env = _secrets(form, row, stored.env if stored else [], "mcp_servers")
    headers = dict.fromkeys(stored.headers if stored else [])
    return {"name": name, "command": command, "args": args, "env": env, "headers": headers}


def _secrets(form: QueryDict, group: str, stored: list[str], field: str) -> dict[str, str | None]:
    """A stored name left blank keeps its value; one whose row is gone is removed."""
    rows = [
        (name.strip(), value)
        for name, value in zip(
            form.getlist(f"{group}.secret_name"), form.getlist(f"{group}.secret_value"), strict=False
        )
        if name.strip() or value
    ]
    names = [name for name, _ in rows]
    for name, value in rows:
        if names.count(name) > 1:
            raise Invalid.at(field, f"{name} is there twice.")
        if not value and name not in stored:
            raise Invalid.at(field, f"Give {name} a value, or remove it.")
    return {name: None for name in stored if name not in names} | {name: value for name, value in rows if value}


def _split(line: str, field: str, stored: list[str]) -> list[str]:
    """A browser drops line breaks from a one-line box, so a stored argument that wasn't edited gets its own back."""
    as_shown = {argument.replace("\r", "").replace("\n", ""): argument for argument in stored}
    try:
        return [word if word in stored else as_shown.get(word, word) for word in shlex.split(line)]
    except ValueError as error:
        raise Invalid.at(field, f"This can't be split as a shell would: {str(error).lower()}.") from None


def _edits(changes: AgentChanges, opened: AgentConfig) -> AgentChanges:
    """Only what this person touched, so that saving doesn't undo what a colleague changed meanwhile."""
    addresses = [[s.model_dump(exclude={"headers", "env"}) for s in side.mcp_servers] for side in (changes, opened)]
    touched = {
        "env": bool(changes.env),
        "mcp_servers": addresses[0] != addresses[1]
        or any(server.headers or server.env for server in changes.mcp_servers),
    }
    for name in list(changes.model_fields_set):
        if not touched.get(name, getattr(changes, name) != getattr(opened, name)):
            changes.model_fields_set.discard(name)
    return changes


def _refuse_overwriting(agent: Agent, opened: AgentVersion, changes: AgentChanges) -> None:
    for version in agent.versions.filter(number__gt=opened.number).select_related("author"):
        if both := sorted(changes.model_fields_set & set(version.changed) - {"env"}):
            message = f"{version.author.name} changed this while you were editing. Copy yours, then reload the page."
            raise Conflict(f"{label_of(both[0])}: {message}", dict.fromkeys(both, message))
