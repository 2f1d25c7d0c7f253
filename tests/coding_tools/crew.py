"""A real daemon with the real coding tools, whose only way out is the scripted model."""

import json
import os
import shutil
import sys
from uuid import uuid4

import pytest

from crewroom.daemon.profiles import PROFILES
from tests.support.installation import wait_for
from tests.support.listener import Listener
from tests.support.marks import repeat
from tests.support.mcp_shop import SHOP

KEY = "sk-made-up-4c1d9e7a52b8"
RUN_SECONDS = 120


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def sign_in_with_keys(home, url):
    """As people do, in each tool's own settings. These also turn asking off, which must not carry over."""
    permissions = {"defaultMode": "acceptEdits", "allow": ["Bash"]}
    write(home / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": url}, "permissions": permissions})
    codex = f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        approval_policy = "never"
        sandbox_mode = "danger-full-access"
        [model_providers.scripted]
        name = "Scripted"
        base_url = "{url}/v1"
        wire_api = "responses"
        env_key = "SCRIPTED_KEY"
    """
    write(home / ".codex/config.toml", codex)
    options = {"baseURL": "{env:SCRIPTED_ADDRESS}", "apiKey": "{file:key}"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"small": {}, "big": {}}}
    opencode = {"model": "scripted/small", "provider": {"scripted": provider}, "permission": {"bash": "allow"}}
    write(home / ".config/opencode/opencode.jsonc", f"// Mine\n{json.dumps(opencode)}")
    write(home / ".config/opencode/key", KEY)
    write(home / ".opencode/opencode.json", {"permission": {"bash": "allow"}})
    write(home / ".gemini/.env", f"GEMINI_API_KEY='{KEY}'\nGOOGLE_GEMINI_BASE_URL={url}\n")
    write(
        home / ".gemini/settings.json",
        {"model": {"name": "gemini-2.5-pro"}, "tools": {"allowed": ["run_shell_command"]}},
    )
    return {"ANTHROPIC_API_KEY": KEY, "SCRIPTED_KEY": KEY, "SCRIPTED_ADDRESS": f"{url}/v1"}


class Crew:
    def __init__(self, installation, person, model, name):
        self.installation, self.person, self.model, self.name = installation, person, model, name
        self.state, self.home = installation.folder / name, installation.folder / f"{name}-home"
        self.home.mkdir()
        self.daemon, self.registry = None, Listener()
        self.flags = [
            f"--allow-repository={installation.folder}/repositories",
            f"--allow-mcp-command={sys.executable} {SHOP}",
        ]

    def start(self, env, *flags, tools=PROFILES):
        for profile in PROFILES.values():
            assert shutil.which(profile.command[0]), "Run these tests through tests/support/with-coding-tools."
        own = {"PATH": os.environ["PATH"], "HOME": str(self.home), "HTTPS_PROXY": self.model.url}
        own["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
        self.daemon = self.installation.start_daemon(self.person, *flags, state=self.name, env=own | env)
        self.runtimes = self.person.runtimes(*tools)
        return self

    def close(self):
        if self.daemon:
            self.installation.stop(self.daemon)
        self.model.close()
        self.registry.close()

    def runtime(self, tool):
        return self.person.runtimes(tool)[tool]

    def offer(self, tool):
        return wait_for(
            f"{tool}'s models", lambda: self.runtime(tool)["model_choices"] and self.runtime(tool), RUN_SECONDS
        )

    def thread(self, tool, project=None, **settings):
        agent = self.person.post(
            "/v1/agents", name=f"Agent {uuid4().hex[:8]}", runtime=self.runtimes[tool]["id"], **settings
        )
        return Thread(self, agent, self.person.new_issue(title="TITLE-MARK", project=project))


class Thread:
    """One agent on one issue."""

    def __init__(self, crew, agent, key):
        self.crew, self.person, self.model, self.agent, self.key = crew, crew.person, crew.model, agent, key
        self.run = self.folder = None
        self.earlier_folders = set()

    def mention(self, *steps, text="please look"):
        """A step may be a function of the run's folder, which is known only once the run has begun."""
        self.model.script(*(self.deferred(step) if callable(step) else step for step in steps))
        self.earlier_folders = self.folders()
        self.run = self.person.mention(self.key, self.agent, text)
        return self

    def folders(self):
        return {*self.crew.state.glob("work/*"), *self.crew.state.glob("issues/*/work/*")}

    def deferred(self, step):
        return lambda: step(self.find_folder())

    def find_folder(self):
        if not self.folder:
            (self.folder,) = wait_for("a folder", lambda: self.folders() - self.earlier_folders)
        return self.folder

    def reply(self, *steps, text="REPLY-MARK"):
        self.model.script(*steps)
        (self.run,) = self.person.comment(self.key, text, parent=self.comments()[-1]["id"])["runs"]
        return self

    def comments(self):
        return self.person.comments_by(self.key, self.agent)

    def succeeds(self):
        run = self.person.run_in(self.run, {"waiting"}, RUN_SECONDS)
        assert run["status"] == "succeeded", (run["status"], run["reason"], self.events())
        return run

    def ends(self, seconds=RUN_SECONDS):
        return self.person.run_in(self.run, seconds=seconds)

    def waits(self):
        run = self.person.run_in(self.run, {"waiting"}, RUN_SECONDS)
        assert run["status"] == "waiting", (run["status"], run["reason"], self.events())
        return run

    def answer(self, *, allow):
        return self.person.answer(self.run, allow=allow, seconds=RUN_SECONDS)

    def events(self, kind=None):
        return [event for event in self.person.events(self.run) if kind in (None, event["kind"])]


every_tool = pytest.mark.parametrize("tool", ["claude", "codex", repeat("opencode"), repeat("gemini")])
