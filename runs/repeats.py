"""Calls that act are not made twice: what stops a repeat, and what an agent is told of a call that it was cut from."""

from django.db.models import Q, Subquery

from runs.models import ToolUse, Turn

RULE = "It would repeat an action"
NOT_MADE = "The run was stopped before this call had a result, and it changed nothing. Make it again if you need it."
_Outcome = ToolUse.Outcome
_KNOWN: dict[str, str] = {
    _Outcome.SUCCEEDED: "It was made.",
    _Outcome.FAILED: "It failed.",
    _Outcome.REFUSED: "It was refused.",
    _Outcome.HELD: "It was not made, since a person had to allow it first.",
    _Outcome.SENT: "It had no reply, so it may have been made. Check before you act on it.",
    _Outcome.DONE: "It had no reply, and a person has checked that it was done.",
    _Outcome.NOT_DONE: "It had no reply, and a person has checked that it wasn't done. You may make it again.",
}


def what_is_known(use: ToolUse) -> str:
    return _KNOWN[use.outcome]


def reply_of(use: ToolUse) -> str:
    """A call with no reply may hold what went wrong instead."""
    return use.result if use.outcome in (_Outcome.SUCCEEDED, _Outcome.FAILED, _Outcome.REFUSED) else ""


def refusal_to_repeat(new: ToolUse) -> str:
    """An agent may mean to do a thing twice, but not one that had no reply, nor across a cut that it may not recall."""
    repeated = Q(outcome__in=(_Outcome.SENT, _Outcome.DONE))
    if new.run.team_run_id:
        went_on_at = Subquery(Turn.objects.filter(run=new.run).values("went_on_at"))
        repeated |= Q(outcome=_Outcome.SUCCEEDED, created_at__lte=went_on_at)
    for use in new.run.tool_uses.filter(repeated, tool=new.tool, acts=True).order_by("created_at"):
        if use.arguments == new.arguments:
            reply = f" Its reply: {reply_of(use)}" if reply_of(use) else ""
            return f"Refused: you sent this same call before, and it isn't made twice. {what_is_known(use)}{reply}"
    return ""
