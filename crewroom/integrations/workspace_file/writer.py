"""Everything in a workspace that the exporter may see, but for secrets, accounts and computers."""

import io
import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import connection
from django.db.models import F, Q
from django.http import QueryDict

from agents.models import Agent, AgentVersion, Skill, StoredFile
from agents.pins import digests_behind
from crewroom.integrations import records
from crewroom.integrations.workspace_file import VERSION
from crewroom.integrations.workspace_file.teams import TeamSections
from runs.models import Automation, CaseSet, Revision, Run, RunEvent
from workspace.filters import View
from workspace.models import (
    Actor,
    Attachment,
    Chat,
    ChatMessage,
    Comment,
    HistoryEntry,
    ImportedLink,
    Issue,
    Label,
    Project,
    SavedView,
    Workspace,
)
from workspace.models.issues import Blocking
from workspace.portable import PortableIds
from workspace.principal import Principal
from workspace.storage.interface import Missing

BATCH = 500
PIECE = 48 * 1024  # bytes of an attachment


def write_workspace(by: Principal) -> Iterator[str]:
    with _snapshot():
        workspace = Workspace.objects.get(pk=by.workspace_id)
        about = json.dumps({"name": workspace.name, "issue_prefix": workspace.issue_prefix}, ensure_ascii=False)
        yield f'{{"crewroom": {VERSION},\n"workspace": {about}'
        sections = _Sections(by, PortableIds(workspace))
        for kind in records.KINDS:
            yield f',\n"{kind.section}": ['
            for place, record in enumerate(getattr(sections, kind.section)()):
                yield f"{',' if place else ''}\n{record.model_dump_json()}"
            yield "\n]"
        yield "}\n"


