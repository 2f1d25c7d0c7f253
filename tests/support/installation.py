"""A real Crewroom in a scratch folder: `crewroom up`, people and daemons, each a process of its own."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2
import psycopg

from crewroom.data_folder import DATABASE
from tests.support.migrated import copy_migrated_database, fill_if_empty

CREWROOM = str(Path(sys.executable).with_name("crewroom"))
ENDED = {"succeeded", "failed", "cancelled", "interrupted"}


def wait_for(what, probe, seconds=20):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.03)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Person:
    """One person's view of the REST API."""

    def __init__(self, installation, *, id, token, email=None, sign_in_link=None, workspace="acme"):
        self.installation, self.id, self.token, self.email = installation, id, token, email
        self.sign_in_link, self.workspace = sign_in_link, workspace
        self.http = httpx2.Client(
            base_url=installation.url, headers={"Authorization": f"Bearer {token}"}, timeout=30, trust_env=False
        )
        self._browser = None

    def call(self, method, path, body=None):
        response = self.http.request(method, path, json=body)
        assert response.status_code < 300, f"{method} {path} gave {response.status_code}: {response.text}"
        return response.json() if response.content else None

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, **body):
        return self.call("POST", path, body)

    def patch(self, path, **body):
        return self.call("PATCH", path, body)

    def all(self, path):
        page = self.get(path)
        rows = page["results"]
        while page["next"]:
            link = urlsplit(page["next"])
            page = self.get(f"{link.path}?{link.query}")
            rows += page["results"]
        return rows

    def new_issue(self, **fields):
        return self.post("/v1/issues", **{"title": "Sample issue", **fields})["key"]

    def comment(self, key, body, **fields):
        return self.post(f"/v1/issues/{key}/comments", body=body, **fields)

    def comments_by(self, key, author):
        return [comment for comment in self.all(f"/v1/issues/{key}/comments") if comment["author"] == author["id"]]

    def mention(self, key, agent, text="please look"):
        """Returns the id of the one run that it starts."""
        posted = self.comment(key, f"@{agent['slug']} {text}")
        assert len(posted["runs"]) == 1, posted
        return posted["runs"][0]

    def run_in(self, run_id, states=ENDED, seconds=20):
        """The run, once it is in one of these states or has ended."""

        def probe():
            run = self.get(f"/v1/runs/{run_id}")
            return run if run["status"] in {*states, *ENDED} else None

        return wait_for(f"a run to be {' or '.join(sorted(states))}", probe, seconds)

    def succeeds(self, run_id, seconds=20):
        run = self.run_in(run_id, seconds=seconds)
        assert run["status"] == "succeeded", f"the run is {run['status']}: {run['reason']}"
        return run

    def events(self, run_id):
        return [event["data"] for event in self.all(f"/v1/runs/{run_id}/events?limit=200")]

    def runtimes(self, *tools, seconds=30):
        """The runtimes by tool, once all of these are online."""

        def probe():
            found = {r["tool"]: r for r in self.all("/v1/runtimes") if r["availability"] != "offline"}
            return found if set(tools) <= found.keys() else None

        return wait_for(f"the runtimes {tools}", probe, seconds)

    def browser(self):
        """A client that is signed in, as a browser is."""
        if self._browser is None:
            self._browser = httpx2.Client(base_url=self.installation.url, timeout=30, trust_env=False)
            link = urlsplit(self.sign_in_link).path
            self._browser.get(link)
            self.submit(link)
        return self._browser

    def submit(self, path, **form):
        """Posts a page's form."""
        response = self.browser().post(path, data=form, headers={"X-CSRFToken": self._browser.cookies["crewroom_csrf"]})
        assert response.status_code < 400, f"POST {path} gave {response.status_code}: {response.text[:500]}"
        return response

    def open_approvals(self, run_id):
        return [a for a in self.all(f"/v1/runs/{run_id}/approvals") if a["allowed"] is None and not a["closed"]]

    def answer(self, run_id, *, allow, seconds=60):
        """Waits for the run to ask, allows or refuses the call, and returns it. No token can do this."""
        approval = wait_for("a request to answer", lambda: self.open_approvals(run_id), seconds)[0]
        self.submit(f"/w/{self.workspace}/approvals/{approval['id']}", decision="allow" if allow else "refuse")
        return approval["call"]


