"""The browser's socket. It carries only the names of topics that changed, and only those that the reader may know of.

To the browser: {"topics": ["issue:<id>", …]}, with an empty list as the answer to "ping".
From it: {"watch": ["issue:<id>", …]}, answered with those that it wasn't watching. Until then it hears all.
"""

import asyncio
import json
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
from pydantic import BaseModel, Field, ValidationError

from agents.models import Agent, Team
from agents.models.agents import agent_type
from crewroom.actions.events import workspace_group
from crewroom.sockets import Socket, header, in_thread, is_addressed_to_us
from crewroom.web.pages import membership
from crewroom.web.rooms import Room
from workspace.precompiled import prepared
from workspace.principal import Principal

NO_LONGER_ALLOWED = 4403
RECHECK_SECONDS = 60  # in case a push about rights was lost
MOST_WATCHED = 1000


class Watching(BaseModel):
    watch: Annotated[frozenset[Annotated[str, Field(max_length=100)]], Field(max_length=MOST_WATCHED)] | None


class LiveSocket(Socket):
    audiences: frozenset[str] = frozenset()
    checked_at = 0.0
    is_stale = False
    room: Room | None = None

    async def __call__(self, *asgi: Any) -> None:
        self._checking = asyncio.Lock()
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
        self.is_stale |= time.monotonic() - self.checked_at > RECHECK_SECONDS
        await self.check_if_stale()
        missed: frozenset[str] = frozenset()
        if self.room and text_data != "ping":
            with suppress(ValidationError):
                missed = self.room.watch(self, Watching.model_validate_json(text_data or "").watch)
        await self._tell(sorted(missed))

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
            person, shape = Principal.of(member), agent_type()
            seen = [*_agents(person, content_type=shape), *_teams(person, content_type=shape)]
            # A thousand sockets hold much the same names.
            return member.workspace_id, frozenset(sys.intern(str(pk)) for pk in ("", member.pk, *seen))
        return None, frozenset()

    async def _tell(self, topics: list[str]) -> None:
        if self.room:
            await self.send(json.dumps({"topics": topics}))


@prepared
def _agents(person: Principal, *, content_type: int) -> QuerySet[Agent, UUID]:
    return Agent.objects.watched_by(person).values_list("pk", flat=True)


@prepared
def _teams(person: Principal, *, content_type: int) -> QuerySet[Team, UUID]:
    return Team.objects.visible_to(person).values_list("pk", flat=True)
