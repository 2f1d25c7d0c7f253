"""The keys and addresses of the catalogue's tools. A secret goes in, and never comes out but to its service."""

import json
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, RootModel

from agents.models import ToolSettings
from crewroom.actions import audit, events
from crewroom.actions.writing import acting, require_admin
from crewroom.integrations.catalogue import known_settings, sources
from crewroom.integrations.sources import Setting
from workspace.encryption import encrypt
from workspace.errors import Invalid
from workspace.inputs import is_web_address, near_miss
from workspace.models import Audited
from workspace.principal import Principal

SET_UP = "set up tools"


class ToolSettingChanges(RootModel[dict[str, Annotated[str, Field(max_length=4000)] | None]]):
    """Values by the setting's name. Null or "" erases one, and one that is left out stays."""


@dataclass(frozen=True)
class Shown:
    setting: Setting
    is_set: bool
    value: str | None  # never a secret's


def shown_settings(by: Principal) -> dict[str, Shown]:
    require_admin(by, SET_UP)
    stored = ToolSettings.of(by.workspace_id)
    return {
        name: Shown(setting, name in stored, None if setting.kind == "secret" else stored.get(name))
        for name, setting in known_settings().items()
    }


def save_tool_settings(*, by: Principal, changes: ToolSettingChanges) -> None:
    given, known = {name: (value or "").strip() for name, value in changes.root.items()}, known_settings()
    with acting(by):
        require_admin(by, SET_UP)
        stored = ToolSettings.of(by.workspace_id)
        if unknown := given.keys() - known.keys() - {name for name in stored if not given.get(name)}:
            hint = near_miss(min(unknown), list(known))  # not quoted, since a key may have been put for a name
            raise Invalid(f"There is no such setting.{hint} The settings are {', '.join(known)}.")
        faults = {name: fault for name, value in given.items() if value and (fault := _fault_in(value, known[name]))}
        if faults := faults or _secrets_diverted(given, stored):
            raise Invalid.of(faults)
        kept = {name: value for name, value in (stored | given).items() if value}
        sealed = encrypt(json.dumps(kept)) if kept else ""
        ToolSettings.objects.update_or_create(workspace_id=by.workspace_id, defaults={"sealed_secrets": sealed})
        if kept != stored:
            newly_set = sorted(name for name in kept if kept[name] != stored.get(name))
            audit.record(by, Audited.TOOL_KEYS_CHANGED, set=newly_set, erased=sorted(stored.keys() - kept.keys()))
        events.announce(by.workspace_id, "tools")


def _fault_in(value: str, setting: Setting) -> str:
    if not value.isprintable():
        return "This holds a line break or an invisible character. Copy it again."
    if setting.kind != "url":
        return ""
    if not is_web_address(value):
        return "Give an address that begins with https:// or http://."
    if "@" in urlsplit(value).netloc or "?" in value or "#" in value:
        return "Give the address alone, with no password and nothing from a ? or # on."
    return ""


def _secrets_diverted(given: dict[str, str], stored: dict[str, str]) -> dict[str, str]:
    """Or an admin could read a stored key by aiming its tool at a server of their own."""
    moved = {name for name, value in given.items() if value and value != stored.get(name)}
    return {
        secret.name: "Give this again, since it would be sent to a new address."
        for source in sources().values()
        if not source.one_is_enough and any(need.kind == "url" and need.name in moved for need in source.needs)
        for secret in source.needs
        if secret.kind == "secret" and secret.name in stored and secret.name not in given
    }
