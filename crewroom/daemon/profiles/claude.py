"""Claude Code, through its ACP adapter."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crewroom.daemon.calls import Call, dig
from crewroom.daemon.disk import write_private
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.gateway.keys import saved_sign_in
from crewroom.daemon.profiles.base import ASKS, Place, Profile, ProviderTrouble, Setup
from crewroom.daemon.profiles.sign_in import is_near, only, owner_folder, owner_settings, secrets_in, secrets_in_file
from crewroom.daemon.variables import matches

SIGN_IN = (
    "ANTHROPIC_*",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_SKIP_*_AUTH",
    "CLAUDE_CODE_CLIENT_*",
)
CLOUD_SIGN_IN = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_*",),
    "CLAUDE_CODE_USE_VERTEX": ("CLOUD_ML_REGION", "VERTEX_REGION_*", "GOOGLE_APPLICATION_CREDENTIALS"),
}
PROVIDERS = ("https://api.anthropic.com", "https://platform.claude.com")
CLOUD_HOSTS = {
    "CLAUDE_CODE_USE_BEDROCK": (
        "bedrock.[a-z][a-z]-*-[0-9].amazonaws.com",
        "bedrock-runtime.[a-z][a-z]-*-[0-9].amazonaws.com",
    ),
    "CLAUDE_CODE_USE_VERTEX": ("aiplatform.googleapis.com", "*-aiplatform.googleapis.com", "oauth2.googleapis.com"),
}
SIGN_IN_SETTINGS = ("model", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "modelOverrides")
ACCOUNT = ("oauthAccount", "primaryApiKey")
FILE_TOOLS = {"Read", "Write", "Edit", "MultiEdit", "NotebookEdit"}
NOTE_TOOLS = {"ToolSearch", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList"}
INSTRUCTIONS_CHARACTERS = 100_000
# A skill's text can hold commands that Claude Code would run on loading it.
LOCK_DOWN = {"permissions": {"ask": ["*"]}, "disableAllHooks": True, "disableSkillShellExecution": True}
PLUGIN = "crewroom"


class ClaudeCode(Profile):
    label = "Claude Code"
    command = ("claude-agent-acp",)
    package = adapter = "@agentclientprotocol/claude-agent-acp@0.117.1"
    asks = ASKS
    sign_in_help = "run `claude` and sign in, or start the daemon with a valid ANTHROPIC_API_KEY"
    asking_mode = "default"

    def set_up(self, place: Place) -> Setup:
        settings = owner_settings(owner_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json")
        account = only(owner_settings(owner_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"), ACCOUNT)
        place.write(".claude.json", json.dumps(place.keys.conceal(account)))
        # The adapter reads this file for the model and the mode to start in, whose default doesn't ask.
        initial = {**only(settings, ["model"]), "permissions": {"defaultMode": "default"}}
        place.write("settings.json", json.dumps(initial))
        plugins = skills_as_plugin(place)
        options = {
            "settingSources": [],
            "settings": {**only(settings, SIGN_IN_SETTINGS), **LOCK_DOWN},
            "plugins": plugins,
            "strictMcpConfig": True,
            "allowDangerouslySkipPermissions": False,
            "verbatimPrompts": True,  # or `@/any/file` in a comment would attach that file
            "extraArgs": as_options(place.arguments),
        }
        told = instructions(place, has_plugin=bool(plugins))
        retries = [{"type": "system", "subtype": "api_retry"}]
        sign_in, saved = sign_in_variables({**os.environ, **(settings.get("env") or {})}), sign_in_file()
        place.keys.watch(saved)
        base_url = place.variables.get("ANTHROPIC_BASE_URL") or sign_in.get("ANTHROPIC_BASE_URL", "")
        return Setup(
            sign_in=sign_in,
            providers=[base_url, *PROVIDERS],
            tunnels=[host for switch, hosts in CLOUD_HOSTS.items() if sign_in.get(switch) for host in hosts],
            shared_files={place.home / saved.name: saved} if place.keys.conceals else {},
            settings={
                "CLAUDE_CONFIG_DIR": str(place.home),
                # Outside a sandbox the sign-in, and the lock that is held while it is refreshed, stay the owner's.
                "CLAUDE_SECURESTORAGE_CONFIG_DIR": str(place.home) if place.keys.conceals else owners_storage(),
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
                "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
            },
            session_meta={"claudeCode": {"options": options, "emitRawSDKMessages": retries}, **told},
            secrets=[*secrets_in(account), *secrets_in_file(saved)],
        )

    def sign_in_is_expiring(self) -> bool:
        return is_near(dig(saved_sign_in(sign_in_file()), "claudeAiOauth", "expiresAt"), per_second=1000)

    def needs_no_approval(self, call: Call, request_meta: Mapping[str, Any], servers: Sequence[str]) -> bool:
        return call.name in NOTE_TOOLS or dig(call.meta, "claudeCode", "mcpServer", "name") in servers

    def only_touches_files(self, call: Call) -> bool:
        return call.name in FILE_TOOLS

    def searches_files(self, call: Call) -> bool:
        return call.name in {"Glob", "Grep"}

    def trouble_in(self, method: str, params: Any) -> ProviderTrouble | None:
        if method != "_claude/sdkMessage" or dig(params, "message", "subtype") != "api_retry":
            return None
        retry = params["message"]
        cause = str(retry.get("error", "")).replace("_", " ")
        return ProviderTrouble(cause, retry.get("error_status"), retry.get("retry_delay_ms", 0) / 1000)

    def earlier_cost(self, place: Place, session: str) -> float | None:
        """It goes on from the total in its transcript, which it saves only when it exits cleanly."""
        cost = 0.0
        for path in (place.home / "projects").glob("*/*.jsonl"):
            if path.stem == session and path.is_file():
                with path.open("rb") as transcript:
                    for line in transcript:
                        if line.startswith(b'{"type":"cost-state"'):
                            try:
                                cost = float(json.loads(line)["totalCostUSD"])
                            except (ValueError, KeyError, TypeError):
                                return None
        return cost


def owners_storage() -> str:
    """Empty where it is Claude Code's default."""
    return os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", os.environ.get("CLAUDE_CONFIG_DIR", ""))


