from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from agents.models import Agent
from crewroom.web.pages import in_workspace, show
from workspace.models import Issue
from workspace.principal import Principal
from workspace.text import fold_for_search

_PLACES = [
    ("Issues", "issues", "circle-dot"),
    ("My issues", "my_issues", "circle-user"),
    ("Review queue", "review", "shield-check"),
    ("Agents", "agents", "bot"),
    ("New agent", "new_agent", "plus"),
    ("Chats", "chats", "message-circle"),
    ("Runs", "runs", "activity"),
    ("Runtimes", "runtimes", "monitor"),
    ("Profile and password", "profile", "settings"),
    ("Members and invitations", "members", "users"),
    ("API tokens", "tokens", "key-round"),
]


@in_workspace("GET")
def search(request: HttpRequest, by: Principal) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()
    wanted = fold_for_search(query)
    issues = Issue.objects.visible_to(by).matching(query).only("key", "title", "status")
    agents = Agent.objects.visible_to(by).active().select_related("actor").order_by("actor__name")
    return show(
        request,
        by,
        "palette.html",
        query=query,
        issues=issues.alias(other=~Q(key=query.upper())).order_by("other", "-updated_at")[: 8 if query else 4],
        agents=[agent for agent in agents if wanted in fold_for_search(f"{agent.name} {agent.slug}")][:5]
        if query
        else [],
        places=[place for place in _PLACES if wanted in place[0].lower()],
    )
