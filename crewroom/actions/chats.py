from dataclasses import dataclass

from agents.models import Agent
from crewroom.actions import events, slack_news
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.start import raise_if_refused, request_runs
from crewroom.actions.writing import acting, require_person
from runs.states import TriggerKind
from runs.triggers import Outcome, Trigger
from workspace.errors import Conflict, NotFound
from workspace.forms import NewChat, NewChatMessage
from workspace.models import Actor, Chat, ChatMessage
from workspace.principal import Principal
from workspace.text import shorten

HELD_IN_SLACK = "This chat is in Slack, where its answers go. Go on there, or start a new chat here."


@dataclass(frozen=True)
class SentMessage:
    message: ChatMessage
    outcomes: list[Outcome]


def start_chat(*, by: Principal, new: NewChat) -> Chat:
    require_person(by, "chat")
    with acting(by):
        agent = Agent.objects.visible_to(by).filter(pk=new.agent).first()
        if agent is None:
            raise NotFound("There is no agent with this id.")
        raise_if_refused(refusal_to_run(agent, by.member))
        chat = Chat.objects.create(person=by.member, agent=agent.actor)
        events.chat_changed(chat)
        return chat


def send_message(*, by: Principal, chat: Chat, new: NewChatMessage, from_slack: bool = False) -> SentMessage:
    """A message that the agent can't take is refused whole, since no one else would ever read it."""
    require_person(by, "chat")
    with acting(by):
        if not from_slack and slack_news.place_of(chat.pk):  # or what is typed in private could reach a channel
            raise Conflict(HELD_IN_SLACK)
        message = add_message(chat, by.actor, new.body)
        agent = Agent.objects.select_related("actor", "runtime").get(pk=chat.agent_id)
        outcomes = request_runs(by, [Trigger(TriggerKind.CHAT, agent, by.actor, chat=chat, message=message)])
        raise_if_refused(outcomes[0])
        return SentMessage(message, outcomes)


def add_message(chat: Chat, author: Actor, body: str, *, untrusted: bool = False) -> ChatMessage:
    message = ChatMessage.objects.create(chat=chat, author=author, body=body, untrusted=untrusted)
    chat.title, chat.updated_at = chat.title or shorten(body, 80), message.created_at
    chat.save(update_fields=["title", "updated_at"])
    events.chat_changed(chat)
    return message
