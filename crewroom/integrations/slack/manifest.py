"""What an agent's app asks Slack for."""

import re
from typing import Any

from anyascii import anyascii

from workspace.text import shorten

NEEDED_SCOPES = ("app_mentions:read", "channels:history", "chat:write", "im:history", "im:write", "users:read")
# For private channels and group messages, and to mark a request as taken.
OPTIONAL_SCOPES = ("groups:history", "mpim:history", "reactions:write")
EVENTS = ("app_mention", "app_uninstalled", "message.im", "tokens_revoked")


def manifest_for(*, name: str, slug: str, description: str, events_url: str) -> dict[str, Any]:
    handle = re.sub(r"[^a-z0-9._-]+", "-", anyascii(slug).lower()).strip("-")[:80]
    return {
        "display_information": {
            "name": shorten(name, 35),
            "description": shorten(description, 140) or "An agent in Crewroom.",
        },
        "features": {
            "bot_user": {"display_name": handle or "agent", "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        },
        "oauth_config": {"scopes": {"bot": sorted(NEEDED_SCOPES + OPTIONAL_SCOPES)}},
        "settings": {
            "event_subscriptions": {"request_url": events_url, "bot_events": list(EVENTS)},
            "socket_mode_enabled": False,
            "token_rotation_enabled": False,
        },
    }
