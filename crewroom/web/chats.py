from datetime import datetime
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from agents.models import Agent
from crewroom.actions.chats import HELD_IN_SLACK, send_message, start_chat
from crewroom.actions.gate import refusal_to_run
from crewroom.actions.inbox import change_inbox
from crewroom.actions.slack_news import place_of
from crewroom.actions.writing import acting
from crewroom.web.agents import visible_agent
from crewroom.web.cards import cards_for
from crewroom.web.pages import Window, done, go, in_workspace, is_being_read, lazy, posted, show
from crewroom.web.prose import Prose
from crewroom.web.roster import pickable_agents, states_of
from crewroom.web.timeline import Entry
from runs.models import Run
from workspace.forms import InboxChange, NewChat, NewChatMessage
from workspace.models import Chat, ChatMessage, Notification
from workspace.principal import Principal


@in_workspace("GET")
def chat_list(request: HttpRequest, by: Principal) -> HttpResponse:
    chats = Chat.objects.visible_to(by).select_related("agent").order_by("-updated_at")
    agents = [state for state in pickable_agents(by) if state.may_run]
    return show(request, by, "chats/list.html", window=Window(request, chats, 50), agents=agents)


@in_workspace("GET", "POST")
def new_chat(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    """A chat is made by its first message, so that looking at an agent leaves nothing behind."""
    agent = visible_agent(by, id)
    if request.method == "GET":
        context = {"actor": agent.actor, "states": states_of(by, [agent]), "refusal": refusal_to_run(agent, by.member)}
        return show(request, by, "chats/detail.html", **context)
    message = posted(request, NewChatMessage)
    with acting(by):
        chat = start_chat(by=by, new=NewChat(agent=agent.pk))
        send_message(by=by, chat=chat, new=message)
    return go(request, "chat", by.member.workspace.slug, chat.pk)


@in_workspace("GET", "POST")
def chat_page(request: HttpRequest, by: Principal, id: UUID) -> HttpResponse:
    chat = get_object_or_404(Chat.objects.visible_to(by).select_related("agent"), pk=id)
    if request.method == "POST":
        send_message(by=by, chat=chat, new=posted(request, NewChatMessage))
        return done(f"chat:{chat.pk}")
    if is_being_read(request, "messages"):
        change_inbox(by=by, entries=Notification.objects.filter(chat=chat), change=InboxChange(read=True))
    window = Window(request, chat.messages.select_related("author").order_by("-created_at"), 60)
    return show(
        request,
        by,
        "chats/detail.html",
        chat=chat,
        actor=chat.agent,
        window=window,
        held_elsewhere=lambda: place_of(chat.pk) and HELD_IN_SLACK,
        entries=lazy(lambda: _entries(by, chat, window)),
        states=lazy(lambda: states_of(by, Agent.objects.visible_to(by).with_details().filter(pk=chat.agent_id))),
        refusal=lambda: refusal_to_run(chat.agent.agent, by.member),
    )


def _entries(by: Principal, chat: Chat, window: Window[ChatMessage]) -> list[Entry]:
    runs = Run.objects.visible_to(by).for_cards().defer("output").filter(chat=chat).order_by("created_at")
    if window.more:
        runs = runs.exclude(finished_at__lt=window.rows[-1].created_at)
    answered_at = [message.created_at for message in window.rows if message.author_id == chat.agent_id]
    entries = [Entry("run", _place_of(card.run, answered_at), card) for card in cards_for(by, runs)]
    prose = Prose(by, (message.body for message in window.rows))
    entries += [Entry("message", message.created_at, (message, prose.render(message.body))) for message in window.rows]
    return sorted(entries, key=lambda entry: entry.at)


def _place_of(run: Run, answered_at: list[datetime]) -> datetime:
    """Just above its answer; without one, where it ended; and last while it hasn't."""
    if run.finished_at is None or run.claimed_at is None:
        return run.finished_at or timezone.now()
    return next((moment for moment in answered_at if run.claimed_at <= moment <= run.finished_at), run.finished_at)
