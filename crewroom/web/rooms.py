"""A workspace's browser sockets in this process. Each push is read once, and passed only to those who watch it.

A browser fetches whatever it is told of. A topic that names one thing has few watchers, who are told at once. One that
names a kind ("issues") may have hundreds, so they are told in turn, at a pace that leaves room for other requests.
"""

import asyncio
import logging
from collections import defaultdict
from typing import Protocol

from crewroom.channel_layer import MISSED, Message, channel_layer
from crewroom.web.pace import Pace

log = logging.getLogger(__name__)

EVERYTHING = {"rights": ""}

type Topics = dict[str, str]  # with their audiences


class Watcher(Protocol):
    channel_name: str
    is_stale: bool  # its rights may have changed

    def may_know(self, audience: str) -> bool: ...
    async def check_if_stale(self) -> None: ...


class Room:
    def __init__(self, group: str) -> None:
        self._group = group
        self._watching: dict[Watcher, frozenset[str] | None] = {}
        self._watchers: dict[str | None, set[Watcher]] = defaultdict(set)  # None is for those who hear all
        self._in_line: dict[Watcher, Topics] = {}
        self._pace = Pace()
        self._pacing: asyncio.Task[None] | None = None
        self._checking: asyncio.Task[None] | None = None

    @classmethod
    def enter(cls, group: str, watcher: Watcher) -> "Room":
        room = _rooms.setdefault(group, cls(group))
        channel_layer().listen(group, room._take)
        room.watch(watcher, None)
        return room

    def leave(self, watcher: Watcher) -> None:
        self._forget(watcher)
        self._in_line.pop(watcher, None)
        if not self._watching and _rooms.get(self._group) is self:
            del _rooms[self._group]
            channel_layer().stop_listening(self._group)

    def watch(self, watcher: Watcher, topics: frozenset[str] | None) -> frozenset[str]:
        """Returns those that it may have missed, since it wasn't watching them."""
        before = self._watching.get(watcher)
        self._forget(watcher)
        self._watching[watcher] = topics
        for topic in [None] if topics is None else topics:
            self._watchers[topic].add(watcher)
        if before is None:
            return frozenset()
        return frozenset(EVERYTHING) if topics is None else topics - before

    def _forget(self, watcher: Watcher) -> None:
        topics = self._watching.pop(watcher, frozenset())
        for topic in [None] if topics is None else topics:
            self._watchers[topic].discard(watcher)
            if not self._watchers[topic]:
                del self._watchers[topic]

    def _take(self, message: Message) -> None:
        if message["type"] == "topics.changed":
            self._spread(message["topics"])
            return
        for watcher in self._watching:
            watcher.is_stale = True
            if message["type"] == MISSED:
                self._line_up(watcher, EVERYTHING)
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check_rights())

    def _spread(self, topics: Topics) -> None:
        due: dict[Watcher, Topics] = defaultdict(dict, dict.fromkeys(self._watchers.get(None, ()), topics))
        for topic, audience in topics.items():
            for watcher in self._watchers.get(topic, ()):
                if ":" in topic:
                    due[watcher][topic] = audience
                elif watcher.may_know(audience):
                    self._line_up(watcher, {topic: audience})
        for watcher, its_own in due.items():
            self._tell(watcher, its_own)

    def _tell(self, watcher: Watcher, topics: Topics) -> None:
        if not channel_layer().put(watcher.channel_name, {"type": "topics.changed", "topics": topics}):
            self._line_up(watcher, EVERYTHING)

    def _line_up(self, watcher: Watcher, topics: Topics) -> None:
        self._in_line.setdefault(watcher, {}).update(topics)
        if self._pacing is None or self._pacing.done():
            self._pacing = asyncio.create_task(self._tell_in_turn())

    async def _tell_in_turn(self) -> None:
        while self._in_line:
            await self._pace.next_turn()
            if watcher := next(iter(self._in_line), None):
                self._tell(watcher, self._in_line.pop(watcher))

    async def _check_rights(self) -> None:
        """One at a time. A socket that has something to say meanwhile checks for itself first."""
        while stale := [watcher for watcher in self._watching if watcher.is_stale]:
            for watcher in stale:
                try:
                    if watcher in self._watching:
                        await watcher.check_if_stale()
                except Exception as error:
                    log.warning("Can't check a browser's rights, and will try again: %s", error)
                    await asyncio.sleep(1)


_rooms: dict[str, Room] = {}
