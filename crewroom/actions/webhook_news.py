"""What webhooks are told of each act. Call these in its transaction. An import's rows never come here."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from crewroom import webhook_payloads as payloads
from crewroom.actions.webhook_queue import News, erase_quotes_of, listening, queue
from crewroom.shapes import CommentShape, IssueShape, ProjectShape, RunShape, TeamRunShape
from runs.models import Run, TeamRun, Turn
from runs.principal import AutomationPrincipal, RunPrincipal, TeamPrincipal
from runs.states import FROM_A_TEAM, RunStatus, TriggerKind
from runs.teams.sight import sights_of
from workspace.models import Comment, Import, Issue, Project, Webhook
from workspace.models.webhooks import WebhookEvent as Event
from workspace.principal import Principal

_CHANGE_WITH_OTHERS = ("revision", "updated_at")
_UNTOLD = (TriggerKind.BATCH, TriggerKind.TEST, TriggerKind.BUILD)


def issue_created(by: Principal, issue: Issue) -> None:
    if webhooks := listening(by.workspace_id, Event.ISSUE_CREATED):
        queue(webhooks, _on_issue(by, issue, Event.ISSUE_CREATED, payloads.IssueData(issue=IssueShape.of(issue))))


class IssueWatch:
    """Made before an issue is changed, so that it can say what its fields were."""

    def __init__(self, by: Principal, issue: Issue) -> None:
        self._by, self._issue, self._webhooks = by, issue, listening(by.workspace_id, Event.ISSUE_UPDATED)
        self._before = IssueShape.of(issue).model_dump(mode="json") if self._webhooks else {}

    def tell(self) -> None:
        if not self._webhooks:
            return
        after = IssueShape.of(self._issue)
        changed = [name for name, value in after.model_dump(mode="json").items() if value != self._before[name]]
        previous = {name: self._before[name] for name in changed if name not in _CHANGE_WITH_OTHERS}
        data = payloads.IssueChangeData(issue=after, previous=previous)
        queue(self._webhooks, _on_issue(self._by, self._issue, Event.ISSUE_UPDATED, data))


def comment_changed(by: Principal, comment: Comment, event: Event) -> None:
    if is_deleted := event == Event.COMMENT_DELETED:
        erase_quotes_of(comment.pk)
    if webhooks := listening(by.workspace_id, event):
        data = payloads.CommentData(issue=IssueShape.of(comment.issue), comment=CommentShape.of(comment))
        anchor, quotes = ("", None) if is_deleted else (f"#comment-{comment.pk}", comment.pk)
        queue(webhooks, _on_issue(by, comment.issue, event, data, anchor, quotes))


def project_changed(by: Principal, project: Project, event: Event) -> None:
    if webhooks := listening(by.workspace_id, event):
        data = payloads.ProjectData(project=ProjectShape.each([project])[0])
        queue(webhooks, News(event, data, by.actor, f"projects/{project.pk}", project.name))


def import_finished(job: Import, summary: dict[str, Any]) -> None:
    if webhooks := listening(job.workspace_id, Event.IMPORT_FINISHED):
        data, page = payloads.ImportData(id=job.pk, **summary), f"settings/imports/{job.pk}"
        queue(webhooks, News(Event.IMPORT_FINISHED, data, job.person.actor, page, job.name))


def run_changed(run: Run, event: Event) -> None:
    for webhook, seen in _as_each_sees(run, event):
        queue([webhook], _on_run(seen, event, payloads.RunData(run=_shape_of(seen)), quotes=seen.answer_id))


def run_waits(run: Run) -> None:
    """Each thing that it waits for is told once, however often this is called."""
    for webhook, seen in _as_each_sees(run, Event.RUN_WAITING):
        for once, quotes, wait in _waits_of(seen):
            data = payloads.WaitData(run=_shape_of(seen), **wait)
            queue([webhook], _on_run(seen, Event.RUN_WAITING, data, quotes=quotes, once=once))


def team_run_ended(team_run: TeamRun) -> None:
    for webhook in listening(team_run.workspace_id, Event.TEAM_RUN_ENDED):
        admin = Principal.of(webhook.admin)
        for sight in sights_of(admin, list(TeamRun.objects.visible_to(admin).for_cards().filter(pk=team_run.pk))):
            team, data = sight.team_run.team.actor, payloads.TeamRunData(team_run=TeamRunShape.seen(sight))
            chain_id = team_run.runs.order_by("created_at").values_list("chain", flat=True).first()
            page = f"team-runs/{team_run.pk}"
            queue([webhook], News(Event.TEAM_RUN_ENDED, data, team, page, team.name, team_run.issue_id, chain_id))


def _on_issue(
    by: Principal, issue: Issue, event: Event, data: payloads.IssueData, anchor: str = "", quotes: UUID | None = None
) -> News:
    page, about = f"issues/{data.issue.key}{anchor}", f"{data.issue.key} {data.issue.title}"
    return News(event, data, by.actor, page, about, issue.pk, _chain_of(by), quotes)


def _chain_of(by: Principal) -> UUID | None:
    match by:
        case RunPrincipal(run=run) | TeamPrincipal(opening=run):
            return run.chain_id
        case AutomationPrincipal():
            return by.chain_id
    return None


def _as_each_sees(run: Run, event: Event) -> Iterator[tuple[Webhook, Run]]:
    """No chat, even the webhook's admin's own, since every admin reads the log."""
    if run.chat_id or run.trigger in _UNTOLD:
        return
    for webhook in listening(run.workspace_id, event):
        for seen in Run.objects.readable_by(Principal.of(webhook.admin)).for_cards().filter(pk=run.pk, is_trial=False):
            yield webhook, seen


def _shape_of(run: Run) -> RunShape:
    """What members of a team pass each other is part of a transcript, which the log must not outlast."""
    shape = RunShape.of(run)
    return shape.model_copy(update={"input": None}) if run.trigger in FROM_A_TEAM else shape


def _on_run(run: Run, event: Event, data: payloads.RunData, *, quotes: UUID | None, once: str = "") -> News:
    about = f"{run.agent.name} on {run.issue.key}" if run.issue else run.agent.name
    return News(event, data, run.agent.actor, f"runs/{run.pk}", about, run.issue_id, run.chain_id, quotes, once)


def _waits_of(run: Run) -> Iterator[tuple[str, UUID | None, dict[str, Any]]]:
    for approval_id in run.approvals.undecided().order_by("created_at").values_list("pk", flat=True):
        yield str(approval_id), run.answer_id, {"waits_for": "approval", "approval": approval_id}
    for question in run.questions.unanswered().order_by("created_at"):
        yield str(question.pk), question.comment_id, {"waits_for": "answer", "question": question.text}
    if run.status == RunStatus.IN_REVIEW:
        yield f"{run.pk} review", None, {"waits_for": "review"}
    if run.team_run_id and Turn.objects.unsettled().filter(run=run).exists():
        yield f"{run.pk} {run.attempt}", None, {"waits_for": "decision"}
