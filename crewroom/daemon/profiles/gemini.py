"""Gemini CLI, which speaks ACP itself."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import json5
import tomli_w

from crewroom.daemon.calls import Call, dig
from crewroom.daemon.environment import inherited
from crewroom.daemon.profiles.base import Place, Profile, ProviderTrouble, Setup
from crewroom.daemon.profiles.sign_in import only, owner_folder, owner_settings

SIGN_IN = (
    "GEMINI_API_KEY",
    "GEMINI_MODEL",
    "GOOGLE_API_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_LOCATION",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_GEMINI_BASE_URL",
    "GOOGLE_VERTEX_BASE_URL",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GENAI_USE_VERTEXAI",
)
SERVICES = ("generativelanguage", "cloudcode-pa", "oauth2", "www", "aiplatform")
SIGN_IN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
# Gemini CLI keeps these to the folder itself, and its requests for them name no path.
UNASKED = ["list_directory", "glob", "grep_search", "update_topic", "write_todos"]
POLICY = {
    "rule": [
        {"toolName": "*", "decision": "ask_user", "priority": 900},
        {"toolName": UNASKED, "decision": "allow", "priority": 910},
        {"toolName": ["invoke_agent", "enter_plan_mode"], "decision": "deny", "priority": 920},
    ]
}


class GeminiCli(Profile):
    label = "Gemini CLI"
    command = ("gemini", "--acp")
    package = "@google/gemini-cli@0.72.0"
    asks = "It edits files in the run's folder and refuses other files; commands and the web wait for a person."
    sign_in_help = "run `gemini` and sign in, or start the daemon with a valid GEMINI_API_KEY"
    asking_mode = "default"
    unsafe_files = (".gemini",)

    def set_up(self, place: Place) -> Setup:
        owner, private = owner_folder("GEMINI_CLI_HOME", "") / ".gemini", place.home / ".gemini"
        everything = owner_settings(owner / "settings.json", json5.loads)
        settings = {
            **only(everything, ["model"]),
            "security": {"auth": dig(everything, "security", "auth") or {}, "disableYoloMode": True},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "hooksConfig": {"enabled": False},
            "advanced": {"ignoreLocalEnv": True},
            "context": {"includeDirectories": [str(place.materials)] if place.materials else []},
        }
        place.write(".gemini/settings.json", json.dumps(settings))
        place.write(".gemini/policies/crewroom.toml", tomli_w.dumps({"rule": [*POLICY["rule"], *own_skills(place)]}))
        place.link_skills(".gemini/skills")
        sign_in = sign_in_in_dotenv(owner / ".env") | inherited(SIGN_IN)
        in_force = {**sign_in, **place.variables}
        named = [in_force.get(f"GOOGLE_{api}_BASE_URL", "") for api in ("GEMINI", "VERTEX")]
        region = f"{location}-aiplatform" if (location := in_force.get("GOOGLE_CLOUD_LOCATION")) else "aiplatform"
        return Setup(
            arguments=list(place.arguments),
            sign_in=sign_in,
            providers=[*named, *(f"https://{service}.googleapis.com" for service in (*SERVICES, region))],
            # It loads MCP servers only in a trusted folder.
            settings={"GEMINI_CLI_HOME": str(place.home), "GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "true"},
            shared_files={private / name: owner / name for name in SIGN_IN_FILES},
        )

    def needs_no_approval(self, call: Call, request_meta: Mapping[str, Any], servers: Sequence[str]) -> bool:
        return dig(call.meta, "gemini-cli", "mcp", "server_name") in servers

    def trouble_in(self, method: str, params: Any) -> ProviderTrouble | None:
        if dig(params, "update", "sessionUpdate") != "agent_thought_chunk":
            return None
        retry = re.fullmatch(
            r"\[Retry \d+/\d+\] (.*)\. Retrying in (\d+)s\.*", str(dig(params, "update", "content", "text")), re.DOTALL
        )
        return ProviderTrouble(retry[1], retry_seconds=int(retry[2])) if retry else None


def own_skills(place: Place) -> list[dict[str, Any]]:
    allowed = {"toolName": "activate_skill", "decision": "allow", "priority": 910}
    return [{**allowed, "argsPattern": f'"name":"{name}"'} for name in place.skills]


def sign_in_in_dotenv(path: Path) -> dict[str, str]:
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return only(dict(re.findall(r"""^\s*(?:export\s+)?(\w+)\s*=\s*["']?([^"'\s#]+)""", text, re.MULTILINE)), SIGN_IN)
