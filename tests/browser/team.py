"""A workspace of its own on a real server, with Ada, her computer, and a browser for whoever needs one."""

import codecs
import json
import shlex
import sys
from functools import cached_property
from pathlib import Path

from playwright.sync_api import expect

from tests.support.installation import wait_for
from tests.support.repositories import Remote, Work, project_on
from tests.support.shop import OBEY, order

# It holds its answer back until the test lets it go, so that what is live can be seen to be.
TOOLS = {
    "slow": 'echo "first step"; until [ -e "$GATE" ]; do sleep 0.05; done; rm "$GATE"; echo "last step"',
    "broken": 'echo "disk is full" >&2; exit 3',
    "parrot": "tr @ _",
    "sh": OBEY,
    "sayer": 'printf %s "$WORDS" | tr "A-Za-z" "N-ZA-Mn-za-m"',
}
ASKER = f"asker={sys.executable} {Path(__file__).parents[1] / 'daemon/scripted_tool.py'}"


def connected(page):
    expect(page.locator("body[data-connected]")).to_be_attached()
    return page


def send(page, text, composer="#composer"):
    box = page.locator(f"{composer} textarea")
    box.fill(text)
    box.press("Control+Enter")


def answers(page):
    return page.locator('[data-author="agent"] > .prose, .message[data-author="agent"]')


class Team:
    def __init__(self, installation, slug, new_page):
        self.installation, self.slug, self.new_page = installation, slug, new_page
        self.url, self.gate = f"{installation.url}/w/{slug}", installation.folder / f"{slug}-gate"
        self.ada = self.person("Ada", "owner")
        self.daemon = None

    def person(self, name, role="member"):
        return self.installation.person(name, role, workspace=self.slug)

    def browser(self, person, path, **options):
        page = self.new_page(**options)
        page.goto(person.sign_in_link)
        page.get_by_role("button", name="Continue as").click()
        page.wait_for_url("**/issues")
        return self.visit(page, path)

    def visit(self, page, path):
        page.goto(self.url + path)
        return connected(page)

    def start_daemon(self):
        tools = [*self.installation.command_tools(**TOOLS), "--acp", ASKER]
        self.daemon = self.installation.start_daemon(
            self.ada,
            "--no-detect",
            "--sandbox=ask",
            f"--allow-repository={self.installation.folder}",
            *tools,
            state=self.slug,
        )
        return self.ada.runtimes(*TOOLS, "asker")

    @cached_property
    def runtimes(self):
        return self.start_daemon()

    def agent(self, name, tool="slow", says="", **settings):
        # In ROT13, since a variable's value is masked wherever the tool prints it.
        env = {"GATE": str(self.gate), "WORDS": codecs.encode(says, "rot13")}
        return self.ada.post("/v1/agents", name=name, runtime=self.runtimes[tool]["id"], env=env, **settings)

    def ask_permission(self, key=None):
        call = {"title": "make deploy", "kind": "execute", "rawInput": {"command": "make deploy"}}
        run = self.ada.mention(
            key or self.ada.new_issue(), self.agent("Asker", "asker"), f"\n{json.dumps([{'ask': call}])}"
        )
        assert self.ada.run_in(run, {"waiting"})["status"] == "waiting"

    def code(self, script, files=None, **issue):
        """An issue whose agent has run the script on a repository. Returns the work and the remote."""
        remote = Remote(self.installation.folder, files)
        work = Work(self.ada, self.ada.new_issue(project=project_on(self.ada, remote.bare), **issue))
        self.ada.succeeds(self.ada.mention(work.key, self.agent("Coder", "sh"), order(script)))
        return work, remote

    def ask_question(self, key, text):
        ask = f"""import os, json, urllib.request as web
token = {{"Authorization": "Bearer " + os.environ["CREWROOM_TOKEN"]}}
body = b'{json.dumps({"question": text})}'
web.urlopen(web.Request(os.environ["CREWROOM_URL"] + "/v1/run/questions", body, token))"""
        script = f"[ -e asked ] && echo Thanks || {sys.executable} -c {shlex.quote(ask)}; touch asked"
        run = self.ada.mention(key, self.agent("Curious", "sh"), order(script))
        assert self.ada.run_in(run, {"waiting"})["status"] == "waiting"
        return run

    def upload(self, content):
        """Returns the import's id, once it is checked."""
        job = self.ada.post("/v1/imports", name="export.csv", size=len(content))["id"]
        self.ada.http.post(f"/v1/imports/{job}/parts", content=content)
        wait_for("the check", lambda: self.ada.get(f"/v1/imports/{job}")["state"] == "ready")
        return job

    def close(self):
        if self.daemon:
            self.installation.stop(self.daemon)
