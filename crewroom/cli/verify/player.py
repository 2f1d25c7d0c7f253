"""A scripted model. It claims runs, calls tools and reports as a daemon does, and the engine decides all the rest."""

import json
from collections import deque
from datetime import timedelta
from uuid import UUID

from django.utils import timezone
from pydantic import JsonValue

from agents.teams.scenarios import Scenario, Step
from crewroom import protocol
from crewroom.actions.approvals import decide_approval
from crewroom.actions.bearers import authenticate
from crewroom.actions.claim import claim_for_daemon
from crewroom.actions.reports import record_report
from crewroom.actions.teams.clock import sweep_teams
from crewroom.actions.teams.rounds import advance
from crewroom.cli.verify.calls import make_call
from crewroom.cli.verify.results import Played
from crewroom.cli.verify.stage import Stage
from runs.models import Approval, Run, TeamRun, Turn
from runs.principal import RunPrincipal
from runs.teams.delegations import has_delegated

_PLAIN_ANSWER = "Done."


class Player:
    def __init__(self, stage: Stage, scenario: Scenario, played: Played) -> None:
        self._stage, self._scenario, self._played = stage, scenario, played
        self.steps_left = {slug: deque(steps) for slug, steps in scenario.model.items()}
        self._to_repeat: dict[UUID, Step] = {}  # by run: the held call on which a person has decided

    def play(self, team_run: TeamRun) -> None:
        """Until the team has ended, or only a person could move it on."""
        while work := claim_for_daemon(self._stage.daemon):
            self._take_turn(work)
            advance(team_run.pk)

    def _take_turn(self, work: protocol.Assignment) -> None:
        run = Run.objects.select_related("agent__actor", "turn").get(pk=work.lease.run)
        steps = self.steps_left.get(run.agent.slug, deque())
        if steps and steps[0].absent and not run.started_at:
            steps.popleft()
            self._let_time_run_out(run)
            return
        self._report(work, 1, protocol.Started())
        if repeated := self._to_repeat.pop(run.pk, None):
            steps.appendleft(repeated.model_copy(update={"approved": None}))
        while steps and (step := steps[0]).call:
            steps.popleft()
            called = make_call(RunPrincipal.required(authenticate(work.token)), step, self._scenario, self._played)
            if called.fate == "held" and step.approved is not None:
                self._finish(work, _PLAIN_ANSWER)
                self._decide(run, step)
                return
            run.refresh_from_db(fields=["used_token"])
            if has_delegated(run):
                self._finish(work, _PLAIN_ANSWER)
                return
        # An `absent` here is for its next turn.
        last = steps.popleft() if steps and not steps[0].absent else Step(end_turn=True)
        if last.late:
            self._let_time_run_out(run)
        elif last.fail:
            self._report(work, 2, protocol.Finished(outcome="failed", reason=last.fail))
        elif last.end_turn:
            self._finish(work, self._scenario.tools.get(run.turn.delegation, _PLAIN_ANSWER))
        else:
            self._finish(work, last.answer)

    def _finish(self, work: protocol.Assignment, answer: JsonValue) -> None:
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        self._report(work, 2, protocol.Finished(outcome="succeeded", answer=text))

    def _report(self, work: protocol.Assignment, seq: int, event: protocol.Event) -> None:
        report = protocol.Report(lease=work.lease, first_seq=seq, events=[event])
        record_report(report, workspace_id=self._stage.by.workspace_id, daemon_id=None)

    def _decide(self, run: Run, step: Step) -> None:
        for approval in Approval.objects.undecided().filter(run=run).order_by("-created_at")[:1]:
            decide_approval(by=self._stage.by, approval=approval, allowed=bool(step.approved))
            self._to_repeat[run.pk] = step

    def _let_time_run_out(self, run: Run) -> None:
        """The leader's first turn has no limit, so then the team waits."""
        Turn.objects.filter(run=run).exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))
        sweep_teams()
