"""The people whom a file names. Each keeps their name, and is linked to a member now or later."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Value
from django.db.models.functions import Replace

from agents.models import AgentVersion, Skill
from crewroom.actions import events
from crewroom.actions.imports.target import Target
from crewroom.actions.writing import acting, require_admin
from crewroom.integrations.records import PersonRecord
from crewroom.integrations.staging import Staged
from runs.models import Approval, CaseSet, LineComment, Result
from workspace.errors import Conflict
from workspace.models import (
    Actor,
    Attachment,
    ChatMessage,
    Comment,
    HistoryEntry,
    Import,
    Issue,
    Member,
    Project,
    Reaction,
    SavedView,
)
from workspace.models.issues import Subscription
from workspace.principal import Principal
from workspace.text import fold

MOST_NAMES_TOLD = 200  # of the matched, and of the others
_NAMED_IN = [
    (Issue, "assignee"),
    (Issue, "creator"),
    (Project, "lead"),
    (Comment, "author"),
    (HistoryEntry, "actor"),
    (Attachment, "uploader"),
    (AgentVersion, "author"),
    (Approval, "decided_by"),
    (LineComment, "author"),
    (ChatMessage, "author"),
    (Skill, "author"),
    (CaseSet, "author"),
    (Result, "reviewer"),
]


def judge_people(target: Target, batch: list[Staged[PersonRecord]]) -> list[Actor]:
    """A member is matched by e-mail address; where the file gives none, by a name that only they have."""
    members = Member.objects.visible_to(target.by)
    by_email = {member.user.email: member.actor for member in members}
    by_name = defaultdict(list)
    for member in members:
        by_name[fold(member.actor.name)].append(member.actor)
    new = []
    for pk, staged in target.absent(Actor, batch).items():
        person = staged.record
        namesakes = [] if person.email or target.is_our_own_file else by_name[fold(person.name)]
        match = by_email.get(person.email.lower()) or (namesakes[0] if len(namesakes) == 1 else None)
        target.unmatched_people += match is None
        if match and len(target.matched_people) < MOST_NAMES_TOLD:
            target.matched_people[person.name] = match.name
        elif not match and len(target.unmatched_names) < MOST_NAMES_TOLD:
            target.unmatched_names.append(person.name)
        new.append(stand_in(target, pk, person.name, email=person.email, linked_to=match))
    return new


def write_people(target: Target, batch: list[Staged[PersonRecord]]) -> None:
    Actor.objects.bulk_create(judge_people(target, batch))


def stand_in(target: Target, pk: UUID, name: str, *, email: str = "", linked_to: Actor | None) -> Actor:
    slug = f"imported:{pk.hex}"  # no one can choose it, and no mention reaches it
    return Actor(
        pk=pk,
        workspace=target.workspace,
        kind=Actor.Kind.IMPORTED,
        name=name,
        slug=slug,
        email=email,
        linked_to=linked_to,
    )


def link_person(*, by: Principal, imported: Actor, member: Member) -> None:
    """All that stands under the imported name becomes the member's, in later imports too."""
    with acting(by):
        require_admin(by, "link an imported name")
        if Import.objects.at_work().filter(workspace=by.workspace_id).exists():
            raise Conflict("An import is under way. Link people when it has finished.")
        if not Actor.objects.filter(pk=imported.pk, kind=Actor.Kind.IMPORTED, linked_to=None).update(
            linked_to=member.actor
        ):
            raise Conflict(f"{imported.name} is linked already.")
        for model, field in _NAMED_IN:
            model._default_manager.filter(**{field: imported}).update(**{field: member.actor})
        followed = Subscription.objects.filter(actor=imported)
        followed.exclude(issue__subscribers=member.actor).update(actor=member.actor)
        followed.delete()
        for reaction in Reaction.objects.filter(actor=imported):
            Reaction.objects.get_or_create(comment_id=reaction.comment_id, actor=member.actor, emoji=reaction.emoji)
            reaction.delete()
        views = SavedView.objects.filter(owner__workspace=by.workspace_id, query__contains=str(imported.pk))
        views.update(query=Replace("query", Value(str(imported.pk)), Value(str(member.pk))))
        events.announce(by.workspace_id, "members", "issues", "views", "skills")
