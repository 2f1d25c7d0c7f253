"""Changing the properties of one issue or many, from a picker or by dragging."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse

from agents.directory import actors_visible_to
from agents.models import Agent
from crewroom.actions.bulk import Edited, edit_issues
from crewroom.actions.cancel import cancel_run, may_cancel
from crewroom.actions.issues import place_issue
from crewroom.actions.teams.controls import may_stop, stop_team_run
from crewroom.actions.writing import acting
from crewroom.web.pages import done, in_workspace, posted, show
from runs.models import Run, TeamRun
from runs.reasons import obstacle_to
from runs.triggers import refusals_of
from workspace.errors import Invalid
from workspace.forms import MAX_BULK, BulkEdit, IssueChanges, Placement
from workspace.inputs import parse
from workspace.models import Actor, Status
from workspace.principal import Principal
from workspace.text import counted


@in_workspace("POST")
def edit(request: HttpRequest, by: Principal) -> HttpResponse:
    """Asks first where there is a choice to make: to start agents, or to stop a former one."""
    keys, placement = request.POST.getlist("key"), posted(request, Placement)
    if len(keys) > MAX_BULK:
        raise Invalid(f"Change at most {MAX_BULK} issues at a time.")
    bulk = parse(BulkEdit, {"keys": keys, "changes": posted(request, IssueChanges)})
    with acting(by):
        edited = edit_issues(by=by, edit=bulk)
        if placement.before or placement.after:
            for saved in edited.saved if placement.before else reversed(edited.saved):  # so that they keep their order
                place_issue(by=by, issue=saved.issue, placement=placement)
        if "start" not in request.POST and (question := _question(request, by, bulk, edited)):
            transaction.set_rollback(True)
            return question
        if "stop_former" in request.POST:
            runs, team_runs = _stoppable(by, edited)
            for run in runs:
                cancel_run(by=by, run=run)
            for team_run in team_runs:
                stop_team_run(by=by, team_run=team_run)
    told = [f"Changed {counted(len(keys), 'issue')}."] if len(keys) > 1 else []
    return done(
        "issues", *(f"issue:{saved.issue.pk}" for saved in edited.saved[:20]), toast=" ".join(told + _refusals(edited))
    )


def _question(request: HttpRequest, by: Principal, bulk: BulkEdit, edited: Edited) -> HttpResponse | None:
    changes = bulk.changes
    actor = actors_visible_to(by).filter(pk=changes.assignee).first() if changes.assignee else None
    to_an_agent = bool(actor and actor.can_be_run and any(saved.reassigned for saved in edited.saved))
    runs, team_runs = _stoppable(by, edited)
    stoppable = sorted({*(run.agent.name for run in runs), *(team_run.team.name for team_run in team_runs)})
    if not (to_an_agent or stoppable or (edited.starting and len(bulk.keys) > 1)):
        return None
    refusals = _refusals(edited)
    obstacle = _obstacle(by, actor) if actor and to_an_agent and not refusals else ""
    in_backlog = sum(saved.reassigned and saved.issue.status == Status.BACKLOG for saved in edited.saved)
    return show(
        request,
        by,
        "issues/confirm.html",
        fields=list(request.POST.lists()),
        subject=bulk.keys[0] if len(bulk.keys) == 1 else counted(len(bulk.keys), "issue"),
        assigns="assignee" in changes.model_fields_set,
        actor=actor,
        edited=edited,
        takes_note=to_an_agent and not refusals,
        in_backlog=in_backlog if to_an_agent else 0,
        notices=[obstacle] if obstacle else refusals,
        stoppable=stoppable,
    )


def _stoppable(by: Principal, edited: Edited) -> tuple[list[Run], list[TeamRun]]:
    return (
        [run for run in edited.still_running if may_cancel(by, run)],
        [team_run for team_run in edited.teams_still_running if may_stop(by, team_run)],
    )


def _obstacle(by: Principal, assignee: Actor) -> str:
    first_to_run = assignee.team.leader_id if assignee.is_team else assignee.pk
    agent = Agent.objects.visible_to(by).filter(pk=first_to_run).first()
    return obstacle_to(agent) if agent else ""


def _refusals(edited: Edited) -> list[str]:
    return list(dict.fromkeys(outcome.reason for outcome in refusals_of(edited.outcomes)))[:3]
