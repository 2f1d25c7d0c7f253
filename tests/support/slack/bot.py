"""An agent that is bound to the mock's app, and the people who write to it, in this process."""

import re

from django.test import Client
from django.utils import timezone

from crewroom.actions.outgoing import send_due
from crewroom.actions.slack.apps import Checked, SlackKeys, bind_app, check_keys
from crewroom.actions.slack.links import LinkChanges, confirm_link, make_offer, offer_behind
from crewroom.actions.slack.reading import READINGS
from crewroom.actions.slack.sending import POSTS
from crewroom.integrations.slack.client import Account
from crewroom.integrations.slack.client import Bot as BotUser
from runs.models import SlackApp, SlackPost, SlackReading
from tests.support.slack.mock import CHANNEL, TEAM, signed

KEYS = {"bot_token": "xoxb-s3cret-value-9", "signing_secret": "5" * 32}


def secret_in(text):
    return re.search(r"/link-slack/([\w-]+)", text)[1]


def link_up(person, app, user, name, notices=True):
    offer, by = offer_behind(secret_in(make_offer(app, user, Account(real_name=name))), person.member.user_id)
    return confirm_link(by=by, offer=offer, changes=LinkChanges(notices=notices))


def slack_ids(by, agent, text):
    """For the tests that walk every route, with no Slack to ask."""
    checked = Checked(SlackKeys(**KEYS), BotUser("A0APP", text, "B0BOT", "U0BOT", TEAM, text))
    app = bind_app(by=by, agent=agent, checked=checked)
    SlackApp.objects.filter(pk=app.pk).update(verified_at=timezone.now())
    link = link_up(by, app, "U0ME", text, notices=False)
    app.posts.all().delete()
    return {"slack-links": link.pk, "slack": agent.pk}


def flush():
    send_due(READINGS)
    send_due(POSTS)


def flush_after_the_pause():
    for kind in (SlackPost, SlackReading):
        kind.objects.filter(ended_at=None).update(due_at=timezone.now(), held_until=None)
    flush()


class Bot:
    def __init__(self, slack, by, agent, **installed):
        self.slack, self.agent, self.app = slack, agent, slack.install(**installed)
        self.row = bind_app(by=by, agent=agent, checked=check_keys(by=by, agent=agent, keys=SlackKeys(**self.app.keys)))

    def linked(self, person):
        user = self.slack.person(person.actor.name)
        link_up(person, self.row, user, person.actor.name).posts.all().delete()
        return user

    def deliver(self, body, headers=None):
        headers = signed(self.app.keys["signing_secret"], body) if headers is None else headers
        return Client().post(f"/hooks/slack/{self.agent.pk}", body, "application/json", headers=headers)

    def event(self, event, **fields):
        assert self.deliver(self.slack.envelope(self.app, event, **fields)).status_code == 200
        flush()
        return event

    def direct_event(self, user, text, thread=None, **fields):
        channel = self.slack.direct(self.app, user)
        return self.slack.write(channel, text, thread, user=user, **fields) | {"channel": channel, "channel_type": "im"}

    def message(self, user, text, thread=None, **fields):
        return self.event(self.direct_event(user, text, thread, **fields))

    def mention(self, user, text, thread=None):
        message = self.slack.write(CHANNEL, f"<@{self.app.user}> {text}", thread, user=user)
        return self.event(message | {"type": "app_mention", "channel": CHANNEL})

    def told(self, user, thread=None):
        flush()
        return self.slack.said_by(self.app, self.slack.direct(self.app, user), thread)

    def replied(self, thread):
        flush()
        return self.slack.said_by(self.app, CHANNEL, thread)
