from collections.abc import Iterable
from uuid import UUID

from crewroom.actions import events
from crewroom.actions.views import follow_rename
from crewroom.actions.writing import acting, require_admin, require_person
from runs.trust import as_writer
from workspace.errors import Invalid, NotFound
from workspace.forms import LabelChanges, NewLabel
from workspace.models import Label
from workspace.models.named import name_key
from workspace.principal import Principal


def labels_called(workspace_id: UUID, names: Iterable[str], *, writers: list[str]) -> dict[str, Label]:
    """By the name as it was given. Those that are new are made."""
    keys = {name: name_key(name) for name in names}
    known = {
        label.name_key: label for label in Label.objects.filter(workspace=workspace_id, name_key__in=keys.values())
    }
    colors = Label.Color.values[1:]
    for name, key in keys.items():
        if key not in known:
            color = colors[int(key, 16) % len(colors)]
            known[key] = Label.objects.create(
                workspace_id=workspace_id, name=name, name_key=key, color=color, writers=writers
            )
            events.announce(workspace_id, "labels")
    return {name: known[key] for name, key in keys.items()}


def create_label(*, by: Principal, new: NewLabel) -> Label:
    with acting(by):
        _require_free(by, new.name)
        label = labels_called(by.workspace_id, [new.name], writers=as_writer(by))[new.name]
        return update_label(by=by, label=label, changes=new)


def update_label(*, by: Principal, label: Label, changes: LabelChanges) -> Label:
    require_person(by, "change a label")
    with acting(by):
        label = _current(label)
        if changes.name not in ("", label.name):
            _require_free(by, changes.name, but=label)
            follow_rename(by.workspace_id, "label", label.name, changes.name)
            label.set_name(changes.name)
            label.writers = sorted({*label.writers, *as_writer(by)})
        label.color = changes.color or label.color
        label.save()
        events.announce(by.workspace_id, "labels", "issues")
        return label


def delete_label(*, by: Principal, label: Label) -> None:
    with acting(by):
        require_admin(by, "delete a label")
        label.delete()
        events.announce(by.workspace_id, "labels", "issues")


def _current(label: Label) -> Label:
    if current := Label.objects.filter(pk=label.pk).first():
        return current
    raise NotFound("This label has been deleted.")


def _require_free(by: Principal, name: str, but: Label | None = None) -> None:
    if Label.objects.visible_to(by).called(name).first() not in (None, but):
        raise Invalid.at("name", "A label has this name already.")
