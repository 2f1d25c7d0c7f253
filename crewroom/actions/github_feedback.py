"""Sending a pull request's failed checks and review comments to the agent. Only a person does, and anyone wrote them.

The person's comment holds only Crewroom's own words. What GitHub holds goes beside it, as a request that is quoted
and in which no one is looked for, so it reaches that run alone and mentions no one.
"""

from agents.config import SideEffectPolicy
from crewroom.actions import audit
from crewroom.actions.comments import PostedComment, post_comment
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.start import raise_if_refused
from crewroom.actions.writing import acting, require_person
from runs.models import PullRequest, Request
from runs.pull_requests import WhichFeedback, as_much_as_fits, in_numbers
from runs.states import TriggerKind
from runs.trust import GITHUB
from workspace.errors import Conflict
from workspace.forms import NewComment
from workspace.models import Audited
from workspace.principal import Principal


def send_feedback(*, by: Principal, pull: PullRequest, which: WhichFeedback) -> PostedComment:
    """To the agent that last changed the branch. If that can't run, all stays on offer."""
    require_person(by, "send feedback to an agent")
    with acting(by):
        pull = PullRequest.objects.visible_to(by).get(pk=pull.pk)
        agent, ids = pull.branch.last_run.agent, set(which.ids)
        raise_if_refused(refusal_to_run(agent, by.member))
        if not (chosen := as_much_as_fits(piece for piece in pull.offered if piece.id in ids or not ids)):
            raise Conflict("There is nothing to send: it has been sent already, or is no longer on the pull request.")
        what = in_numbers(chosen)
        may_push = agent.accepted_version.config.side_effect_policy != SideEffectPolicy.DENY
        body = (
            f"@{agent.slug}, please look at {what} on [pull request #{pull.number}]({pull.url}). "
            f"Mend what needs it{', push the branch' * may_push}, and say what you left and why."
        )
        posted = post_comment(by=by, issue=pull.branch.issue, new=NewComment(body=body))
        run = next((outcome.run for outcome in posted.outcomes if outcome.run), None)
        if run is None:
            raise Conflict(" ".join(outcome.reason for outcome in posted.outcomes))
        told = {"note": "\n\n".join(piece.in_words for piece in chosen), "writers": [GITHUB]}
        Request.objects.create(run=run, kind=TriggerKind.MENTION, author=by.actor, comment=posted.comment, **told)
        pull.sent = [*pull.sent, *(piece.id for piece in chosen)]
        pull.save(update_fields=["sent"])
        audit.record(by, Audited.FEEDBACK_SENT, pull.branch.name, pull.pk, sent=what, agent=agent.name)
        return posted
