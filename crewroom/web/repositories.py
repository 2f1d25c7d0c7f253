from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from crewroom.actions import repositories as actions
from crewroom.web.pages import go, in_workspace, posted, show
from workspace.forms import NewRepository, RepositoryChanges
from workspace.models import Project, Repository
from workspace.principal import Principal


@in_workspace("GET", "POST")
def add(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    project = get_object_or_404(Project.objects.visible_to(by), pk=id)
    if request.method == "GET":
        return show(request, by, "projects/repository.html")
    actions.add_repository(by=by, new=posted(request, NewRepository, project=project.pk))
    return go(request, "project", by.member.workspace.slug, project.pk)


@in_workspace("GET", "POST")
def edit(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    repository = get_object_or_404(Repository.objects.visible_to(by), pk=id)
    if request.method == "GET":
        return show(request, by, "projects/repository.html", repository=repository)
    if "remove" in request.POST:
        actions.remove_repository(by=by, repository=repository)
    else:
        actions.update_repository(by=by, repository=repository, changes=posted(request, RepositoryChanges))
    return go(request, "project", by.member.workspace.slug, repository.project_id)
