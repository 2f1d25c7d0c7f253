"""Codex, through its ACP adapter."""

import json
import os
import tomllib
from base64 import urlsafe_b64decode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from crewroom.daemon.calls import Call, dig
from crewroom.daemon.environment import inherited
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.gateway.keys import saved_sign_in
from crewroom.daemon.profiles.base import Place, Profile, ProviderTrouble, Setup
from crewroom.daemon.profiles.sign_in import is_near, only, owner_folder, owner_settings, secrets_in

KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
SIGN_IN = (*KEYS, "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT", "CODEX_CA_CERTIFICATE")
PROVIDERS = ("https://api.openai.com", "https://chatgpt.com", "https://auth.openai.com")
SIGN_IN_SETTINGS = (
    "model",
    "model_provider",
    "model_providers",
    "model_reasoning_effort",
    "model_context_window",
    "model_catalog_json",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
)


class Codex(Profile):
    label = "Codex"
    command = ("codex-acp",)
    package = adapter = "@agentclientprotocol/codex-acp@2.14.1"
    asks = (
        "Unasked, it edits files in the run's folder, uses Crewroom's tools, and runs commands in Codex's own sandbox, "
        "which reads that folder and system files, with no writing and no network. Anything more waits for a person."
    )
    sign_in_help = "run `codex login`, or start the daemon with a valid OPENAI_API_KEY"
    asking_mode = "permission-profile:crewroom"
    free_mode = "agent-full-access"
    warns_in_messages = True

    def set_up(self, place: Place) -> Setup:
        if place.arguments:
            raise RunFailed("Codex's adapter takes no command-line arguments. Remove them from the agent.")
        owner = owner_folder("CODEX_HOME", ".codex")
        everything = owner_settings(owner / "config.toml", tomllib.loads)
        chosen_profile = dig(everything, "profiles", str(everything.get("profile"))) or {}
        settings = only(everything | chosen_profile, SIGN_IN_SETTINGS)
        provider = dig(settings, "model_providers", str(settings.get("model_provider"))) or {}
        provider_variables = [provider.get("env_key", ""), *provider.get("env_http_headers", {}).values()]
        sign_in = inherited((*SIGN_IN, *provider_variables))
        mode = self.asking_mode if place.asks else self.free_mode
        variables = {"CODEX_HOME": str(place.home), "INITIAL_AGENT_MODE": mode, "NO_BROWSER": "1"}
        shared_files = {place.home / "auth.json": owner / "auth.json"}
        has_own_key = any(key in place.variables for key in KEYS)
        if has_own_key or (inherited(KEYS) and not (owner / "auth.json").exists()):
            # Signing in with a key saves it, which must not reach the owner's file or stay on disk.
            variables["DEFAULT_AUTH_REQUEST"] = json.dumps({"methodId": "api-key"})
            settings["cli_auth_credentials_store"], shared_files = "ephemeral", {}
            sign_in = {name: value for name, value in sign_in.items() if not (has_own_key and name in KEYS)}
        place.write("config.toml", tomli_w.dumps(place.keys.conceal(settings) | lock_down(place, list(sign_in))))
        place.link_skills("skills")
        named = [settings.get("openai_base_url"), settings.get("chatgpt_base_url"), provider.get("base_url")]
        named += [source.get("OPENAI_BASE_URL") for source in (sign_in, place.variables)]
        secrets = [*secrets_in(settings), *inherited(provider_variables).values()]
        return Setup(
            sign_in=sign_in,
            key_variables=[provider.get("env_key", "")],
            settings=variables,
            secrets=secrets,
            shared_files=shared_files,
            providers=[*map(str, filter(None, named)), *PROVIDERS],
        )

    def sign_in_is_expiring(self) -> bool:
        token = dig(saved_sign_in(owner_folder("CODEX_HOME", ".codex") / "auth.json"), "tokens", "access_token")
        try:
            return is_near(dig(json.loads(urlsafe_b64decode(str(token).split(".")[1] + "==")), "exp"))
        except (IndexError, ValueError):
            return False

    def needs_no_approval(self, call: Call, request_meta: Mapping[str, Any], servers: Sequence[str]) -> bool:
        is_mcp = request_meta.get("is_mcp_tool_approval") is True and call.meta.get("is_mcp_tool_call") is True
        return is_mcp and dig(call.input, "server") in servers

    def only_touches_files(self, call: Call) -> bool:
        return call.kind == "edit"  # what it calls a read is a shell command

    def trouble_in(self, method: str, params: Any) -> ProviderTrouble | None:
        if dig(params, "update", "_meta", "codex", "threadStatus", "type") == "systemError":
            return ProviderTrouble("", ends_turn=True)  # the cause follows as a message, and the turn ends as usual
        return None


def lock_down(place: Place, hidden_variables: list[str]) -> dict[str, Any]:
    # The ready-made `read-only` mode would let commands read every file, the daemon's own token included.
    readable = [":minimal", str(place.folder), str(installation_of(place.executable))]
    readable += [str(place.materials), str(place.home / "skills")] if place.materials else []
    return {
        "approval_policy": "on-request",
        "approvals_reviewer": "user",
        "default_permissions": "crewroom",
        "permissions": {"crewroom": {"filesystem": dict.fromkeys(readable, "read")}},
        "projects": {str(place.folder): {"trust_level": "untrusted"}},
        "project_root_markers": [],
        "mcp_optional_startup_grace_ms": 30_000,  # or it begins without a server that takes over a second to answer
        "web_search": "disabled",
        "allow_login_shell": False,
        "shell_environment_policy": {"exclude": hidden_variables},
        "features": {"apps": False, "plugins": False, "shell_snapshot": False, "skill_mcp_dependency_install": False},
        "analytics": {"enabled": False},
        "check_for_update_on_startup": False,
    }


def installation_of(executable: Path) -> Path:
    """The sandbox starts Codex's own program, so it must see it."""
    real = Path(os.path.realpath(executable))
    return next((folder for folder in reversed(real.parents) if folder.name == "node_modules"), real)
