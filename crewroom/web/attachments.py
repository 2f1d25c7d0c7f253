from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404

from crewroom.actions.attachments import add_attachment, remove_attachment
from crewroom.downloads import attachment_download
from crewroom.web.pages import done, in_workspace
from workspace.forms import NewFile
from workspace.inputs import parse
from workspace.markdown import as_plain_text
from workspace.models import Attachment
from workspace.principal import Principal


@in_workspace("POST")
def upload(request: HttpRequest, by: Principal) -> HttpResponse:
    """The body is the file. The answer is its id, and the Markdown that cites it."""
    file = add_attachment(by=by, new=parse(NewFile, request.GET.dict()), content=request)
    words = file.name.replace("[", "(").replace("]", ")") if file.image_type else as_plain_text(file.name)
    return JsonResponse({"id": file.uid, "markdown": f"{'!' * bool(file.image_type)}[{words}](attachment:{file.uid})"})


@in_workspace("GET")
def download(request: HttpRequest, by: Principal, id: UUID) -> HttpResponseBase:
    return attachment_download(_attachment(by, id))


@in_workspace("POST")
def remove(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    attachment = _attachment(by, id)
    remove_attachment(by=by, attachment=attachment)
    return done(f"issue:{attachment.issue_id}")


def _attachment(by: Principal, id: UUID) -> Attachment:
    return get_object_or_404(Attachment.objects.visible_to(by), uid=id)
