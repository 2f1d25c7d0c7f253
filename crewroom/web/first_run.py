from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from agents.models import Agent, Daemon, Runtime
from crewroom.actions.agents import create_agent_on
from crewroom.actions.credentials import SPENT_LINK
from crewroom.actions.first_run import complete_first_run, open_welcome_issue
from crewroom.actions.writing import acting
from crewroom.web.accounts import ways_in
from crewroom.web.pages import go, in_workspace, posted, public, show
from crewroom.web.sign_in_rules import Way, sign_in_as
from workspace.account_forms import FirstRun, FirstRunWithoutPassword
from workspace.errors import NotFound
from workspace.models import Member, SignInLink
from workspace.principal import Principal


@public("GET", "POST")
def first_run(request: HttpRequest, secret: str) -> HttpResponse:
    if not SignInLink.objects.opened_by(secret).filter(user=None).exists():
        raise NotFound(f"{SPENT_LINK} Start `crewroom up` again for a new one.")
    if request.method == "GET":
        return render(request, "accounts/first_run.html", ways_in())
    new = posted(request, FirstRun if settings.PASSWORDS else FirstRunWithoutPassword)
    member = complete_first_run(secret=secret, new=new)
    return sign_in_as(request, member.user, Way(using="a link"), then=reverse("welcome", args=[member.workspace.slug]))


@in_workspace("GET")
def welcome(request: HttpRequest, by: Principal) -> HttpResponse:
    daemon = Daemon.objects.visible_to(by).exclude(heard_at=None).first()
    gets_local_daemon = by.member == Member.objects.first_owner()
    return show(
        request,
        by,
        "accounts/welcome.html",
        looking=daemon is None and gets_local_daemon,
        runtimes=Runtime.objects.offered_to(by),
    )


@in_workspace("POST")
def start_with(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    runtime = get_object_or_404(Runtime.objects.visible_to(by), pk=id)
    with acting(by):
        existing = Agent.objects.runnable_by(by.member).active().filter(runtime=runtime).order_by("created_at").first()
        agent = existing or create_agent_on(by=by, runtime=runtime)
        issue = open_welcome_issue(by=by, agent=agent, with_samples="samples" in request.POST)
    return go(request, "issue", by.member.workspace.slug, issue.key, query=f"?mention={agent.pk}")
