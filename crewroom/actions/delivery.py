"""A run succeeds: its answer becomes a comment or a chat message, once."""

from django.conf import settings

from agents.contract import OutputType
from crewroom.actions.cancel import end_run
from crewroom.actions.chats import add_message
from crewroom.actions.comments import post_comment
from crewroom.actions.pushes import push_as_asked
from runs.answers import as_markdown
from runs.models import Result, Run
from runs.principal import RunPrincipal
from runs.states import RunStatus
from workspace.forms import NewComment
from workspace.inputs import MAX_TEXT


def succeed(run: Run, answer: str) -> None:
    if answer and not run.is_direct:
        _post(run, answer)
    _end(run, answer)


def deliver(run: Run, result: Result) -> None:
    said = as_markdown(result.output) if result.output_json else result.text
    if result.type != OutputType.ANSWER and not run.is_direct:
        link = f"[Download the {result.noun}]({settings.BASE_URL}/w/{run.workspace.slug}/runs/{run.pk}/deliverable)"
        said = f"{said[: MAX_TEXT - len(link) - 2]}\n\n{link}".strip()
    if said and not run.is_direct:
        _post(run, said)
    _end(run, result.output_json or result.content_json or result.text, output_is_json=not result.text)


def _end(run: Run, output: str, *, output_is_json: bool = False) -> None:
    end_run(run, RunStatus.SUCCEEDED, "", output=output, output_is_json=output_is_json and bool(output))
    if run.wants_push:
        push_as_asked(run)


def _post(run: Run, answer: str) -> None:
    if run.chat:
        add_message(run.chat, run.agent.actor, answer)
        return
    assert run.issue is not None
    new = NewComment(body=answer, parent=run.asked_in_comment())
    # Models often post their answer with the comment tool and then repeat it as their last message.
    posted = run.issue.comments.standing().filter(author=run.agent_id, created_at__gte=run.claimed_at, run=None)
    same = next((comment for comment in posted if comment.body.strip() == new.body), None)
    run.update(answer=same or post_comment(by=RunPrincipal.delivering(run), issue=run.issue, new=new).comment)
