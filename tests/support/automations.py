"""Automations, their clock, and a sender of webhooks that signs with the scheme's own library."""

from datetime import UTC, datetime, timedelta

from django.test import Client
from django.utils import timezone
from standardwebhooks import Webhook

from crewroom.actions.automations.changes import create_automation, replace_secret
from crewroom.actions.automations.clock import sweep_automations
from runs.automation_settings import Settings


def automate(by, agent, name="Digest", **settings):
    return create_automation(by=by, settings=Settings(name=name, agent=agent.pk, **{"prompt": "Sum it up."} | settings))


def outcomes(automation):
    return [firing.outcome for firing in automation.firings.order_by("created_at")]


class Clock:
    def __init__(self, monkeypatch, at="2027-01-04 08:30"):
        self.now = datetime.fromisoformat(at).replace(tzinfo=UTC)
        monkeypatch.setattr(timezone, "now", lambda: self.now)

    def sweep_after(self, **time):
        self.now += timedelta(**time)
        sweep_automations()


class Sender:
    def __init__(self, by, agent, **settings):
        self.automation = automate(by, agent, trigger="webhook", **settings)
        self.secret = replace_secret(by=by, automation=self.automation)

    def signed(self, id, body, *, age=0):
        at = timezone.now() - timedelta(seconds=age)
        signature = Webhook(self.secret).sign(id, at, body)
        return {"webhook-id": id, "webhook-timestamp": str(int(at.timestamp())), "webhook-signature": signature}

    def post(self, body, headers):
        browser = Client(enforce_csrf_checks=True)
        return browser.post(f"/hooks/{self.automation.pk}", body, "application/json", headers=headers)

    def send(self, id="one", body=b"{}"):
        return self.post(body, self.signed(id, body)).status_code
