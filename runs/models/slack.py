"""An agent's Slack app, the members who are linked to it, and what passes between the two."""

from typing import Self

from django.db import models

from agents.models import Agent
from workspace.models import Chat, Member
from workspace.models.base import Record
from workspace.models.credentials import SingleUse, SingleUseQuerySet
from workspace.models.outgoing import Outgoing
from workspace.principal import Principal

ID = 40  # characters in an id or a timestamp of Slack's


class SlackApp(Record):
    agent = models.OneToOneField(Agent, models.CASCADE, related_name="slack_app")
    bound_by = models.ForeignKey(Member, models.CASCADE, related_name="slack_apps")
    sealed_secrets = models.TextField()
    slack_id = models.CharField(max_length=ID)
    name = models.CharField(max_length=80)
    bot_id = models.CharField(max_length=ID)
    bot_user = models.CharField(max_length=ID)
    team_id = models.CharField(max_length=ID)
    team_name = models.CharField(max_length=80)
    verified_at = models.DateTimeField(null=True)  # only an event can prove the signing secret
    problem = models.CharField(max_length=300, blank=True)

    @property
    def address_in_slack(self) -> str:
        return f"https://slack.com/app_redirect?app={self.slack_id}&team={self.team_id}"


class SlackAccount(models.Model):
    slack_user = models.CharField(max_length=ID)
    name = models.CharField(max_length=80)
    handle = models.CharField(max_length=80)

    class Meta:
        abstract = True


class SlackLinkQuerySet(models.QuerySet["SlackLink"]):
    def visible_to(self, principal: Principal) -> Self:
        return self.filter(member=principal.member).select_related("app") if principal.is_person else self.none()


class SlackLink(Record, SlackAccount):
    """To one app alone: whoever holds an app's token can read all that is said with it."""

    app = models.ForeignKey(SlackApp, models.CASCADE, related_name="links", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="slack_links")
    notices = models.BooleanField(default=True)

    objects = SlackLinkQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["app", "slack_user"], name="one_member_per_slack_user"),
            models.UniqueConstraint(fields=["app", "member"], name="one_slack_user_per_member"),
        ]


class SlackOfferQuerySet(SingleUseQuerySet["SlackOffer"]):
    pass


class SlackOffer(SingleUse, SlackAccount):
    """What an unlinked Slack user was sent, to confirm in Crewroom."""

    app = models.ForeignKey(SlackApp, models.CASCADE, related_name="offers")
    is_outsider = models.BooleanField(default=False)  # a guest, or from another organisation

    objects = SlackOfferQuerySet.as_manager()


class SlackChat(models.Model):
    """One person's chat in their direct messages, or in one thread of a channel."""

    chat = models.OneToOneField(Chat, models.CASCADE, primary_key=True, related_name="in_slack")
    link = models.ForeignKey(SlackLink, models.CASCADE, related_name="chats", db_index=False)
    channel = models.CharField(max_length=ID)
    thread = models.CharField(max_length=ID, blank=True)  # blank in direct messages
    reply_in = models.CharField(max_length=ID, blank=True)  # the thread of the last request
    read_until = models.CharField(max_length=ID, blank=True)  # the chat has the thread up to this message

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "channel", "thread"], name="one_chat_per_thread")]


class SlackReceipt(Record):
    """Of a message that was taken. It may come again, and as an event of another kind."""

    app = models.ForeignKey(SlackApp, models.CASCADE, related_name="receipts", db_index=False)
    channel = models.CharField(max_length=ID)
    ts = models.CharField(max_length=ID)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["app", "channel", "ts"], name="one_receipt_per_message")]


class SlackReading(Outgoing):
    """A request that an event told of, which goes to the agent once it has been read from Slack."""

    link = models.ForeignKey(SlackLink, models.CASCADE, related_name="+")
    channel = models.CharField(max_length=ID)
    thread = models.CharField(max_length=ID, blank=True)
    ts = models.CharField(max_length=ID)


class SlackPost(Outgoing):
    class Kind(models.TextChoices):
        MESSAGE = "message"
        OFFER = "offer"  # its link is made as it is sent, so that none is stored
        SEEN = "seen"  # a reaction to the message `thread`

    app = models.ForeignKey(SlackApp, models.CASCADE, related_name="posts")
    link = models.ForeignKey(SlackLink, models.CASCADE, null=True, related_name="posts")
    chat = models.ForeignKey(Chat, models.CASCADE, null=True, related_name="+")  # whose message it is
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.MESSAGE)
    slack_user = models.CharField(max_length=ID)  # whom it is for
    channel = models.CharField(max_length=ID, blank=True)  # blank for their direct messages
    thread = models.CharField(max_length=ID, blank=True)
    text = models.TextField(blank=True)  # in Slack's formatting; erased once it has ended
    about = models.CharField(max_length=100, blank=True, db_index=True)  # so that nothing is told twice
    covers_until = models.DateTimeField(null=True)  # a notice stands for every wait that began by then
