"""Tools that concern the caller's own run, so only a run's token has them."""

from typing import Any

from pydantic import JsonValue

from crewroom.actions.pull_requests import ask_to_open
from crewroom.actions.pushes import ask_to_push
from crewroom.actions.questions import ask_question
from crewroom.tools.tool import Nothing, Tool
from runs.principal import RunPrincipal
from runs.pull_requests import NewPullRequest
from workspace.forms import NewQuestion
from workspace.principal import Principal


def ask_person(by: Principal, new: NewQuestion) -> JsonValue:
    """Asks the person you work for, in Markdown, when you can't go on without their decision. Offer the options you
    see. Then end your turn: the run waits, and you will be given their answer."""
    ask_question(by=RunPrincipal.required(by), new=new)
    return "The question is posted. End your turn now. You will be given the answer when it comes."


def push_branch(by: Principal, _: Nothing) -> JsonValue:
    """Asks that this issue's branch be pushed when you have finished. Use it only if you were told to push."""
    return ask_to_push(RunPrincipal.required(by))


def open_pull_request(by: Principal, new: NewPullRequest) -> JsonValue:
    """Asks that this issue's branch be pushed, and a pull request opened on GitHub, when you have finished. Use it
    only if you were told to. In the body, tell a reviewer what changed, why, and how you tested it."""
    return ask_to_open(RunPrincipal.required(by), new)


RUN_TOOLS: list[Tool[Any]] = [
    Tool(ask_person, NewQuestion),
    Tool(push_branch, Nothing),
    Tool(open_pull_request, NewPullRequest),
]
