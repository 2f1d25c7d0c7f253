"""What people and agents may write to the tracker."""

from typing import Annotated
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import AfterValidator, Field

from workspace.inputs import MAX_NAME, AnySpelling, BlankIsNone, Body, Input, Markdown, Name, OneLine, Storable, Title
from workspace.models import Priority, Role, Status

OptionalId = Annotated[UUID | None, BlankIsNone]
AnyStatus = Annotated[Status, AnySpelling]
AnyPriority = Annotated[Priority, AnySpelling]
AnyRole = Annotated[Role, AnySpelling]
AgentIds = Annotated[list[UUID], Field(max_length=200)]


def _email(text: str) -> str:
    address = text.strip().lower()
    try:
        validate_email(address)
    except ValidationError:
        raise ValueError("This is not an e-mail address.") from None
    return address


def _issue_prefix(text: str) -> str:
    if text and not (text.isascii() and text.isalnum() and text[0].isalpha()):
        raise ValueError("Use Latin letters and digits, starting with a letter, such as ENG.")
    return text.upper()


Email = Annotated[str, Field(max_length=254), AfterValidator(_email)]
Password = Annotated[str, Field(max_length=1000)]


class IssueFields(Input):
    description: Markdown = ""
    status: AnyStatus = Status.TODO
    priority: AnyPriority = Priority.NONE
    assignee: OptionalId = None
    handoff_note: Markdown = Field("", description="Given to the agent that is being assigned.")
    start: bool = Field(True, description="False assigns an agent without starting it.")
    skip_agents: AgentIds = Field([], description="Agents not to run, though they are mentioned or assigned.")


class NewIssue(IssueFields):
    title: Title


class IssueChanges(IssueFields):
    """Only the fields that are given change."""

    title: Title = ""
    revision: int | None = Field(None, description="The revision that a new description is based on.")


class NewComment(Input):
    body: Body
    parent: OptionalId = None
    skip_agents: AgentIds = Field([], description="Agents not to run, though the comment would start them.")


class NewChat(Input):
    agent: UUID


class NewChatMessage(Input):
    body: Body


class Person(Input):
    name: Name
    email: Email


class NewAccount(Person):
    password: Password


class NewWorkspace(Input):
    workspace_name: Name
    issue_prefix: Annotated[str, Field(max_length=8), OneLine, AfterValidator(_issue_prefix)] = ""


class FirstRun(NewAccount, NewWorkspace):
    pass


class NewInvitation(Input):
    role: AnyRole = Role.MEMBER
    label: Annotated[str, Field(max_length=MAX_NAME), OneLine, Storable] = ""


class RoleChange(Input):
    role: AnyRole


class Named(Input):
    name: Name
