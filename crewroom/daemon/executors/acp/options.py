"""A session's mode, model, thinking level and service tier."""

import re
from collections.abc import Callable

from acp.exceptions import RequestError

from crewroom.daemon.clipping import storable
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.executors.acp.peer import Peer
from crewroom.daemon.executors.acp.wire import Message, Option, SessionState
from crewroom.daemon.offers import Offer
from crewroom.daemon.profiles.base import Profile
from crewroom.protocol import Assignment, Choice

MODEL, EFFORT, TIER = "model", "thought_level", "speed"
BYPASS = re.compile("bypass|yolo|dangerous|full.?access|skip.?permissions", re.IGNORECASE)
MOST_CHOICES = 1_000


def option_for(session: SessionState, category: str) -> Option | None:
    return next((option for option in session.config_options if option.category == category), None)


def choices(session: SessionState, category: str) -> list[Choice]:
    if option := option_for(session, category):
        pairs = [(value.value, value.name) for entry in option.options for value in entry.options or [entry]]
        if option.name and {value for value, _ in pairs} == {"on", "off"}:  # a switch: only its name says of what
            pairs = [(value, f"{option.name} {value}") for value, _ in pairs]
    else:
        pairs = [(model.model_id, model.name) for model in session.models.available_models if category == MODEL]
    return [
        Choice(value=storable(value)[:200], label=storable(name or value)[:200]) for value, name in pairs[:MOST_CHOICES]
    ]


def offer_of(session: SessionState) -> Offer:
    return Offer(models=choices(session, MODEL), efforts=choices(session, EFFORT), tiers=choices(session, TIER))


async def choose(peer: Peer, session: SessionState, option: Option, value: str) -> None:
    params = {"sessionId": session.session_id, "configId": option.id, "value": value}
    # Another model may have other thinking levels and tiers.
    changed = await peer.request("session/set_config_option", params, SessionState)
    session.config_options = changed.config_options or session.config_options


async def choose_mode(peer: Peer, session: SessionState, profile: Profile, *, asks: bool) -> None:
    """Where it needn't ask, it still may: the daemon then allows every request."""
    option = option_for(session, "mode")
    current = str(option.current_value) if option else session.modes.current_mode_id
    offered = [choice.value for choice in choices(session, "mode")] + [
        mode.id for mode in session.modes.available_modes
    ]
    wanted = profile.asking_mode or ("default" if "default" in offered else current)
    wanted = wanted if asks else profile.free_mode or wanted
    if (asks and BYPASS.search(wanted)) or (wanted != current and wanted not in offered):
        raise RunFailed(
            f"{profile.label} started in the mode {current or 'without a name'}, and has none that is known "
            "to ask. Ask the computer's owner to check its version and settings."
        )
    if wanted != current and option:
        await choose(peer, session, option, wanted)
    elif wanted != current:
        await peer.request("session/set_mode", {"sessionId": session.session_id, "modeId": wanted}, Message)


async def apply_choices(peer: Peer, session: SessionState, wanted: Assignment, notice: Callable[[str], None]) -> None:
    """Also after a resume, which forgets some of them."""
    if wanted.model:
        try:
            if option := option_for(session, MODEL):
                await choose(peer, session, option, wanted.model)
            else:
                params = {"sessionId": session.session_id, "modelId": wanted.model}
                await peer.request("session/set_model", params, Message)
        except RequestError:
            offered = ", ".join(choice.value for choice in choices(session, MODEL)[:20]) or "its own default"
            raise RunFailed(
                f"{peer.label} doesn't offer the model {wanted.model}. Give the agent one of these: {offered}."
            ) from None
    for category, what, value in ((EFFORT, "thinking level", wanted.effort), (TIER, "service tier", wanted.tier)):
        option = option_for(session, category)
        if option and any(choice.value == value for choice in choices(session, category)):
            await choose(peer, session, option, value)
        elif value:
            notice(f"{peer.label} has no {what} {value} for this model, so it uses its default.")
