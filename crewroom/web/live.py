"""The browser's socket. It carries the names of topics that changed, and only those that the reader may know of.

To the browser: {"topics": ["issue:<id>", …]}, with an empty list as the answer to "ping".
From it: {"watch": ["issue:<id>", …]}, answered with those that it wasn't watching. Until then it hears all.
Also {"steps": "<run's id>", "first": 12}, since a request for each event of a run would cost several times as much.
That is answered with {"steps": "<run's id>", "page": {…}}, where a null page means to ask over HTTP.
"""

import asyncio
import json
import random
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user
from django.db.models import QuerySet
from django.http import HttpRequest
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from agents.models import Agent, Team
from crewroom.actions.events import workspace_group
from crewroom.actions.two_factor import is_shut_out
from crewroom.outage import OUTAGE
from crewroom.sockets import Socket, header, in_thread, is_addressed_to_us
from crewroom.web.pages import membership
from crewroom.web.rooms import Room
from crewroom.web.transcripts import page_of_steps
from workspace.precompiled import prepared
from workspace.principal import Principal

NO_LONGER_ALLOWED = 4403
# In case a push about rights was lost with the process that had it. Until then, only topics' names could be heard.
RECHECK_SECONDS, RECHECK_FOR_STEPS_SECONDS = 300, 60
MOST_WATCHED = 1000
MOST_HTML = 100_000  # characters; more is worth compressing


class Watching(BaseModel):
    watch: Annotated[frozenset[Annotated[str, Field(max_length=100)]], Field(max_length=MOST_WATCHED)] | None


class NextSteps(BaseModel):
    steps: UUID
    first: Annotated[int, Field(gt=0, lt=10**9)]


_messages = TypeAdapter[Watching | NextSteps](Watching | NextSteps)


class LiveSocket(Socket):
    reader: Principal | None = None
    audiences: frozenset[str] = frozenset()
    checked_at = 0.0
    is_stale = False
    room: Room | None = None

    async def __call__(self, *asgi: Any) -> None:
        self._checking = asyncio.Lock()
        self._haste = random.uniform(0.3, 1)  # or those that opened together would be checked together
        try:
            await super().__call__(*asgi)
        finally:
            self._leave()

    async def connect(self) -> None:
        if not (header(self.scope, "origin") and is_addressed_to_us(self.scope)):
            await self.close()
            return
        workspace_id = await self._check_rights()
        await self.accept()  # even to refuse: a browser can read a close code, but not a failed handshake
        if workspace_id:
            self.room = Room.enter(workspace_group(workspace_id), self)
        else:
            await self.close(NO_LONGER_ALLOWED)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        message = _read(text_data or "")
        longest = RECHECK_FOR_STEPS_SECONDS if isinstance(message, NextSteps) else RECHECK_SECONDS
        self.is_stale |= time.monotonic() - self.checked_at > longest * self._haste
        await self.check_if_stale()
        match message:
            case Watching(watch=topics) if self.room:
                await self._tell(sorted(self.room.watch(self, topics)))
            case NextSteps() as asked if self.room:
                await self.send(json.dumps({"steps": str(asked.steps), "page": await self._steps(asked)}))
            case _:
                await self._tell([])

    async def _steps(self, asked: NextSteps) -> dict[str, Any] | None:
        with suppress(*OUTAGE):
            page = self.reader and await in_thread(page_of_steps)(self.reader, asked.steps, first=asked.first)
            if page and len(page.html) <= MOST_HTML:
                return vars(page)
        return None

    async def topics_changed(self, event: dict[str, Any]) -> None:
        await self.check_if_stale()
        if topics := [topic for topic, audience in event["topics"].items() if self.may_know(audience)]:
            await self._tell(topics)

    def may_know(self, audience: str) -> bool:
        return not self.audiences.isdisjoint(audience.split(" "))

    async def check_if_stale(self) -> None:
        async with self._checking:
            if not (self.is_stale and self.room):
                return
            before, self.is_stale = self.audiences, False  # first: they may change again meanwhile
            try:
                is_allowed = await self._check_rights()
            except BaseException:
                self.is_stale = True
                raise
            if not is_allowed:
                self._leave()
                await self.close(NO_LONGER_ALLOWED)
            elif self.audiences != before:
                await self._tell(["rights", "agents"])

    async def _check_rights(self) -> UUID | None:
        workspace_id, self.audiences = await in_thread(self._look_up)()
        self.checked_at = time.monotonic()
        return workspace_id

    def _leave(self) -> None:
        if self.room:
            self.room.leave(self)
        self.room = None

    def _look_up(self) -> tuple[UUID | None, frozenset[str]]:
        request = HttpRequest()
        sessions = import_module(settings.SESSION_ENGINE)
        request.session = sessions.SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        slug = self.scope["url_route"]["kwargs"]["slug"]
        for member in membership(get_user(request).pk or 0, slug):
            if is_shut_out(member):
                break
            self.reader = Principal.of(member)
            seen = [*_agents(self.reader), *_teams(self.reader)]
            # A thousand sockets hold much the same names.
            return member.workspace_id, frozenset(sys.intern(str(pk)) for pk in ("", member.pk, *seen))
        return None, frozenset()

    async def _tell(self, topics: list[str]) -> None:
        if self.room:
            await self.send(json.dumps({"topics": topics}))


def _read(text: str) -> Watching | NextSteps | None:
    with suppress(ValidationError):
        return None if text == "ping" else _messages.validate_json(text)
    return None


@prepared
def _agents(person: Principal) -> QuerySet[Agent, UUID]:
    return Agent.objects.watched_by(person).values_list("pk", flat=True)


@prepared
def _teams(person: Principal) -> QuerySet[Team, UUID]:
    return Team.objects.visible_to(person).values_list("pk", flat=True)
