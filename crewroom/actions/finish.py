"""A run's end: its result, the agent's answer, and the runs that the answer starts, in one transaction."""

from crewroom import protocol
from crewroom.actions.cancel import end_run
from crewroom.actions.chats import add_message
from crewroom.actions.comments import post_comment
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
    if finished.outcome != "succeeded":
        end_run(run, RunStatus(finished.outcome), finished.reason or _UNEXPLAINED[finished.outcome])
    elif not answer and not _did_anything(run):
        end_run(run, RunStatus.FAILED, _SILENT)
    else:
        if answer:
            _deliver(run, answer)
        end_run(run, RunStatus.SUCCEEDED, "", output=answer)


def _did_anything(run: Run) -> bool:
    return run.used_token or run.events.filter(kind="tool_call", data__status="completed").exists()


def _deliver(run: Run, answer: str) -> None:
    if run.chat:
        add_message(run.chat, run.agent.actor, answer)
        return
    assert run.issue is not None
    asked_in = run.requests.exclude(comment=None).order_by("created_at").values_list("comment", flat=True).last()
    new = NewComment(body=answer, parent=asked_in)
    # Models often post their answer with the comment tool and then repeat it as their last message.
    posted = run.issue.comments.standing().filter(author=run.agent_id, created_at__gte=run.claimed_at, run=None)
    same = next((comment for comment in posted if comment.body.strip() == new.body), None)
    run.update(answer=same or post_comment(by=RunPrincipal.at_work(run), issue=run.issue, new=new).comment)