@contextmanager
def _snapshot() -> Iterator[None]:
    """Reads one moment, while others go on writing. `atomic` would take SQLite's write lock."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


class _Sections(TeamSections):
    """A method for each section."""

    def __init__(self, by: Principal, ids: PortableIds) -> None:
        super().__init__(by, ids)
        self._issues = Issue.objects.visible_to(by)
        self._runs = Run.objects.readable_by(by).filter(agent__is_helper=False)

    def _mentions(self, row: Issue | Comment) -> dict[str, UUID]:
        return {typed: self._ids.portable(UUID(pk)) for typed, pk in row.mentions.items()}

    def _on_issues[M: (Comment, HistoryEntry)](self, model: type[M], *prefetch: str) -> Iterable[tuple[M, UUID]]:
        rows = model.objects.filter(issue__workspace=self._by.workspace_id).annotate(issue_uid=F("issue__uid"))
        return (
            (row, row.issue_uid)
            for row in rows.prefetch_related(*prefetch).order_by("issue", "created_at").iterator(BATCH)
        )

    def people(self) -> Iterator[records.PersonRecord]:
        actors = Actor.objects.filter(workspace=self._by.workspace_id, linked_to=None)
        actors = actors.exclude(kind__in=(Actor.Kind.AGENT, Actor.Kind.TEAM))
        for actor in actors.select_related("member__user").order_by("created_at"):
            member = actor.member if actor.kind == Actor.Kind.PERSON else None
            role = member.role if member and not member.removed_at else ""
            yield self._record(
                records.PersonRecord, actor, email=member.user.email if member else actor.email, role=role
            )

    def contents(self) -> Iterator[records.ContentRecord]:
        versions = AgentVersion.objects.filter(agent__in=Agent.objects.visible_to(self._by))
        for digest in sorted(digests_behind(self._by.workspace_id, versions)):
            content = StoredFile.objects.content(self._by.workspace_id, digest)
            pieces = [b64encode(content[start : start + PIECE]).decode() for start in range(0, len(content), PIECE)]
            yield records.ContentRecord(digest=digest, content=pieces)

    def skills(self) -> Iterator[records.SkillRecord]:
        skills = Skill.objects.visible_to(self._by).order_by("name")
        return (self._record(records.SkillRecord, skill) for skill in skills)

    def agents(self) -> Iterator[records.AgentRecord]:
        for agent in Agent.objects.visible_to(self._by).with_details().order_by("created_at"):
            versions = []
            for version in agent.versions.order_by("number"):
                chosen = sorted(map(self._out, version.config.allowed_members))
                config = version.config.model_copy(update={"runtime": None, "allowed_members": chosen})
                versions.append(self._record(records.VersionRecord, version, config=config))
            accepted = agent.accepted_version.number
            yield self._record(records.AgentRecord, agent, id=self._out(agent.pk), versions=versions, accepted=accepted)

    def labels(self) -> Iterator[records.LabelRecord]:
        return (
            self._record(records.LabelRecord, label) for label in Label.objects.visible_to(self._by).order_by("name")
        )

    def projects(self) -> Iterator[records.ProjectRecord]:
        for project in Project.objects.visible_to(self._by).order_by("name"):
            own = [self._record(records.RepositoryRecord, row) for row in project.repositories.order_by("created_at")]
            yield self._record(records.ProjectRecord, project, repositories=own)

    def issues(self) -> Iterator[records.IssueRecord]:
        for issue in self._issues.prefetch_related("project", "labels", "subscribers").order_by("pk").iterator(BATCH):
            yield self._record(
                records.IssueRecord,
                issue,
                id=issue.uid,
                external_id=issue.external_id,
                project=issue.project.name if issue.project else None,
                labels=sorted(label.name for label in issue.labels.all()),
                subscribers=sorted(self._out(actor.pk) for actor in issue.subscribers.all()),
                mentions=self._mentions(issue),
            )

    def links(self) -> Iterator[records.LinkRecord]:
        parents = self._issues.exclude(parent=None).order_by("pk").values_list("uid", "parent__uid")
        blockings = Blocking.objects.filter(from_issue__workspace=self._by.workspace_id).order_by(
            "from_issue", "to_issue"
        )
        for issue, target in parents.iterator(BATCH):
            yield records.LinkRecord(kind="parent", issue=issue, target=target)
        for issue, target in blockings.values_list("from_issue__uid", "to_issue__uid").iterator(BATCH):
            yield records.LinkRecord(kind="blocked_by", issue=issue, target=target)
        waiting = ImportedLink.objects.filter(workspace=self._by.workspace_id, made=False).order_by("pk")
        yield from map(records.LinkRecord.model_validate, waiting.values("kind", "issue", "target").iterator(BATCH))

    def comments(self) -> Iterator[records.CommentRecord]:
        for comment, issue in self._on_issues(Comment, "reactions"):
            in_order = sorted(comment.reactions.all(), key=lambda reaction: reaction.created_at)
            reactions = [self._record(records.ReactionRecord, reaction) for reaction in in_order]
            yield self._record(
                records.CommentRecord, comment, issue=issue, mentions=self._mentions(comment), reactions=reactions
            )

    def history(self) -> Iterator[records.HistoryRecord]:
        return (
            self._record(records.HistoryRecord, entry, issue=issue) for entry, issue in self._on_issues(HistoryEntry)
        )

    def attachments(self) -> Iterator[records.AttachmentRecord]:
        inputs = Run.input_files.through.objects.filter(run__in=self._runs.values("pk")).values("attachment")
        of_sets = CaseSet.files.through.objects.filter(caseset__in=CaseSet.objects.visible_to(self._by))
        in_use = Q(issue__isnull=False) | Q(pk__in=inputs) | Q(pk__in=of_sets.values("attachment"))
        attached = Attachment.objects.filter(in_use, workspace=self._by.workspace_id)
        attached = attached.annotate(issue_uid=F("issue__uid"))
        for attachment in attached.order_by("pk").iterator(BATCH):
            try:
                with io.BytesIO(attachment.read()) as file:
                    content = [b64encode(piece).decode() for piece in iter(lambda: file.read(PIECE), b"")]
            except Missing:  # removed since the export began
                continue
            yield self._record(
                records.AttachmentRecord, attachment, id=attachment.uid, issue=attachment.issue_uid, content=content
            )

    def sets(self) -> Iterator[records.CaseSetRecord]:
        for saved in CaseSet.objects.visible_to(self._by).order_by("created_at").iterator(10):
            files = sorted(saved.files.values_list("uid", flat=True))
            yield self._record(records.CaseSetRecord, saved, cases=saved.cases, files=files)

    def views(self) -> Iterator[records.ViewRecord]:
        for saved in SavedView.objects.visible_to(self._by).order_by("created_at"):
            view = View.read(QueryDict(saved.query))
            people = {name: [self._out(who) for who in getattr(view, name)] for name in ("assignee", "creator")}
            yield self._record(records.ViewRecord, saved, query=view.address(**people))

    def automations(self) -> Iterator[records.AutomationRecord]:
        automations = Automation.objects.visible_to(self._by).filter(agent__in=Agent.objects.visible_to(self._by))
        for automation in automations.with_details().order_by("created_at"):
            rows = {name: getattr(automation, name) for name in ("project", "filter_project", "filter_label")}
            names = {name: row.name if row else None for name, row in rows.items()}
            if automation.filter_label_id and not names["filter_label"]:
                names["filter_label"] = "A deleted label"  # with none, every issue would match
            yield self._record(records.AutomationRecord, automation, agent=self._out(automation.worker.pk), **names)

    def chats(self) -> Iterator[records.ChatRecord]:
        return (
            self._record(records.ChatRecord, chat) for chat in Chat.objects.visible_to(self._by).order_by("created_at")
        )

    def messages(self) -> Iterator[records.MessageRecord]:
        messages = ChatMessage.objects.filter(chat__in=Chat.objects.visible_to(self._by)).order_by("created_at")
        return (self._record(records.MessageRecord, message) for message in messages.iterator(BATCH))

    def runs(self) -> Iterator[records.RunRecord]:
        runs = self._runs.annotate(issue_uid=F("issue__uid"), number=F("version__number")).prefetch_related(
            "approvals", "tool_uses", "input_files", "result"
        )
        for run in runs.order_by("created_at").iterator(50):
            in_order = sorted(run.approvals.all(), key=lambda approval: approval.created_at)
            approvals = [self._record(records.ApprovalRecord, approval) for approval in in_order]
            given = {"issue": run.issue_uid, "version": run.number, "prompt": run.exact_prompt, "approvals": approvals}
            uses = sorted(run.tool_uses.all(), key=lambda use: use.created_at)
            given["tool_uses"] = [self._record(records.ToolUseRecord, use) for use in uses]
            given["input_files"] = sorted(file.uid for file in run.input_files.all())
            given["result"] = self._record(records.ResultRecord, run.result) if hasattr(run, "result") else None
            yield self._record(records.RunRecord, run, **given)

    def events(self) -> Iterator[records.EventRecord]:
        events = RunEvent.objects.filter(run__in=self._runs.values("pk")).order_by("pk")
        return (self._record(records.EventRecord, event) for event in events.iterator(BATCH))

    def revisions(self) -> Iterator[records.RevisionRecord]:
        for revision in Revision.objects.visible_to(self._by).order_by("created_at").iterator(BATCH):
            branch, sent = revision.branch, revision.line_comments.exclude(sent_in=None).order_by("created_at")
            pieces = revision.pieces.order_by("of", "number").iterator(10)
            yield self._record(
                records.RevisionRecord,
                revision,
                repository=self._out(branch.repository_id),
                branch=branch.name,
                folder=branch.folder,
                is_tip=branch.tip_id == revision.pk,
                is_pushed=branch.pushed == revision.head,
                pieces=[
                    {"of": piece.of, "number": piece.number, "base64": b64encode(piece.read()).decode()}
                    for piece in pieces
                ],
                line_comments=[self._record(records.LineCommentRecord, comment) for comment in sent],
            )
