from uuid import UUID

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from crewroom.actions.labels import create_label, delete_label, update_label
from crewroom.web.pages import Window, done, in_workspace, posted, show
from workspace.forms import LabelChanges, NewLabel
from workspace.models import Label
from workspace.principal import Principal


@in_workspace("GET")
def label_list(request: HttpRequest, by: Principal) -> HttpResponse:
    labels = Label.objects.visible_to(by).annotate(uses=Count("issues")).order_by("name")
    return show(request, by, "settings/labels.html", window=Window(request, labels, 100))


@in_workspace("GET", "POST")
def edit(request: HttpRequest, by: Principal, id: UUID | None = None) -> HttpResponse:
    label = _label(by, id) if id else None
    if request.method == "GET":
        return show(request, by, "settings/label.html", edited=label, colors=Label.Color.choices)
    if label:
        update_label(by=by, label=label, changes=posted(request, LabelChanges))
    else:
        create_label(by=by, new=posted(request, NewLabel))
    return done("labels")


@in_workspace("POST")
def delete(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    delete_label(by=by, label=_label(by, id))
    return done("labels")


def _label(by: Principal, id: UUID) -> Label:
    return get_object_or_404(Label.objects.visible_to(by), pk=id)
