"""A run as an assistant reads it. Of one whose agent is hidden, that is only its name, state and answer."""

from django.conf import settings
from django.db.models import Q
from pydantic import JsonValue

from runs.models import Approval, Question, Run, TeamRun
from runs.reasons import reason_of
from runs.states import UNFINISHED, RunStatus
from runs.teams.record import TeamRecord
from workspace.principal import Principal

type Report = dict[str, JsonValue]

_TO_DECIDE = "It waits for a person to decide in Crewroom, at its url. No assistant can do that for them."
_TO_ANSWER = "Ask your person. Pass their answer on with answer_run; or, on an issue, with post_comment and `reply_to`."


def brief_on(run: Run) -> Report:
    return {
        "run": str(run.pk),
        "agent": run.agent.name,
        "issue": run.issue.key if run.issue else None,
        "status": run.status,
        "reason": reason_of(run) if run.readable else "",
        "created_at": run.created_at.isoformat(timespec="seconds"),
    }


def report_on(by: Principal, found: Run | TeamRun) -> Report:
    if isinstance(found, TeamRun):
        report, page, its = _on_team(by, found), "team-runs", Q(team_run=found)
    else:
        report, page, its = _on_run(found), "runs", Q(pk=found.pk)
    runs = Run.objects.readable_by(by).filter(its)
    asked = Question.objects.unanswered().filter(run__in=runs).order_by("created_at")
    questions: list[JsonValue] = [
        {"run": str(one.run_id), "text": one.text, "reply_to": str(one.comment_id) if one.comment_id else None}
        for one in asked
    ]
    is_open = report["status"] in UNFINISHED
    awaits_decision = is_open and (
        report["status"] == RunStatus.IN_REVIEW
        or runs.filter(status=RunStatus.IN_REVIEW).exists()
        or Approval.objects.undecided().filter(run__in=runs).exists()
    )
    needs = _TO_ANSWER if questions else _TO_DECIDE if awaits_decision else None
    url = f"{settings.BASE_URL}/w/{by.member.workspace.slug}/{page}/{found.pk}"
    return report | {"in_progress": is_open and not needs, "needs": needs, "questions": questions, "url": url}


def _on_run(run: Run) -> Report:
    own: Report = {"step": run.step, "cost_eur": run.cost_eur} if run.readable else {}
    return brief_on(run) | own | {"output": _output(run)}


def _on_team(by: Principal, team_run: TeamRun) -> Report:
    record = TeamRecord(by, team_run)
    return {
        "run": str(team_run.pk),
        "team": team_run.team.name,
        "issue": team_run.issue.key if team_run.issue else None,
        "status": team_run.status,
        "outcome": team_run.outcome or None,
        "reason": record.sight.reason,
        "round": team_run.round,
        "cost_eur": record.sight.cost.eur,
        "output": _output(record.summary) if record.summary else None,
    }


def _output(run: Run) -> JsonValue:
    return run.output_value if run.output else None
