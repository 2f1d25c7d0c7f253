from django.utils import timezone

from agents.directory import assignable
from crewroom.actions import events, webhook_news
from crewroom.actions.views import follow_rename
from crewroom.actions.writing import acting, require_person
from workspace.errors import Conflict, Invalid
from workspace.filters import NO_PROJECT
from workspace.forms import NewProject, ProjectChanges
from workspace.models import Project
from workspace.models.webhooks import WebhookEvent
from workspace.principal import Principal
from workspace.scopes import Scope


def create_project(*, by: Principal, new: NewProject) -> Project:
    require_person(by, "make a project")
    with acting(by):
        return _save(by, Project(workspace_id=by.workspace_id), new)


def update_project(*, by: Principal, project: Project, changes: ProjectChanges) -> Project:
    require_person(by, "change a project")
    with acting(by):
        return _save(by, Project.objects.get(pk=project.pk), changes)


def _save(by: Principal, project: Project, changes: ProjectChanges) -> Project:
    given, words = changes.model_fields_set, (project.name, project.brief)
    triage_before = project.lead_id, project.triage
    if "name" in given and changes.name != project.name:
        if changes.name == NO_PROJECT:
            raise Invalid.at("name", f"In filters, {NO_PROJECT} stands for no project. Choose another name.")
        if Project.objects.visible_to(by).called(changes.name).exclude(pk=project.pk):
            raise Invalid.at("name", "A project has this name already.")
        follow_rename(by.workspace_id, "project", project.name, changes.name)
        project.set_name(changes.name)
    if "brief" in given and changes.brief != project.brief:
        if changes.revision not in (None, project.revision):
            message = "Someone changed the brief while you were editing it. Copy yours, then open it again."
            raise Conflict(message, {"brief": message})
        project.brief, project.revision = changes.brief, project.revision + 1
    if words != (project.name, project.brief):
        project.writers = sorted({*project.writers, str(by.actor.pk)})
    if "lead" in given and changes.lead != project.lead_id:
        project.lead = assignable(by, changes.lead, field="lead")
    if "triage" in given:
        project.triage = changes.triage
    if project.triage and project.lead and project.lead.can_be_run and triage_before != (project.lead_id, True):
        by.require(Scope.RUN)  # each new issue would start it
    if "archived" in given:
        project.archived_at = (project.archived_at or timezone.now()) if changes.archived else None
    event = WebhookEvent.PROJECT_CREATED if isinstance(changes, NewProject) else WebhookEvent.PROJECT_UPDATED
    project.save()
    webhook_news.project_changed(by, project, event)
    events.announce(by.workspace_id, "projects", "issues")
    return project
