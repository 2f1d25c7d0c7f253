from uuid import UUID

from django.http import QueryDict

from crewroom.actions import events
from crewroom.actions.writing import acting, require_person
from workspace.errors import Forbidden
from workspace.filters import View
from workspace.forms import ViewToSave
from workspace.models import SavedView
from workspace.principal import Principal
from workspace.text import fold


def may_change_view(by: Principal, view: SavedView) -> bool:
    return by.is_person and (view.owner_id == by.member.pk or (view.shared and by.member.is_admin))


def save_view(*, by: Principal, new: ViewToSave, replacing: SavedView | None = None) -> SavedView:
    require_person(by, "save a view")
    with acting(by):
        view = replacing or SavedView(owner=by.member)
        _require_may_change(by, view)
        view.name, view.query, view.shared = new.name, View.read(QueryDict(new.query)).address(), new.shared
        view.save()
        events.announce(by.workspace_id, "views")
        return view


def delete_view(*, by: Principal, view: SavedView) -> None:
    with acting(by):
        _require_may_change(by, view)
        view.delete()
        events.announce(by.workspace_id, "views")


def follow_rename(workspace_id: UUID, field: str, old: str, new: str) -> None:
    """Views name labels and projects, so that an address can be read."""
    for saved in SavedView.objects.filter(owner__workspace=workspace_id, query__contains=f"{field}="):
        view = View.read(QueryDict(saved.query))
        saved.query = view.address(
            **{field: [new if fold(name) == fold(old) else name for name in getattr(view, field)]}
        )
        saved.save(update_fields=["query"])


def _require_may_change(by: Principal, view: SavedView) -> None:
    if not may_change_view(by, view):
        raise Forbidden("Only its maker or an admin can change a shared view. Save a copy instead.")
