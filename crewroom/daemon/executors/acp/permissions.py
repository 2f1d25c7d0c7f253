"""Answers a tool's requests for permission: yes in a sandbox; without one, by rule or by asking a person."""

from dataclasses import replace
from typing import Any

from crewroom.daemon.calls import Call
from crewroom.daemon.executors.acp.call_log import CallLog, absorb, diffs_in
from crewroom.daemon.executors.acp.wire import PermissionRequest
from crewroom.daemon.folder_rule import PATH_KEYS, only_reads, stays_inside, values_under
from crewroom.daemon.profiles.base import Place, Profile
from crewroom.daemon.run import Run
from crewroom.protocol import Notice

INPUT_SECONDS = 5
CANCELLED = {"outcome": {"outcome": "cancelled"}}


class Permissions:
    def __init__(self, run: Run, profile: Profile, place: Place, log: CallLog) -> None:
        self.run, self.profile, self.place, self.log = run, profile, place, log
        self.approved: dict[str, Any] = {}  # a call's id → the arguments that a person saw
        self.refused: list[str] = []  # titles, since the turn began

    async def answer(self, request: PermissionRequest) -> dict[str, Any]:
        call = self.log.call_for(request.tool_call, begins=True)
        if self.profile.input_follows_request and self.place.asks:
            await self.log.wait_for_input(call, INPUT_SECONDS)
        if not call.title:
            absorb(call, request.tool_call)
        call.diffs = diffs_in(request.tool_call) or call.diffs
        self.log.show(call)
        allowed = not self.place.asks or await self.decide(call, self.as_requested(call, request), request)
        # Never an `always` option: an approval covers one call.
        wanted = "allow_once" if allowed else "reject_once"
        if option := next((option for option in request.options if option.kind == wanted), None):
            return {"outcome": {"outcome": "selected", "optionId": option.option_id}}
        if allowed:
            text = f"{self.profile.label} offered no way to allow just this one call, so it wasn't allowed."
            self.run.transcript.record(Notice(text=text))
        return CANCELLED

    def as_requested(self, call: Call, request: PermissionRequest) -> Call:
        """The call with every path that either its updates or the request name."""
        asked, update = replace(call), request.tool_call
        absorb(asked, update)
        if self.profile.input_follows_request:  # its requests describe one aspect of the call, such as a folder
            asked.kind, asked.input = call.kind, call.input or asked.input
            asked.title = call.title if call.title != call.first_title else asked.title
        named = [*call.locations, *asked.locations, *values_under(PATH_KEYS, [call.input, update.raw_input])]
        asked.locations, asked.status = list(dict.fromkeys(named)), "pending"
        return asked

    async def decide(self, call: Call, asked: Call, request: PermissionRequest) -> bool:
        if self.profile.needs_no_approval(asked, request.meta, self.place.servers):
            return True
        if stays_inside(asked, self.profile, self.run.folder):
            return True
        if self.place.materials and only_reads(asked, self.profile, self.place.materials, self.run.folder):
            return True
        # Such a tool asks twice about one call: for the folder that it reaches, then for the act.
        if self.profile.input_follows_request and call.input and self.approved.get(call.id) == call.input:
            return True
        seen = call.input
        if await self.run.ask(asked.event()):
            self.approved[call.id] = seen
            return True
        self.refused.append(asked.title)
        return False