class Installation:
    """Uses PostgreSQL and Redis when the suite does, with a database of its own in each."""

    program = CREWROOM

    def __init__(self, folder, env=None, *, from_nothing=False):
        self.from_nothing = from_nothing  # so the server migrates for itself
        self.folder, self.data, self.port = Path(folder), Path(folder) / "data", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log, self.processes = self.folder / "log", []
        (self.folder / "home").mkdir(parents=True, exist_ok=True)
        # No coding tool, key or sign-in of the developer's is within reach unless a test passes it.
        self.env = {"PATH": os.defpath, "HOME": str(self.folder / "home"), "LANG": "C.UTF-8", **_own_services()}
        self.own_database = self.env.get("DATABASE_URL")
        self.env |= env or {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes):
            self.stop(process)
        print(self.output())  # pytest shows it when the test fails

    def output(self):
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def spawn(self, *arguments, env=None):
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [self.program, *map(str, arguments)],
                env=self.env | (env or {}),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def command(self, *arguments, env=None):
        return subprocess.run(
            [self.program, *map(str, arguments)],
            env=self.env | (env or {}),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def start(self, *arguments):
        """Starts the server, or starts it again on the same data and port."""
        self.launch(*arguments)
        wait_for("the server", self.is_ready, 60)
        return self

    def launch(self, *arguments, env=None):
        if not (self.from_nothing or self.data.exists()):
            if "DATABASE_URL" not in self.env:
                copy_migrated_database(self.data / DATABASE)
            elif self.env["DATABASE_URL"] == self.own_database:
                fill_if_empty(self.own_database)
        where = ("--data-dir", self.data, "--port", self.port)
        self.server = self.spawn("up", *where, "--no-browser", *arguments, env=env)

    def printed_link(self):
        return wait_for("a link", lambda: re.findall(r"http\S+/(?:first-run|sign-in)/\S+", self.output()))[-1]

    def person(self, name, role="member", workspace="acme"):
        email = f"{name.lower()}@example.com"
        added = self.admin(
            *("add-user", "--data-dir", self.data, "--json"),
            *("--workspace", workspace, "--email", email, "--name", name, "--role", role),
        )
        return Person(self, email=email, workspace=workspace, **json.loads(added))

    def admin(self, *arguments):
        done = self.command("admin", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start_daemon(self, person, *arguments, state="daemon", env=None):
        credentials = {"CREWROOM_URL": self.url, "CREWROOM_TOKEN": person.token}
        return self.spawn("daemon", "--state-dir", self.folder / state, *arguments, env=credentials | (env or {}))

    def command_tools(self, **scripts):
        """The daemon's arguments that offer each shell script as a command tool."""
        arguments = []
        for name, script in scripts.items():
            (self.folder / f"{name}.sh").write_text(script + "\n")
            arguments += ["--command", f"{name}=sh {self.folder / name}.sh"]
        return arguments

    def stop(self, process, how=signal.SIGTERM):
        if process.poll() is None:
            process.send_signal(how)
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def is_ready(self):
        assert self.server.poll() is None, f"crewroom up ended: {self.output()[-2000:]}"
        try:
            return httpx2.get(f"{self.url}/healthz", trust_env=False, verify=False).status_code == 200
        except httpx2.TransportError:
            return False


def _own_services():
    services = {}
    if url := os.environ.get("DATABASE_URL"):
        name = f"crewroom_{uuid4().hex}"
        with psycopg.connect(url, autocommit=True) as database:
            database.execute(f"CREATE DATABASE {name}")
        services["DATABASE_URL"] = urlsplit(url)._replace(path=f"/{name}").geturl()
    if url := os.environ.get("REDIS_URL"):
        services["REDIS_URL"] = urlsplit(url)._replace(path=f"/{random.SystemRandom().randrange(1, 4096)}").geturl()
    return services
