"""Steady work for the crew. Each client goes through its share of the jobs, shuffled, again and again."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import urlsplit
from uuid import uuid4

from standardwebhooks import Webhook

from tests.chaos.client import Client, Told
from tests.chaos.crew import FIRST_BUDGET
from tests.chaos.outside import CALL_USD

CLIENTS = 3


def new_tag():
    return f"ask-{uuid4().hex}"


class Load:
    def __init__(self, url, crew, *, seed, pause):
        self.told, self.budgets = [], [FIRST_BUDGET]
        self._ending, self._closed = threading.Event(), threading.Event()
        self._pause, self._pool = pause, ThreadPoolExecutor(CLIENTS)
        self._jobs = [
            Jobs(Client(url, random.Random(f"{seed} {number}"), self.told, self._closed), crew, self.budgets)
            for number in range(CLIENTS)
        ]
        self._working = [self._pool.submit(self._work, number) for number in range(CLIENTS)]

    def finish(self, seconds):
        """With one whole round more, which shows that every kind of work can still be done."""
        self._ending.set()
        for work in self._working:
            work.result(seconds)

    def close(self):
        self._ending.set()
        self._closed.set()
        self._pool.shutdown()
        for jobs in self._jobs:
            jobs.client.http.close()

    def _work(self, number):
        jobs = self._jobs[number]
        own = jobs.all()[number::CLIENTS]
        while not self._ending.is_set():
            for job in jobs.client.chance.sample(own, len(own)):
                if not self._ending.is_set():
                    job()
                    self._ending.wait(self._pause * jobs.client.chance.uniform(0, 2))
        for job in own:
            if not self._closed.is_set():
                job()


class Jobs:
    def __init__(self, client, crew, budgets):
        self.client, self.crew, self.budgets, self.ada, self.milo = client, crew, budgets, crew.ada, crew.milo

    def all(self):
        return [
            *(self.discuss, self.assign, self.chat),
            *(self.cancel, self.deliver, self.ring),
            *(self.team, self.pay, self.spend),
            *(self.crowd, self.ask_without_access, self.work_slowly),
        ]

    def open(self, person, assignee=""):
        tag, to = new_tag(), self.crew.team if assignee == "Leader" else self.crew.agents.get(assignee)
        kind, body = "assignment" if assignee else "issue", {"title": tag, "assignee": to}
        return self.client.write(kind, person, "/v1/issues", body, tag=tag, wakes=assignee)

    def say(self, person, issue, to=""):
        if issue is None:
            return None
        tag, path = new_tag(), f"/v1/issues/{issue['key']}/comments"
        kind, body = ("mention", f"@{to.lower()} {tag}") if to else ("comment", tag)
        return self.client.write(kind, person, path, {"body": body}, tag=tag, wakes=to)

    def discuss(self):
        """Mentions that come during a run, and join its follow-up."""
        issue = self.open(self.milo)
        self.say(self.ada, issue)
        for person in (self.milo, self.milo, self.milo):
            self.say(person, issue, "Worker")

    def assign(self):
        for agent in ("Worker", "Talker", "Talker"):
            self.open(self.milo, agent)

    def crowd(self):
        for _ in range(3):
            self.open(self.ada, "Single")

    def work_slowly(self):
        self.open(self.ada, "Slow")

    def chat(self):
        for agent in ("Talker", "Worker"):
            chat = self.client.write("chat", self.ada, "/v1/chats", {"agent": self.crew.agents[agent]}, tag=new_tag())
            for tag in (new_tag(), new_tag()) if chat else ():
                path = f"/v1/chats/{chat['id']}/messages"
                self.client.write("message", self.ada, path, {"body": tag}, tag=tag, wakes=agent)

    def cancel(self):
        for agent in ("Slow", "Talker"):
            said = self.say(self.ada, self.open(self.ada), agent)
            self.client.closed.wait(self.client.chance.uniform(0, 0.5))
            for run in said["runs"] if said else ():
                self.client.write("cancel", self.ada, f"/v1/runs/{run}/cancel", {}, tag=run)

    def deliver(self):
        """Failures in a row pause an automation, so Ada first resumes them."""
        hook, tag = self.crew.hook, new_tag()
        for automation in (hook, self.crew.clock):
            self.client.write("resume", self.ada, f"/v1/automations/{automation['id']}/resume", {}, tag=new_tag())

        def signed():
            now, body = datetime.now(UTC), json.dumps({"alert": tag})
            headers = {"webhook-id": tag, "webhook-timestamp": str(int(now.timestamp()))}
            signature = Webhook(hook["secret"]).sign(tag, now, body)
            return {"content": body, "headers": headers | {"webhook-signature": signature}}

        self.client.send(
            Told("webhook", tag, self.ada.id, "Hooked"), "POST", urlsplit(hook["webhook_url"]).path, signed
        )

    def ring(self):
        self.say(self.milo, self.open(self.milo), "Ping")

    def team(self):
        self.open(self.ada, "Leader")

    def pay(self):
        for _ in range(2):
            self.say(self.ada, self.open(self.ada), "Payer")

    def spend(self):
        """Three runs, and room for one more."""
        for _ in range(3):
            self.open(self.ada, "Spender")
        self.budgets.append(budget := round(self.budgets[-1] + CALL_USD, 4))
        path, body = f"/v1/agents/{self.crew.agents['Spender']}", {"monthly_budget_eur": budget}
        self.client.write("budget", self.ada, path, body, tag=new_tag(), method="PATCH")

    def ask_without_access(self):
        """By himself, and by way of an agent that he may run. Ada may do both."""
        issue = self.open(self.milo)
        self.say(self.milo, issue, "Private")
        self.say(self.milo, issue, "Relay")
        self.open(self.milo, "Private")
        self.say(self.ada, self.open(self.ada), "Private")
