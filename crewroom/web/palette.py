from django.http import HttpRequest, HttpResponse

from agents.models import Agent, Team
from crewroom.web.pages import in_workspace, show
from crewroom.web.places import places_for
from workspace.models import Issue, Project, SavedView
from workspace.principal import Principal
from workspace.search.queries import Search
from workspace.text import holds_words


@in_workspace("GET")
def search(request: HttpRequest, by: Principal) -> HttpResponse:
    query = request.GET.get("find", "")[:2000].replace("\0", "").strip()
    issues = Issue.objects.visible_to(by).only("key", "title", "status")
    places = [place for place in places_for(by.member) if holds_words(f"{place.label} {place.also}", query)]
    if not query:
        return show(request, by, "palette.html", issues=issues.order_by("-pk")[:4], places=places)
    ids = Search(by.workspace_id, query).best(issues, 8)
    agents = Agent.objects.visible_to(by).active().select_related("actor").order_by("actor__name")
    teams = Team.objects.visible_to(by).active().select_related("actor").only("actor").order_by("actor__name")
    projects = Project.objects.visible_to(by).active().only("name").order_by("name")
    return show(
        request,
        by,
        "palette.html",
        query=query,
        issues=sorted(issues.filter(pk__in=ids), key=lambda issue: ids.index(issue.pk)),
        agents=[agent for agent in agents if holds_words(f"{agent.name} {agent.slug}", query)][:5],
        teams=[team for team in teams if holds_words(f"{team.name} {team.slug}", query)][:5],
        projects=[project for project in projects if holds_words(project.name, query)][:5],
        views=[view for view in SavedView.objects.visible_to(by) if holds_words(view.name, query)][:5],
        places=places,
        places_first=len(query) > 2 and any(place.is_named(query) for place in places),
    )
