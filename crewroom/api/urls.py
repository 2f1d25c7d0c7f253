from django.http import HttpRequest, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularJSONAPIView

from crewroom.api import agents, chats, people, runs, runtimes, tracker
from crewroom.api.errors import error_body
from workspace.errors import NotFound


@csrf_exempt
def nothing_here(request: HttpRequest) -> JsonResponse:
    problem = NotFound("There is nothing at this address. Routes have no trailing slash; see /v1/openapi.json.")
    return JsonResponse(error_body(problem), status=problem.status)


urlpatterns = [
    path("me", people.Me.as_view()),
    path("members", people.Members.as_view()),
    path("members/<uuid:id>", people.OneMember.as_view()),
    path("invitations", people.Invitations.as_view()),
    path("issues", tracker.Issues.as_view()),
    path("issues/<str:key>", tracker.OneIssue.as_view()),
    path("issues/<str:key>/comments", tracker.Comments.as_view()),
    path("issues/<str:key>/history", tracker.History.as_view()),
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
