from django.http import HttpRequest, JsonResponse
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularJSONAPIView

from crewroom.api import (
    agents,
    budget,
    chats,
    code,
    comments,
    daemon_routes,
    deliverables,
    direct,
    inbox,
    issues,
    manifests,
    people,
    providers,
    runs,
    runtimes,
    skills,
    structure,
    tools,
    transfers,
)
from crewroom.api.errors import error_body
from workspace.errors import NotFound


@csrf_exempt
def nothing_here(request: HttpRequest) -> JsonResponse:
    problem = NotFound(
        "There is nothing at this address. Routes take ids, and have no trailing slash; see /v1/openapi.json."
    )
    return JsonResponse(error_body(problem), status=problem.status)


urlpatterns = [
    *skills.routes,
    *manifests.routes,
    *providers.routes,
    *deliverables.routes,
    *direct.routes,
    path("tools", tools.Tools.as_view()),
    path("me", people.Me.as_view()),
    path("members", people.Members.as_view()),
    path("members/<uuid:id>", people.OneMember.as_view()),
    path("invitations", people.Invitations.as_view()),
    path("issues", issues.Issues.as_view()),
    path("issues/<str:key>", issues.OneIssue.as_view()),
    path("issues/<str:key>/history", issues.History.as_view()),
    path("issues/<str:key>/place", issues.Place.as_view()),
    path("issues/<str:key>/subscription", issues.Subscription.as_view()),
    path("issues/<str:key>/comments", comments.Comments.as_view()),
    path("issues/<str:key>/comments/<uuid:id>", comments.OneComment.as_view()),
    path("issues/<str:key>/comments/<uuid:id>/reactions", comments.Reactions.as_view()),
    path("issues/<str:key>/attachments", comments.Attachments.as_view()),
    path("issues/<str:key>/attachments/<uuid:id>", comments.OneAttachment.as_view()),
    path("bulk-edits", issues.BulkEdits.as_view()),
    path("projects", structure.Projects.as_view()),
    path("projects/<uuid:id>", structure.OneProject.as_view()),
    path("labels", structure.Labels.as_view()),
    path("labels/<uuid:id>", structure.OneLabel.as_view()),
    path("views", structure.Views.as_view()),
    path("views/<uuid:id>", structure.OneView.as_view()),
    path("inbox", inbox.Inbox.as_view()),
    path("inbox/<uuid:id>", inbox.OneNotification.as_view()),
    path("imports", transfers.Imports.as_view()),
    path("imports/<uuid:id>", transfers.OneImport.as_view()),
    path("imports/<uuid:id>/parts", transfers.Parts.as_view()),
    path("imports/<uuid:id>/start", transfers.Start.as_view()),
    path("imports/<uuid:id>/report", transfers.Report.as_view()),
    path("export", transfers.WorkspaceExport.as_view()),
    path("export/issues", transfers.ViewExport.as_view()),
    path("agents", agents.Agents.as_view()),
    path("agents/<uuid:id>", agents.OneAgent.as_view()),
    path("agents/<uuid:id>/archive", agents.Archive.as_view()),
    path("agents/<uuid:id>/restore", agents.Restore.as_view()),
    path("agents/<uuid:id>/adopt", agents.Adopt.as_view()),
    path("agents/<uuid:id>/versions", agents.Versions.as_view()),
    path("agents/<uuid:id>/versions/<int:number>/accept", agents.AcceptVersion.as_view()),
    path("agents/<uuid:id>/versions/<int:number>/reject", agents.RejectVersion.as_view()),
    path("runtimes", runtimes.Runtimes.as_view()),
    path("runtimes/<uuid:id>", runtimes.OneRuntime.as_view()),
    path("daemons/pair", runtimes.Pair.as_view()),
    path("daemons/", include(daemon_routes)),
    path("repositories", code.Repositories.as_view()),
    path("repositories/<uuid:id>", code.OneRepository.as_view()),
    path("branches", code.Branches.as_view()),
    path("revisions/<uuid:id>/patch", code.Patch.as_view()),
    path("revisions/<uuid:id>/review", code.Reviews.as_view()),
    path("revisions/<uuid:id>/push", code.Pushes.as_view()),
    path("budget", budget.Budget.as_view()),
    path("run/questions", runs.OwnQuestions.as_view()),
    path("run/push", runs.OwnPush.as_view()),
    path("runs/<uuid:id>/tool-uses", runs.ToolUses.as_view()),
    path("runs", runs.Runs.as_view()),
    path("runs/<uuid:id>", runs.OneRun.as_view()),
    path("runs/<uuid:id>/events", runs.Events.as_view()),
    path("runs/<uuid:id>/approvals", runs.Approvals.as_view()),
    path("runs/<uuid:id>/cancel", runs.Cancel.as_view()),
    path("runs/<uuid:id>/retry", runs.Retry.as_view()),
    path("chats", chats.Chats.as_view()),
    path("chats/<uuid:id>/messages", chats.Messages.as_view()),
    path("openapi.json", SpectacularJSONAPIView.as_view(authentication_classes=())),
    re_path("", nothing_here),
]
