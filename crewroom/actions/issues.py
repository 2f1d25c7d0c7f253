from dataclasses import dataclass, field, replace
from uuid import UUID

from django.utils import timezone

from agents.directory import Directory, Mentioned, actors_visible_to
from crewroom.actions import events
from crewroom.actions.cancel import cancel_runs
from crewroom.actions.start import keep_refusals, preview_runs, request_runs, triggers_on_issue
from crewroom.actions.writing import acting
from runs.models import Run
from runs.routing import refusals_for_names, starts_assignee
from runs.states import RunStatus, TriggerKind
from runs.triggers import Outcome, Trigger
from workspace.errors import Conflict, Invalid
from workspace.forms import IssueChanges, IssueFields, NewIssue
from workspace.models import Actor, HistoryEntry, Issue, Workspace
from workspace.principal import Principal
from workspace.text import fold

Field = HistoryEntry.Field


@dataclass(frozen=True)
class SavedIssue:
    issue: Issue
    outcomes: list[Outcome]
    still_running: list[Run] = field(default_factory=list)  # of the former assignee, for a person to stop or leave


def create_issue(*, by: Principal, new: NewIssue) -> SavedIssue:
    mentioned = Directory(by).mentioned_in(new.description)
    with acting(by):
        issue = _draft(by, new, mentioned)
        workspace = Workspace.objects.get(pk=by.workspace_id)
        issue.number = workspace.last_issue_number = workspace.last_issue_number + 1
        workspace.save(update_fields=["last_issue_number"])
        issue.key, issue.title = f"{workspace.issue_prefix}-{issue.number}", new.title
        issue.note_text_written_by(by.actor)
        issue.save()
        _record(by, issue, Field.CREATED)
        if issue.assignee:
            _record(by, issue, Field.ASSIGNEE, "", issue.assignee.name, new.handoff_note)
        assignee_starts = starts_assignee(newly_assigned=True, old_status=None, status=issue.status)
        return SavedIssue(issue, _start(by, issue, new, mentioned, assignee_starts))


def preview_new_issue(*, by: Principal, new: IssueFields) -> list[Outcome]:
    mentioned = Directory(by).mentioned_in(new.description)
    issue = _draft(by, new, mentioned)
    assignee_starts = starts_assignee(newly_assigned=True, old_status=None, status=issue.status)
    triggers = _triggers(by, issue, new.model_copy(update={"skip_agents": []}), mentioned, assignee_starts)
    return [*preview_runs(by, triggers), *refusals_for_names(mentioned)]


def update_issue(*, by: Principal, issue: Issue, changes: IssueChanges) -> SavedIssue:
    directory = Directory(by)
    mentioned = directory.mentioned_in(changes.description)
    with acting(by):
        issue = Issue.objects.select_related("assignee").get(pk=issue.pk)
        changed = {
            name
            for name in changes.model_fields_set & set(Field.values)
            if getattr(changes, name) != issue.serializable_value(name)
        }
        if not changed:
            return SavedIssue(issue, [])
        old_status, still_running = issue.status, []
        added = _describe(by, issue, changes, mentioned, directory) if Field.DESCRIPTION in changed else Mentioned()
        for name in sorted(changed & {Field.TITLE, Field.STATUS, Field.PRIORITY}):
            _record(by, issue, name, getattr(issue, name), getattr(changes, name))
            setattr(issue, name, getattr(changes, name))
        if Field.ASSIGNEE in changed:
            still_running = _reassign(by, issue, changes)
        if changed & {Field.TITLE, Field.DESCRIPTION}:
            issue.note_text_written_by(by.actor)
        issue.updated_at = timezone.now()
        issue.save()
        starts = starts_assignee(newly_assigned=Field.ASSIGNEE in changed, old_status=old_status, status=issue.status)
        return SavedIssue(issue, _start(by, issue, changes, added, starts), still_running)


def _draft(by: Principal, new: IssueFields, mentioned: Mentioned) -> Issue:
    return Issue(
        workspace_id=by.workspace_id,
        creator=by.actor,
        description=new.description,
        mentions=mentioned.for_storage(),
        status=new.status,
        priority=new.priority,
        assignee=_assignable(by, new.assignee),
    )


