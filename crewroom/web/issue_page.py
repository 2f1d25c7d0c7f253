from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from agents.directory import Directory, actors_visible_to
from agents.models import Agent
from crewroom.actions.cancel import cancel_run, may_cancel
from crewroom.actions.comments import post_comment, preview_comment
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.issues import update_issue
from crewroom.actions.resume import continue_chain
from crewroom.web.composer import show_preview, unticked
from crewroom.web.pages import done, in_workspace, lazy, posted, show
from crewroom.web.roster import pickable_agents, pickable_people, states_of
from crewroom.web.timeline import Timeline
from runs.models import ChainStop, Run
from runs.reasons import obstacle_to
from runs.triggers import refusals_of, runs_of
from workspace import markdown
from workspace.errors import Invalid
from workspace.forms import IssueChanges, NewComment
from workspace.models import Issue, Priority, Status
from workspace.principal import Principal


@in_workspace("GET", "POST")
def issue_page(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = _issue(by, key)
    if request.method == "POST":
        return _update(request, by, issue)
    directory = Directory(by)
    agents = Agent.objects.visible_to(by).with_details()
    invited = directory.called(request.GET["mention"]) if "mention" in request.GET else []
    return show(
        request,
        by,
        "issues/detail.html",
        issue=issue,
        description=lambda: markdown.render(issue.description, directory.labels(issue.mentions)),
        timeline=lazy(lambda: Timeline(request, by, issue, directory)),
        assignee_states=lazy(lambda: states_of(by, agents.filter(pk=issue.assignee_id) if issue.assignee_id else [])),
        agents=lazy(lambda: pickable_agents(by)),
        people=lazy(lambda: pickable_people(by)),
        statuses=Status.choices,
        priorities=Priority.choices,
        has_suggestion=bool(invited),
        suggestion=f"@{invited[0].slug} " if invited else "",
    )


@in_workspace("GET")
def edit(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    return show(request, by, "issues/edit.html", issue=_issue(by, key))


@in_workspace("POST")
def assign(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    """Asks first where there is a choice to make: to start an agent, or to stop the former one."""
    issue, changes = _issue(by, key), posted(request, IssueChanges)
    running = [run for run in Run.objects.under_way().filter(issue=issue) if run.agent_id == issue.assignee_id]
    stoppable = [run for run in running if may_cancel(by, run)]
    actor = get_object_or_404(actors_visible_to(by), pk=changes.assignee) if changes.assignee else None
    agent = actor.agent if actor and actor.is_agent else None
    if "start" not in request.POST and changes.assignee != issue.assignee_id and (agent or stoppable):
        refusal = refusal_to_run(agent, by.member) if agent else None
        notice = refusal.reason if refusal else obstacle_to(agent) if agent else ""
        may_start = agent is not None and refusal is None
        context = {"actor": actor, "may_start": may_start, "notice": notice, "stoppable": stoppable}
        return show(request, by, "issues/assign.html", issue=issue, **context)
    return _update(request, by, issue)


@in_workspace("POST")
def comment(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    issue = _issue(by, key)
    said = post_comment(by=by, issue=issue, new=posted(request, NewComment, skip_agents=unticked(request)))
    return done(f"issue:{issue.pk}", reveal=f"comment-{said.comment.pk}" if runs_of(said.outcomes) else "")


@in_workspace("POST")
def comment_preview(request: HttpRequest, by: Principal, key: str) -> HttpResponse:
    try:
        outcomes = preview_comment(by=by, issue=_issue(by, key), new=posted(request, NewComment))
    except Invalid:
        outcomes = []  # sending it will say what is wrong
    return show_preview(request, by, outcomes)


@in_workspace("GET")
def reply(request: HttpRequest, by: Principal, key: str, id: UUID) -> HttpResponse:
    issue = _issue(by, key)
    return show(request, by, "issues/reply.html", issue=issue, parent=get_object_or_404(issue.comments, pk=id))


@in_workspace("POST")
def go_on(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    stop = get_object_or_404(ChainStop.objects.visible_to(by), pk=id)
    continue_chain(by=by, stop=stop)
    return done(f"issue:{stop.issue_id}")


def _issue(by: Principal, key: str) -> Issue:
    return Issue.objects.visible_to(by).select_related("assignee", "creator").by_key(key)


def _update(request: HttpRequest, by: Principal, issue: Issue) -> HttpResponse:
    saved = update_issue(by=by, issue=issue, changes=posted(request, IssueChanges))
    for run in saved.still_running if "stop_former" in request.POST else ():
        cancel_run(by=by, run=run)
    return done(f"issue:{issue.pk}", toast=" ".join(outcome.reason for outcome in refusals_of(saved.outcomes)))
