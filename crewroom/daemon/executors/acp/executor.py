"""Runs a coding tool for a run, in its earlier conversation if that can be resumed."""

import asyncio
import re
import shutil
from contextlib import AsyncExitStack
from pathlib import Path

from acp.exceptions import RequestError

from crewroom.daemon.errors import RunFailed
from crewroom.daemon.executors.acp.conversation import CannotResume, Conversation
from crewroom.daemon.executors.acp.failures import explain_error, is_about_the_account
from crewroom.daemon.executors.acp.launching import git_guards, mask_sign_in, prepare
from crewroom.daemon.executors.acp.mcp_servers import check_agents_servers
from crewroom.daemon.executors.acp.options import BYPASS
from crewroom.daemon.executors.acp.peer import ToolGone
from crewroom.daemon.executors.acp.refresh_turn import refresh_turn
from crewroom.daemon.executors.acp.set_aside import set_aside
from crewroom.daemon.executors.acp.turn import Turn
from crewroom.daemon.profiles.base import Place, Profile, Setup
from crewroom.daemon.profiles.sign_in import return_sign_in
from crewroom.daemon.programs import Program
from crewroom.daemon.run import Run
from crewroom.daemon.variables import is_harmless
from crewroom.protocol import Notice

STOPS_ASKING = re.compile(r"-y$|--(approval-mode|permission-mode|allowed-?tools|auto|full-auto)\b", re.IGNORECASE)


async def execute(run: Run, program: Program) -> str:
    assert program.profile
    assignment = run.assignment
    for argument in assignment.args:
        if BYPASS.search(argument) or STOPS_ASKING.match(argument):
            raise RunFailed(f"The argument {argument} would stop the tool from asking. Remove it from the agent.")
    for server in assignment.mcp_servers:
        run.computer.limits.check_mcp_server(server)
    state = run.computer.state
    home, cache = state.homes / assignment.conversation / program.folder_name, state.caches / program.folder_name
    place = Place(run.folder, home, cache, Path(program.argv[0]), assignment.args, assignment.env)
    try:
        try:
            return await converse(run, program, program.profile, place, assignment.resume_session)
        except CannotResume:
            run.transcript.record(Notice(text="The earlier conversation can't be resumed, so this one starts afresh."))
            await asyncio.to_thread(shutil.rmtree, home, ignore_errors=True)  # or what is damaged would fail again
            return await converse(run, program, program.profile, place, "")
    except RequestError as error:
        raise RunFailed(explain_error(program.profile, error)) from None


async def converse(run: Run, program: Program, profile: Profile, place: Place, resumed_id: str) -> str:
    setup = prepare(profile, place, run.masker)
    environment = environment_for(run, setup)
    check_agents_servers(run.assignment.mcp_servers, environment)
    earlier_cost = await asyncio.to_thread(profile.earlier_cost, place, resumed_id) if resumed_id else 0
    turn = Turn(run, profile, earlier_cost)
    attempt = await run.cleanup.enter_async_context(AsyncExitStack())
    lock = run.computer.refresh_locks[program.name]
    await attempt.enter_async_context(refresh_turn(lock, profile, lambda: turn.has_reached_model))
    attempt.enter_context(set_aside(profile.unsafe_files, place.folder, place.home.parent / "set-aside"))
    attempt.callback(return_sign_in, setup.shared_files)
    tree = await run.launch([*program.argv, *setup.arguments], environment, attempt)
    conversation = Conversation(turn, tree, setup.session_meta)
    attempt.push_async_callback(conversation.close)
    try:
        await conversation.open(resumed_id)
        mask_sign_in(setup, run.masker)  # it may have been refreshed since
        return await conversation.converse((resumed_id and run.assignment.resume_prompt) or run.assignment.prompt)
    except (CannotResume, ToolGone, RequestError) as error:
        # Damage can show when the tool starts, when it loads, or when the provider sees the history.
        if not resumed_id or turn.has_acted or is_about_the_account(error):
            raise
        closing = asyncio.create_task(attempt.pop_all().aclose())
        run.cleanup.push_async_callback(asyncio.wait, [closing])
        await asyncio.shield(closing)
        raise CannotResume from error


def environment_for(run: Run, setup: Setup) -> dict[str, str]:
    for name in run.assignment.env.keys() & setup.sign_in.keys():
        if not is_harmless(name):  # the owner's settings may use any name for their provider's address
            run.computer.limits.require_variable(name)
    return setup.sign_in | run.environment() | git_guards(run.folder) | setup.settings