def _assignable(by: Principal, actor_id: UUID | None) -> Actor | None:
    if actor_id is None:
        return None
    actor = actors_visible_to(by).select_related("agent").filter(pk=actor_id).first()
    if actor is None:
        raise Invalid.at("assignee", "There is no person or agent with this id.")
    if actor.is_agent and actor.agent.archived:
        raise Invalid.at("assignee", f"{actor.name} is archived. Restore it, or choose someone else.")
    return actor


def _describe(
    by: Principal, issue: Issue, changes: IssueChanges, mentioned: Mentioned, directory: Directory
) -> Mentioned:
    """Sets the description, and returns only the mentions that this edit adds."""
    if changes.revision not in (None, issue.revision):
        message = "Someone changed the description while you were editing it. Compare with theirs, then save again."
        raise Conflict(message, {"description": message})
    # What the editor would find in the old text counts too: a name that meant no one to its writer isn't new.
    before = directory.mentioned_in(issue.description)
    known = {*issue.mentions.values(), *before.for_storage().values()}
    _record(by, issue, Field.DESCRIPTION, issue.description, changes.description)
    folded = fold(changes.description)
    kept = {typed: pk for typed, pk in issue.mentions.items() if f"@{typed}" in folded}
    issue.description, issue.revision = changes.description, issue.revision + 1
    issue.mentions = kept | mentioned.for_storage()
    return Mentioned(
        actors={typed: actor for typed, actor in mentioned.actors.items() if str(actor.pk) not in known},
        ambiguous={typed: choices for typed, choices in mentioned.ambiguous.items() if typed not in before.ambiguous},
        unknown=[typed for typed in mentioned.unknown if typed not in before.unknown],
    )


def _reassign(by: Principal, issue: Issue, changes: IssueChanges) -> list[Run]:
    former, issue.assignee = issue.assignee, _assignable(by, changes.assignee)
    names = [actor.name if actor else "" for actor in (former, issue.assignee)]
    _record(by, issue, Field.ASSIGNEE, names[0], names[1], changes.handoff_note)
    if former is None or not former.is_agent:
        return []
    runs = Run.objects.filter(issue=issue, agent=former.pk)
    cancel_runs(runs.filter(status=RunStatus.QUEUED), f"{by.actor.name} reassigned the issue before it started.")
    return list(runs.under_way())


def _triggers(
    by: Principal, issue: Issue, fields: IssueFields, mentioned: Mentioned, assignee_starts: bool
) -> list[Trigger]:
    addressed = {actor.pk: TriggerKind.MENTION for actor in mentioned.actors.values() if actor.is_agent}
    if assignee_starts and fields.start and issue.assignee and issue.assignee.is_agent:
        addressed[issue.assignee.pk] = TriggerKind.ASSIGNMENT
    return triggers_on_issue(addressed, by=by, issue=issue, skip=fields.skip_agents)


def _start(
    by: Principal, issue: Issue, fields: IssueFields, mentioned: Mentioned, assignee_starts: bool
) -> list[Outcome]:
    addressed = _triggers(by, issue, fields, mentioned, assignee_starts)
    triggers = [_with_handoff(trigger, fields.handoff_note) for trigger in addressed]
    outcomes = [*request_runs(by, triggers), *refusals_for_names(mentioned)]
    keep_refusals(by, outcomes, issue)
    events.issue_changed(issue)
    return outcomes


def _with_handoff(trigger: Trigger, given_now: str) -> Trigger:
    """The note waits in the history, so that it also reaches a run that starts on leaving the backlog."""
    if trigger.kind != TriggerKind.ASSIGNMENT:
        return trigger
    if given_now:
        return replace(trigger, note=given_now)
    assignment = HistoryEntry.objects.filter(issue=trigger.issue, field=Field.ASSIGNEE).latest("created_at")
    return replace(trigger, note=assignment.note, author=assignment.actor) if assignment.note else trigger


def _record(by: Principal, issue: Issue, name: str, old: str = "", new: str = "", note: str = "") -> None:
    HistoryEntry.objects.create(issue=issue, actor=by.actor, field=name, old=old, new=new, note=note)
