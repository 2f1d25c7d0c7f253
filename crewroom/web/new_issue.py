from django.http import HttpRequest, HttpResponse

from crewroom.actions.issues import create_issue, preview_new_issue
from crewroom.web.composer import show_preview, unticked
from crewroom.web.pages import done, go, in_workspace, posted, show
from crewroom.web.roster import pickable_agents, pickable_people, pickable_teams
from runs.triggers import refusals_of
from workspace.forms import IssueFields, NewIssue
from workspace.inputs import MAX_TITLE
from workspace.models import Label, Priority, Project, Status
from workspace.principal import Principal
from workspace.search.related import resembling

MOST_SUGGESTED = 200


@in_workspace("GET", "POST")
def new_issue(request: HttpRequest, by: Principal) -> HttpResponse:
    """The address may hold defaults, from the project, group or parent that it was opened in."""
    if request.method == "GET":
        return show(
            request,
            by,
            "issues/new.html",
            given={"status": "todo", "priority": "none", **request.GET.dict()},
            agents=pickable_agents(by),
            teams=pickable_teams(by),
            people=pickable_people(by),
            projects=Project.objects.visible_to(by).active().only("name").order_by("name"),
            labels=Label.objects.visible_to(by).order_by("name")[:MOST_SUGGESTED],
            statuses=Status.choices,
            priorities=Priority.choices,
        )
    saved = create_issue(by=by, new=posted(request, NewIssue, skip_agents=unticked(request), **_lists(request, by)))
    if "another" in request.POST:
        refused = [outcome.reason for outcome in refusals_of(saved.outcomes)]
        return done("issues", toast=" ".join([f"Created {saved.issue.key}.", *refused]))
    return go(request, "issue", by.member.workspace.slug, saved.issue.key)


@in_workspace("POST")
def preview(request: HttpRequest, by: Principal) -> HttpResponse:
    return show_preview(
        request, by, lambda: preview_new_issue(by=by, new=posted(request, IssueFields, **_lists(request, by)))
    )


@in_workspace("GET")
def similar(request: HttpRequest, by: Principal) -> HttpResponse:
    found = resembling(by.member.workspace, title=request.GET.get("title", "")[:MAX_TITLE], text="", limit=3)
    return show(request, by, "issues/similar.html", found=found)


def _lists(request: HttpRequest, by: Principal) -> dict[str, list[str]]:
    """They are typed with commas between. A label that has a comma in its name can be given alone."""
    typed, blockers = request.POST.get("labels", ""), request.POST.get("blocked_by", "").replace(",", " ").split()
    is_one = "," in typed and typed.isprintable() and Label.objects.visible_to(by).called(typed).exists()
    labels = [typed] if is_one else typed.split(",")
    return {"labels": [name for name in labels if name.strip()], "blocked_by": blockers}
