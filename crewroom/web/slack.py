"""An agent's Slack tab, a member's links, and the page that confirms one."""

import json
from urllib.parse import urlencode
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from agents.models import Agent
from crewroom.actions.agents import changeable
from crewroom.actions.slack import apps, links
from crewroom.actions.two_factor import is_shut_out
from crewroom.web.agents import show_agent, visible_agent
from crewroom.web.pages import done, go, in_workspace, posted, show, signed_in, to_two_factor
from runs.models import SlackApp, SlackLink
from workspace.principal import Principal


@in_workspace("GET", "POST", fetches=True)
def tab(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    agent = changeable(by, visible_agent(by, id))
    if request.method == "POST":
        checked = apps.check_keys(by=by, agent=agent, keys=posted(request, apps.SlackKeys))
        messages.info(request, f"Bound to {apps.bind_app(by=by, agent=agent, checked=checked).name}.")
        return go(request, "agent_slack", by.member.workspace.slug, agent.pk)
    app, manifest = apps.app_of(agent), apps.manifest_of(agent)
    return show_agent(
        request,
        by,
        agent,
        "slack/tab.html",
        app=app,
        undelivered=apps.undelivered(app)[:5] if app else (),
        manifest=json.dumps(manifest, indent=2, ensure_ascii=False),
        new_app=f"https://api.slack.com/apps?{urlencode({'new_app': 1, 'manifest_json': json.dumps(manifest)})}",
        is_public=bool(settings.PUBLIC_URL),
    )


@in_workspace("POST")
def unbind(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    apps.unbind_app(by=by, agent=visible_agent(by, id))
    return go(request, "agent_slack", by.member.workspace.slug, id)


@in_workspace("GET")
def link_list(request: HttpRequest, by: Principal) -> HttpResponse:
    runnable = Agent.objects.runnable_by(by.member).active().values("pk")
    others = SlackApp.objects.filter(agent__in=runnable).exclude(links__member=by.member).select_related("agent__actor")
    own = SlackLink.objects.visible_to(by).select_related("app__bound_by__actor").order_by("created_at")
    return show(request, by, "slack/links.html", links=own, others=others.order_by("name"))


@in_workspace("POST")
def set_notices(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    changes = links.LinkChanges(notices="notices" in request.POST)
    links.change_link(by=by, link=get_object_or_404(SlackLink.objects.visible_to(by), pk=id), changes=changes)
    return done("slack", toast=f"Notices are {'on' if changes.notices else 'off'}.")


@in_workspace("POST")
def unlink(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    links.remove_link(by=by, link=get_object_or_404(SlackLink.objects.visible_to(by), pk=id))
    return done("slack")


@signed_in("GET", "POST")
def confirm(request: HttpRequest, secret: str) -> HttpResponse:
    offer, by = links.offer_behind(secret, request.user.pk or 0)
    if is_shut_out(by.member):
        return to_two_factor(request, by.member)
    if request.method == "GET":
        replaces = offer.app.links.filter(member=by.member).first()
        return render(request, "slack/confirm.html", {"offer": offer, "app": offer.app, "by": by, "replaces": replaces})
    links.confirm_link(by=by, offer=offer, changes=links.LinkChanges(notices="notices" in request.POST))
    messages.info(request, "Linked. Go back to Slack, and send your request again.")
    return go(request, "slack_links", by.member.workspace.slug)


routes = [
    path("agents/<uuid:id>/slack", tab, name="agent_slack"),
    path("agents/<uuid:id>/slack/remove", unbind, name="unbind_slack"),
    path("settings/slack", link_list, name="slack_links"),
    path("settings/slack-links/<uuid:id>/notices", set_notices, name="slack_notices"),
    path("settings/slack-links/<uuid:id>/remove", unlink, name="unlink_slack"),
]
