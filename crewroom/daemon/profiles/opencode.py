"""OpenCode, which speaks ACP itself."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import json5

from crewroom.daemon.calls import Call, dig
from crewroom.daemon.disk import absolute
from crewroom.daemon.environment import inherited
from crewroom.daemon.errors import RunFailed
from crewroom.daemon.gateway.keys import saved_sign_in
from crewroom.daemon.profiles.base import ASKS, Place, Profile, ProviderTrouble, Setup
from crewroom.daemon.profiles.sign_in import is_near, only, owner_folder, owner_settings, secrets_in

SIGN_IN = (
    "OPENCODE_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "OPENROUTER_API_KEY",
    "DEEPSEEK_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "XAI_API_KEY",
)
MODEL_LIST = ("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_MODELS_URL", "OPENCODE_MODELS_PATH")
SIGN_IN_SETTINGS = ("provider", "model", "small_model", "enabled_providers", "disabled_providers")
ADDRESS_KEYS = (("options", "baseURL"), ("api",))
PROVIDERS = (
    "opencode.ai api.anthropic.com api.openai.com chatgpt.com auth.openai.com generativelanguage.googleapis.com "
    "openrouter.ai api.deepseek.com api.groq.com api.mistral.ai api.x.ai api.githubcopilot.com"
)
LOCK_DOWN: dict[str, Any] = {
    # The last rule that matches decides. OpenCode itself knows which tools are Crewroom's; its requests don't say.
    "permission": {
        "*": "ask",
        "task": "deny",
        "question": "deny",
        "todowrite": "allow",
    },
    "experimental": {"continue_loop_on_deny": True},
    # After an edit these would run programs and settings from the folder.
    "formatter": False,
    "lsp": False,
    "snapshot": False,
    "share": "disabled",
    "autoupdate": False,
}
SWITCHES = ("PURE", "DISABLE_PROJECT_CONFIG", "DISABLE_CLAUDE_CODE", "DISABLE_EXTERNAL_SKILLS", "PRINT_LOGS")


class OpenCode(Profile):
    label = "OpenCode"
    command = ("opencode", "acp")
    package = "opencode-ai@1.19.5"
    asks = ASKS
    sign_in_help = "run `opencode auth login`, or check the provider's key in OpenCode's settings"
    asking_mode = "build"
    unsafe_files = (".opencode", "opencode.json", "opencode.jsonc")
    reports_turn_usage = False  # only the last model call's
    input_follows_request = True

    def set_up(self, place: Place) -> Setup:
        settings = provider_settings()
        referenced, whole = re.findall(r"\{env:(\w+)\}", json.dumps(settings)), filled_in(settings, os.environ)
        # Its own permissions are named like a server's tools, as is external_directory.
        served = {f"{name}_*": "allow" for name in place.servers if name not in ("external", "doom", "apply", "plan")}
        rules = LOCK_DOWN | {"permission": LOCK_DOWN["permission"] | served}
        if place.skills and shutil.which("rg"):  # its tool for skills fails without ripgrep
            rules["skills"] = {"paths": [str(path) for path in place.skills.values()]}
            rules["permission"]["skill"] = dict.fromkeys(place.skills, "allow")
        content = json.dumps((place.keys.conceal(whole) if place.keys.conceals else settings) | rules)
        in_force = {**os.environ, **place.variables}
        # Outside a sandbox it fills in its settings itself, so the agent's variables count there too.
        used = whole if place.keys.conceals else filled_in(settings, in_force)
        addresses = [dig(provider, *keys) for provider in used.get("provider", {}).values() for keys in ADDRESS_KEYS]
        addresses += [in_force.get(name) for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL")]
        declared = [name for provider in settings.get("provider", {}).values() for name in provider.get("env", [])]
        variables = {
            **{f"XDG_{kind.upper()}_HOME": str(place.home / kind) for kind in ("data", "state")},
            # Its settings come in a variable, so its settings folder holds only packages that it installs.
            **{f"XDG_{kind.upper()}_HOME": str(place.cache / kind) for kind in ("config", "cache")},
            **{f"OPENCODE_{switch}": "1" for switch in SWITCHES},
            **inherited(MODEL_LIST),
            "OPENCODE_TEST_HOME": str(place.home),  # or it would load ~/.opencode
            **({"OPENCODE_DISABLE_MODELS_FETCH": "1"} if place.keys.conceals else {}),  # it has a copy of the list
            "OPENCODE_LOG_LEVEL": "ERROR",
            "OPENCODE_CONFIG_CONTENT": content,
            # It listens on a loopback port, through which any local program could drive it.
            "OPENCODE_SERVER_PASSWORD": os.urandom(24).hex(),
        }
        return Setup(
            arguments=list(place.arguments),
            # A variable that the settings name is kept from agents even when it is unset.
            sign_in=dict.fromkeys(referenced, "") | inherited((*SIGN_IN, *referenced, *declared)),
            key_variables=[*declared, *(name for name in referenced if os.environ.get(name) in set(secrets_in(whole)))],
            settings=variables,
            providers=[*map(str, filter(None, addresses)), *(f"https://{host}" for host in PROVIDERS.split())],
            secrets=[*secrets_in(whole), *inherited(declared).values(), variables["OPENCODE_SERVER_PASSWORD"]],
            shared_files={place.home / "data" / "opencode" / "auth.json": sign_in_file()},
        )

    def sign_in_is_expiring(self) -> bool:
        return any(is_near(dig(entry, "expires"), per_second=1000) for entry in saved_sign_in(sign_in_file()).values())

    def needs_no_approval(self, call: Call, request_meta: Mapping[str, Any], servers: Sequence[str]) -> bool:
        return False

    def only_touches_files(self, call: Call) -> bool:
        return call.first_title in {"read", "write", "edit", "apply_patch"} and call.kind in {"read", "edit"}

    def searches_files(self, call: Call) -> bool:
        return call.first_title in {"glob", "grep"} and call.kind == "search"

    def trouble_in_log(self, line: str) -> ProviderTrouble | None:
        """It retries in silence; only its log tells."""
        if "stream error" not in line or "small=true" in line:
            return None
        cause = re.search(r'error\.error="((?:[^"\\]|\\.)*)"', line)
        return ProviderTrouble(cause[1] if cause else "the request failed")


def sign_in_file() -> Path:
    return owner_folder("XDG_DATA_HOME", ".local/share") / "opencode" / "auth.json"


def provider_settings() -> dict[str, Any]:
    folder = owner_folder("XDG_CONFIG_HOME", ".config") / "opencode"
    files = [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    files += map(Path, inherited(["OPENCODE_CONFIG"]).values())
    layers = [anchored(only(owner_settings(file, json5.loads), SIGN_IN_SETTINGS), file.parent) for file in files]
    try:
        layers.append(only(json5.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}"), SIGN_IN_SETTINGS))
    except ValueError:
        raise RunFailed("The daemon's OPENCODE_CONFIG_CONTENT isn't JSON. Ask its owner to correct it.") from None
    settings: dict[str, Any] = {}
    for layer in layers:
        settings = merged(settings, layer)
    return settings


def filled_in(settings: dict[str, Any], variables: Mapping[str, str]) -> dict[str, Any]:
    """With what each `{env:…}` and `{file:…}` stands for, which a sandbox can't read."""

    def value_of(reference: re.Match[str]) -> str:
        path = absolute(reference[2])
        from_file = path.read_text(errors="replace").strip() if reference[1] == "file" and path.is_file() else ""
        return json.dumps(variables.get(reference[2], "") if reference[1] == "env" else from_file)[1:-1]

    return json.loads(re.sub(r"\{(env|file):([^}]+)\}", value_of, json.dumps(settings, ensure_ascii=False)))


def anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A `{file:…}` is relative to the file that holds it, and would otherwise be looked for in the run's folder."""
    prefix = json.dumps(f"{{file:{folder.absolute()}/")[1:-1]
    return json.loads(re.sub(r"\{file:(?![/~])", lambda _: prefix, json.dumps(settings)))


def merged(lower: Any, upper: Any) -> Any:
    if not (isinstance(lower, dict) and isinstance(upper, dict)):
        return upper
    return lower | {key: merged(lower.get(key), value) for key, value in upper.items()}
