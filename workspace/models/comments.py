import re
from typing import Self
from uuid import UUID

from django.db import models

from workspace.models.base import Record
from workspace.models.issues import Issue
from workspace.models.people import Actor
from workspace.principal import Principal

NOTE_MARK = re.compile(r"\A\s*/note(?!\S)\s*", re.IGNORECASE)
EMOJI_NAMES = {
    "👍": "Thumbs up",
    "👎": "Thumbs down",
    "🎉": "Hooray",
    "❤️": "Heart",
    "😄": "Laugh",
    "😕": "Confused",
    "👀": "Eyes",
    "🚀": "Rocket",
}


class CommentQuerySet(models.QuerySet["Comment"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.standing().filter(issue__workspace=principal.workspace_id)

    def standing(self) -> Self:
        return self.filter(deleted_at=None)


class Comment(Record):
    issue = models.ForeignKey(Issue, models.CASCADE, related_name="comments", db_index=False)
    author = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)  # what it answers
    root = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)  # its thread's first
    # Which its author was leading when it wrote this, and to which a reply goes.
    team = models.ForeignKey(Actor, models.PROTECT, null=True, related_name="+", db_index=False)
    body = models.TextField()
    mentions = models.JSONField(default=dict)  # folded name as typed → actor id, which outlasts a rename
    edited_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)  # its text is erased; the row keeps its thread together
    imported = models.BooleanField(default=False)
    untrusted = models.BooleanField(default=False, db_default=False)  # written by an untrusted run

    objects = CommentQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["issue", "created_at"], name="comments_in_order")]

    @property
    def thread_id(self) -> UUID:
        return self.root_id or self.pk

    @property
    def is_note(self) -> bool:
        return bool(NOTE_MARK.match(self.body))


class Reaction(Record):
    comment = models.ForeignKey(Comment, models.CASCADE, related_name="reactions", db_index=False)
    actor = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    emoji = models.CharField(max_length=8)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["comment", "actor", "emoji"], name="one_reaction_of_a_kind")]
