"""One team run, played through the real actions with its events in an order of chance.

What a member does is drawn from its turn's number, and what it answers from its tools' replies.
"""

import json
import re
from dataclasses import dataclass
from functools import partial
from random import Random
from unittest.mock import patch

from django.db import transaction
from django.utils import timezone

from crewroom import protocol
from crewroom.actions import events
from crewroom.actions.leases import expire_leases
from crewroom.actions.side_effects import end_call, rule_on_call
from crewroom.actions.teams.clock import sweep_teams
from crewroom.actions.teams.rounds import advance
from crewroom.actions.teams.settling import Settlement, settle_turn
from crewroom.tools.toolbox import Toolbox
from runs.models import Run, TeamRun, ToolUse
from tests.support.cast import at_work, edit
from workspace.errors import Problem

FACT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


@dataclass(frozen=True)
class Played:
    journal: list
    prompts: dict  # by turn and attempt
    replies: dict  # of tools, likewise
    comments: list


class Shuffle:
    def __init__(self, person, computers, *, behaviour, timing):
        self._person, self._computers = person, computers
        self._behaviour, self._chance = behaviour, Random(timing)
        self._at_work, self._wake_ups = [], []
        self._prompts, self._replies = {}, {}
        self.order = []  # the turn of each thing that a member did

    def play(self, team, issue):
        """And undoes it all."""
        with transaction.atomic(), patch.object(events, "wake_team", self._wake_ups.append):
            [outcome] = edit(self._person, issue, assignee=team.pk).outcomes
            self._team_run = team_run = outcome.run.team_run
            self._idle = set()  # the computers that have found nothing to claim since something last ended
            while not TeamRun.objects.filter(pk=team_run.pk, ended_at__isnull=False).exists():
                while moves := self._moves():
                    self._chance.choice(moves)()
                sweep_teams()
                assert self._wake_ups or not TeamRun.objects.unfinished().exists(), "The team hangs."
            fields = ("number", "round", "turn__number", "kind", "agent__slug", "recipient__slug", "name")
            journal = team_run.journal.values_list(*fields, "value", "version", "outcome", "detail", "untrusted")
            played = Played(list(journal), self._prompts, self._replies, list(issue.comments.values_list("body")))
            assert not Run.objects.unfinished().exists()
            transaction.set_rollback(True)
        return played

    def _moves(self):
        return [
            *(partial(self._claim, computer) for computer in self._computers if computer not in self._idle),
            *(partial(self._work, member) for member in self._at_work),
            *([self._wake] if self._wake_ups else []),
        ]

    def _wake(self):
        """A wake-up is delivered, delivered and sent again, or lost."""
        fate = self._chance.random()
        team_run_id = self._wake_ups[-1] if fate < 0.25 else self._wake_ups.pop()
        if fate < 0.75:
            advance(team_run_id)
            self._idle.clear()

    def _claim(self, computer):
        if work := computer.claim():
            self._at_work.append(self._turn(computer, work))
        else:
            self._idle.add(computer)

    def _work(self, member):
        if (number := next(member, None)) is None:
            self._at_work.remove(member)
            self._idle.clear()
        self.order.append(number)

    def _turn(self, computer, work):
        """Yields wherever another member may come between."""
        by = at_work(work)
        number, said = by.run.turn.number, re.sub(r"Today is \S+", "", work.prompt + work.resume_prompt)
        key, mind = (number, work.lease.attempt), Random(f"{self._behaviour} {number} {work.lease.attempt}")
        self._prompts[key], replies = said, self._replies.setdefault(key, [])
        session = protocol.Session(id=f"turn-{number}", resumed=bool(work.resume_prompt))
        computer.report(work, protocol.Started(), session)
        yield number
        toolbox = Toolbox(by)
        for name, arguments in self._plans(by.run, toolbox, mind, is_first=work.lease.attempt == 1):
            try:
                replies.append(_call(by, toolbox, name, arguments))
            except Problem as problem:
                replies.append(problem.message)
            yield number
        fate, cost = mind.random(), mind.randrange(1, 4) / 4
        computer.report(work, protocol.Usage(input_tokens=1, output_tokens=1, cost_usd=cost, billed_usd=cost))
        if fate < 0.06:
            Run.objects.filter(pk=by.run.pk).update(lease_expires_at=timezone.now())
            expire_leases()
        elif fate < 0.12 and number > 1:
            computer.finish(work, outcome="failed", reason="It broke.")
        else:
            answer = {"n": Random(f"{mind.random()} {replies}").randrange(100), "extra": True}
            computer.finish(work, "No JSON." if fate < 0.2 else json.dumps(answer))
        if self._team_run.turns.unsettled().filter(number=number).exists():
            self._idle.clear()
            yield number
            self._settle(Run.objects.get(pk=by.run.pk), mind)

    def _plans(self, run, toolbox, mind, *, is_first):
        """Mostly what it is offered, and less once it is resumed or in a later round, so that it comes to an end."""
        plan, eagerness = run.team_run.plan, 0.1 if run.turn.round > 2 else 0.8 if is_first else 0.15
        offered = {tool.name for tool in toolbox.listed()}
        calls = [(name, {"n": mind.randrange(3)}) for name in (*plan.rules.messages, *plan.rules.delegations)]
        calls += [("hand_off", {"member": seat.slug, "task": "Look."}) for seat in plan.open_to_hand_offs]
        calls += [("write_shared", {"key": key, "value": mind.randrange(100)}) for key in plan.rules.shared]
        calls = [call for call in calls if mind.random() < (eagerness if call[0] in offered else 0.05)]
        calls += [(name, {"n": "no number"}) for name in plan.rules.messages if mind.random() < 0.05]
        calls += [("pay", {"n": mind.randrange(2), "replies": mind.random() < 0.6})] * (mind.random() < 0.2)
        mind.shuffle(calls)
        return calls

    def _settle(self, run, mind):
        unanswered = run.tool_uses.unanswered().order_by("created_at")
        calls = {use.pk: mind.choice(["done", "not_done"]) for use in unanswered}
        go_on = run.status != "failed" and mind.random() < 0.7
        settle_turn(by=self._person, run=run, given=Settlement(attempt=run.attempt, go_on=go_on, calls=calls))


def _call(by, toolbox, name, arguments):
    if name == "pay":  # as a daemon does for an MCP server of its own
        ruling = rule_on_call(by, server="bank", tool=name, arguments=arguments, digest=protocol.digest_of(arguments))
        if arguments["replies"] and not ruling.refusal:
            end_call(ToolUse.objects.filter(pk=ruling.use.pk), failed=False, result="Paid.")
        return ruling.refusal
    if name == "write_shared":
        held = toolbox.call_own("read_shared", {"key": arguments["key"]})
        return held, toolbox.call_own(name, arguments | {"version": held["version"]})
    return toolbox.call_own(name, arguments)
