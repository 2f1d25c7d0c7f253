"""A call's arguments as a policy's conditions read them: in one spelling, whichever way and route they came by."""

from typing import Any
from uuid import UUID

from pydantic import BaseModel

from agents.directory import Directory
from workspace.models import Issue, Label, Project
from workspace.models.named import name_key
from workspace.principal import Principal


def plain_arguments(by: Principal, given: BaseModel, **more: str) -> dict[str, Any]:
    """Of one of the tracker's tools, or of the route that does the same."""
    fields = given.model_dump(mode="json", exclude_unset=True) | more
    if "key" in fields:
        fields["key"] = fields["key"].strip().upper()
    if "assignee" in fields:
        found = Directory(by).called(fields["assignee"]) if fields["assignee"] else []
        fields["assignee"] = found[0].slug if len(found) == 1 else fields["assignee"] or ""
    if "project" in fields:
        fields["project"] = _project_name(by, getattr(given, "project", None))
    for name in {"labels", "add_labels", "remove_labels"} & fields.keys():
        known = dict(Label.objects.visible_to(by).called(*fields[name]).values_list("name_key", "name"))
        fields[name] = [known.get(name_key(label), label) for label in fields[name]]
    _as_whole_set(by, fields, "labels", "add_labels", "remove_labels", held_as="labels__name")
    _as_whole_set(by, fields, "blocked_by", "add_blockers", "remove_blockers", held_as="blocked_by__key")
    return fields


def _project_name(by: Principal, given: UUID | str | None) -> str:
    if not given:
        return ""
    projects = Project.objects.visible_to(by)
    found = (projects.filter(pk=given) if isinstance(given, UUID) else projects.called(given)).first()
    return found.name if found else str(given)


def _as_whole_set(by: Principal, fields: dict[str, Any], name: str, add: str, remove: str, *, held_as: str) -> None:
    if add in fields or remove in fields:
        held = Issue.objects.visible_to(by).with_key(fields["key"]).values_list(held_as, flat=True)
        whole = {*fields.get(name, filter(None, held)), *fields.pop(add, ())}
        fields[name] = sorted(whole - set(fields.pop(remove, ())))