def sign_in_file() -> Path:
    return Path(owners_storage() or owner_folder("CLAUDE_CONFIG_DIR", ".claude")) / ".credentials.json"


def sign_in_variables(available: Mapping[str, Any]) -> dict[str, str]:
    clouds = [pattern for switch, patterns in CLOUD_SIGN_IN.items() if available.get(switch) for pattern in patterns]
    return {name: str(value) for name, value in available.items() if matches(name, (*SIGN_IN, *clouds))}


def skills_as_plugin(place: Place) -> list[dict[str, Any]]:
    """Not where it must ask: on loading a skill it reads, unasked, any file that the text names as `@/path`."""
    if place.asks or not (place.materials and place.skills):
        return []
    write_private(place.materials / ".claude-plugin" / "plugin.json", json.dumps({"name": PLUGIN}))
    return [{"type": "local", "path": str(place.materials), "skipMcpDiscovery": True}]


def instructions(place: Place, *, has_plugin: bool) -> dict[str, Any]:
    """Without setting sources Claude Code skips CLAUDE.md too. It lists skills only after its first call."""
    parts = [f"The Skill tool knows each skill that the prompt lists as {PLUGIN}:NAME."] if has_plugin else []
    path = Path(os.path.realpath(place.folder / "CLAUDE.md"))
    if path.is_relative_to(place.folder) and path.is_file():
        with path.open(encoding="utf-8", errors="replace") as file:
            parts.append(f"The folder's CLAUDE.md:\n\n{file.read(INSTRUCTIONS_CHARACTERS)}")
    return {"systemPrompt": {"append": "\n\n".join(parts)}} if parts else {}


def as_options(arguments: Sequence[str]) -> dict[str, str | None]:
    """The adapter ignores its own command line, and passes these on to Claude Code's."""
    options: dict[str, str | None] = {}
    open_option = ""
    for argument in arguments:
        if argument.startswith("--"):
            name, has_value, value = argument[2:].partition("=")
            options[name], open_option = (value, "") if has_value else (None, name)
        elif open_option:
            options[open_option], open_option = argument, ""
        else:
            raise RunFailed(
                f"Claude Code takes arguments as --name or --name=value, not {argument}. Correct the agent."
            )
    return options
