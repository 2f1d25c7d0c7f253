"""A run's end: its result, the agent's answer, and the runs that the answer starts, in one transaction."""

from crewroom import protocol
from crewroom.actions.cancel import end_run
from crewroom.actions.chats import add_message
from crewroom.actions.comments import post_comment
from crewroom.actions.pushes import push_as_asked
from crewroom.actions.spending import reason_for_limit
from crewroom.actions.waits import has_asked, park, wait_for_quota
from runs.models import Run
from runs.principal import RunPrincipal
from runs.states import RunStatus
from workspace.forms import NewComment

_UNEXPLAINED = {
    "failed": "The tool failed without saying why. Look at the transcript, then retry.",
    "cancelled": "The tool ended its turn early. Retry to start it again.",
    "interrupted": "It was cut off, so it may have done part of the work. Check, then retry.",
}
_SILENT = "The tool ended without saying or doing anything. Check that it works and is signed in, then retry."


def finish_run(run: Run, finished: protocol.Finished) -> None:
    answer = finished.answer.strip()
    if finished.limit:
        end_run(run, RunStatus.FAILED, reason_for_limit(run, finished), limit=finished.limit)
    elif finished.over_quota:
        if not wait_for_quota(run, finished):
            end_run(
                run, RunStatus.FAILED, f"{finished.reason} It has waited {run.quota_waits} times. Check the account."
            )
    elif finished.outcome != "succeeded":
        end_run(run, RunStatus(finished.outcome), finished.reason or _UNEXPLAINED[finished.outcome])
    elif has_asked(run):
        park(run, finished)
    elif not answer and not _did_anything(run):
        end_run(run, RunStatus.FAILED, _SILENT)
    else:
        if answer:
            _deliver(run, answer)
        end_run(run, RunStatus.SUCCEEDED, "", output=answer)
        if run.wants_push:
            push_as_asked(run)


def _did_anything(run: Run) -> bool:
    return (
        run.used_token
        or run.revisions.exists()
        or run.events.filter(kind="tool_call", data__status="completed").exists()
    )


def _deliver(run: Run, answer: str) -> None:
    if run.chat:
        add_message(run.chat, run.agent.actor, answer)
        return
    assert run.issue is not None
    new = NewComment(body=answer, parent=run.asked_in_comment())
    # Models often post their answer with the comment tool and then repeat it as their last message.
    posted = run.issue.comments.standing().filter(author=run.agent_id, created_at__gte=run.claimed_at, run=None)
    same = next((comment for comment in posted if comment.body.strip() == new.body), None)
    run.update(answer=same or post_comment(by=RunPrincipal.at_work(run), issue=run.issue, new=new).comment)
