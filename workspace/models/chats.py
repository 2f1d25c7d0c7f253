from typing import Self

from django.db import models
from django.utils import timezone

from workspace.models.base import Record
from workspace.models.people import Actor, Member
from workspace.principal import Principal


class ChatQuerySet(models.QuerySet["Chat"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(person=principal.member) if principal.is_person else self.none()


class Chat(Record):
    """Private to its person, from admins too."""

    person = models.ForeignKey(Member, models.CASCADE, related_name="chats")
    agent = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    title = models.CharField(max_length=80, blank=True)  # from the first message
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ChatQuerySet.as_manager()


class ChatMessage(Record):
    chat = models.ForeignKey(Chat, models.CASCADE, related_name="messages")
    author = models.ForeignKey(Actor, models.PROTECT, related_name="+")
    body = models.TextField()
    imported = models.BooleanField(default=False)
    untrusted = models.BooleanField(default=False, db_default=False)  # written by an untrusted run

    class Meta:
        indexes = [models.Index(fields=["chat", "created_at"], name="chat_messages_in_order")]
