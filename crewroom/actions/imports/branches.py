"""An export's branches, with their commits, so that an agent here can go on with them."""

from base64 import b64decode

from crewroom.actions.imports.target import Target
from crewroom.integrations.records import RevisionRecord
from crewroom.integrations.staging import Staged
from runs.models import Branch, LineComment, Piece, Revision, Run
from workspace.models import Comment, Repository


def write_revisions(target: Target, batch: list[Staged[RevisionRecord]]) -> None:
    for pk, staged in target.absent(Revision, batch).items():
        record = staged.record
        run = Run.objects.filter(pk=target.local(record.run), workspace=target.workspace).first()
        repository = Repository.objects.filter(
            pk=target.local(record.repository), project__workspace=target.workspace
        ).first()
        if not (run and run.issue_id and repository):
            staged.skip("Its run or its repository isn't in the file, or was skipped.")
            continue
        names = {"name": record.branch, "folder": record.folder}
        branch, _ = Branch.objects.get_or_create(issue_id=run.issue_id, repository=repository, defaults=names)
        fields = record.model_dump(include={"head", "base", "change", "total", "conflicts", "created_at"})
        revision = Revision.objects.create(id=pk, branch=branch, run=run, **fields)
        for piece in record.pieces:
            content = b64decode(piece.base64)
            Piece.objects.create(
                run=run, revision=revision, of=piece.of, number=piece.number, size=len(content), content=content
            )
        for comment in record.line_comments:
            sent_in = Comment.objects.filter(pk=target.local(comment.sent_in), issue=run.issue_id).first()
            if sent_in:
                own = comment.model_dump(exclude={"author", "sent_in"})
                LineComment.objects.create(revision=revision, author_id=sent_in.author_id, sent_in=sent_in, **own)
        branch.tip = branch.tip or (revision if record.is_tip else None)
        branch.pushed = branch.pushed or record.head * record.is_pushed
        branch.save()
