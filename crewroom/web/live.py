"""The browser's socket. It carries only the names of topics that changed, and only those that the reader may know of.

To the browser: {"topics": ["issue:<id>", …]}, with an empty list as the answer to any message that it sends.
"""

import json
import time
from importlib import import_module
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest

from agents.models import Agent, Team
from crewroom.actions.events import workspace_group
from crewroom.sockets import Socket, header, in_thread, is_addressed_to_us
from workspace.models import Member
from workspace.principal import Principal

NO_LONGER_ALLOWED = 4403
RECHECK_SECONDS = 60  # in case a push about rights was lost


class LiveSocket(Socket):
    audiences: frozenset[str] = frozenset()
    checked_at = 0.0

    async def connect(self) -> None:
        if not (header(self.scope, "origin") and is_addressed_to_us(self.scope)):
            await self.close()
            return
        allowed = await self._check_rights()
        await self.accept()  # even to refuse: a browser can read a close code, but not a failed handshake
        if not allowed:
            await self.close(NO_LONGER_ALLOWED)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if time.monotonic() - self.checked_at > RECHECK_SECONDS:
            await self.rights_changed({})
        await self._tell([])

    async def topics_changed(self, event: dict[str, Any]) -> None:
        if topics := [topic for topic, to in event["topics"].items() if not self.audiences.isdisjoint(to.split(" "))]:
            await self._tell(topics)

    async def rights_changed(self, event: dict[str, Any]) -> None:
        before = self.audiences
        if not await self._check_rights():
            await self.close(NO_LONGER_ALLOWED)
        elif self.audiences != before:
            await self._tell(["rights", "agents"])

    async def _check_rights(self) -> bool:
        workspace_id, self.audiences = await in_thread(self._look_up)()
        self.checked_at = time.monotonic()
        if workspace_id:
            await self.join(workspace_group(workspace_id))
        return workspace_id is not None

    def _look_up(self) -> tuple[UUID | None, frozenset[str]]:
        request = HttpRequest()
        sessions = import_module(settings.SESSION_ENGINE)
        request.session = sessions.SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        slug = self.scope["url_route"]["kwargs"]["slug"]
        member = Member.objects.current().filter(user=get_user(request).pk or 0, workspace__slug=slug).first()
        if member is None:
            return None, frozenset()
        agents = Agent.objects.watched_by(Principal.of(member)).values_list("pk", flat=True)
        teams = Team.objects.visible_to(Principal.of(member)).values_list("pk", flat=True)
        return member.workspace_id, frozenset(["", str(member.pk), *map(str, [*agents, *teams])])

    async def _tell(self, topics: list[str]) -> None:
        if self.audiences:
            await self.send(json.dumps({"topics": topics}))
