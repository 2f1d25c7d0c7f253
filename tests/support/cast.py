"""Short ways to do, through the real actions, what most tests need done."""

from collections import Counter
from uuid import uuid4

from agents.config import NewAgent
from crewroom import protocol
from crewroom.actions.agents import create_agent
from crewroom.actions.comments import post_comment
from crewroom.actions.connections import connect_daemon, take_claim
from crewroom.actions.reports import record_report
from crewroom.actions.runtimes import pair_daemon
from crewroom.actions.workspaces import add_person
from runs.models import Run
from workspace.forms import NewComment, Person
from workspace.principal import Principal


def add(name, role, workspace="acme"):
    person = Person(name=name, email=f"{name.split()[0].lower()}@example.com")
    return Principal.of(add_person(slug=workspace, person=person, role=role), signed_in=True)


def make_agent(by, name, **settings):
    return create_agent(by=by, new=NewAgent(name=name, **settings))


def say(by, issue, body, **fields):
    return post_comment(by=by, issue=issue, new=NewComment(body=body, **fields))


class Computer:
    """The server's side of a connected daemon, driven by hand."""

    def __init__(self, owner, name="laptop", max_runs=20, tool=None):
        self.tool = tool or protocol.Tool(name="shell", label="Shell", kind="command")
        self.name, self.max_runs, self.sent = name, max_runs, Counter()
        self.token = pair_daemon(by=owner, request=protocol.PairRequest(machine_key=uuid4().hex, name=name)).token
        self.connect()
        self.runtime = self.daemon.runtimes.get()

    def connect(self, *leases):
        hello = protocol.Hello(name=self.name, max_runs=self.max_runs, tools=[self.tool], leases=list(leases))
        self.daemon, replies = connect_daemon(self.token, hello)
        return replies

    def claim(self):
        """The next assignment, or None."""
        replies = take_claim(self.daemon, protocol.Claim(free_slots=1))
        return next((work for reply in replies if reply.type == "assign" for work in reply.assignments), None)

    def start(self):
        work = self.claim()
        self.report(work, protocol.Started())
        return work

    def report(self, work, *events, first_seq=None):
        report = protocol.Report(lease=work.lease, first_seq=first_seq or self.sent[work.lease] + 1, events=events)
        if first_seq is None:
            self.sent[work.lease] += len(events)
        own = Run.objects.filter(runtime__daemon=self.daemon)
        return record_report(report, workspace_id=self.daemon.workspace_id, runs=own)

    def finish(self, work, answer="Done.", outcome="succeeded", reason=""):
        self.report(work, protocol.Finished(outcome=outcome, answer=answer, reason=reason))
        return Run.objects.get(pk=work.lease.run)
