"""A real server under caps on memory and CPU time, and short ways to send it things. A cap that is passed ends it."""

import hmac
import json
import math
import re
import resource
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import httpx2
import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from crewroom import protocol
from tests.support.installation import wait_for
from tests.support.providers import add_provider

MORE_MEMORY = 768 * 2**20  # than it has once started; each thread's stack counts 8 MiB
PART = 3 * 2**20
HELLO = protocol.Hello(
    name="laptop", max_runs=100, tools=[protocol.Tool(name="shell", label="Shell", kind="command")], leases=[]
)


@dataclass
class Reply:
    status: int
    text: str

    @property
    def json(self):
        assert self.status < 300, self.text[:500]
        return json.loads(self.text)


def cap_memory(process, more=MORE_MEMORY):
    process.rlimit(resource.RLIMIT_CORE, (0, 0))
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + more,) * 2)


def cap_cpu(process, seconds):
    used = sum(process.cpu_times()[:2])
    process.rlimit(resource.RLIMIT_CPU, (math.ceil(used + seconds), resource.RLIM_INFINITY))


def eventually(what, probe):
    """The caps judge time, so this is patient, and asks seldom enough to cost the server little."""
    return wait_for(what, lambda: probe() or time.sleep(0.3), 600)


class Line:
    """A daemon's socket, on which the test plays the daemon."""

    def __init__(self, socket):
        self.socket = socket
        self.ask(HELLO, "welcome")

    def ask(self, message, answer):
        self.socket.send(message.model_dump_json())
        return next(heard for heard in map(protocol.server_messages.validate_json, self.socket) if heard.type == answer)

    def start(self):
        [work] = eventually("a run", lambda: self.ask(protocol.Claim(free_slots=1), "assign").assignments)
        self.ask(protocol.Report(lease=work.lease, first_seq=1, events=[protocol.Started()]), "ack")
        return work

    def repeat(self, work, times, request):
        """Returns the last reply."""
        for number in range(times):
            self.ask(protocol.Heartbeat(leases=[work.lease]), "pulse")
            reply = request(work, number)
        return reply

    def finish(self, work, answer="Done."):
        ended = protocol.Finished(outcome="succeeded", answer=answer)
        self.ask(protocol.Report(lease=work.lease, first_seq=2, events=[ended]), "ack")


class Capped:
    def __init__(self, installation, model):
        self.installation = installation
        self.person, self.model, self.url = installation.person("Olive", "owner"), model, installation.url
        self.server, self.numbers = psutil.Process(installation.server.pid), count()
        self._keys, self._agents, self._made = [], [], {}
        self.processes = [self.server]
        cap_memory(self.server)
        pairing = self.post("/v1/daemons/pair", machine_key="k" * 16, name="laptop")
        self.daemon, self.key = pairing.json["token"], self.issue().json["key"]
        self.daemon_frame(0)
        self.runtime = next(row["id"] for row in self.person.all("/v1/runtimes") if row["tool"] == "shell")
        self.bot, self.aide = self.agent().json, self.agent().json

    def allow_cpu(self, seconds):
        self.seconds = seconds
        for process in self.processes:
            cap_cpu(process, seconds)

    def raw(self, path, content, *, chunked=False, token=None, headers=None, http=None):
        """In chunks it has no Content-Length."""
        sent = (content[start : start + 2**16] for start in range(0, len(content), 2**16)) if chunked else content
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"} | (
            headers or {}
        )
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        reply = (http or self.person.http).post(path, content=sent, headers=headers, timeout=None)
        return Reply(reply.status_code, reply.text)

    def post(self, path, /, **body):
        return self.raw(path, json.dumps(body, ensure_ascii=False).encode())

    def patch(self, path, /, **body):
        reply = self.person.http.patch(path, json=body, timeout=None)
        return Reply(reply.status_code, reply.text)

    def page(self, path):
        return self.person.browser().get(f"/w/acme{path}", timeout=None).raise_for_status().text

    def form(self, path, content):
        browser = self.person.browser()
        headers = {"X-CSRFToken": browser.cookies["crewroom_csrf"], "HX-Request": "true"}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        return self.raw(f"/w/acme{path}", content, headers=headers, http=browser)

    def named(self, path, fields, **usual):
        return self.post(path, **{"name": f"made-{next(self.numbers)}", **usual, **fields})

    def issue(self, **fields):
        return self.post("/v1/issues", **{"title": "A"} | fields)

    def agent(self, **fields):
        return self.named("/v1/agents", fields, runtime=self.runtime)

    def skill(self, **fields):
        return self.named("/v1/skills", fields, description="Reads.", content_md="# A")

    def skills(self, content):
        return self.raw("/v1/skills/uploads?name=a.zip&replace=true", content)

    def team(self, **fields):
        return self.named("/v1/teams", fields, leader=self.bot["id"], members=[{"member": self.aide["id"]}])

    def cases(self, cases, agent=None):
        return self.named(f"/v1/agents/{(agent or self.bot)['id']}/test-sets", {}, cases=cases)

    def automation(self, keep=True, **fields):
        reply = self.named("/v1/automations", fields, agent=self.bot["id"], prompt="Sum it up.")
        if reply.status == 201 and not keep:
            self.person.call("DELETE", f"/v1/automations/{reply.json['id']}")
        return reply

    def keys(self, many):
        self._keys += [self.issue().json["key"] for _ in range(many + 1 - len(self._keys))]
        return self._keys[:many]

    def agents(self, many):
        self._agents += [self.agent().json["id"] for _ in range(many + 1 - len(self._agents))]
        return self._agents[:many]

    def up_to(self, total, make, made=0):
        """Makes as many more as are missing, and returns the last reply."""
        replies = [make(number) for number in range(self._made.get(make.__code__, made), total)]
        self._made[make.__code__] = total
        assert all(reply.status < 300 for reply in replies[:-1])
        return replies[-1]

    @cached_property
    def chat(self):
        return self.post("/v1/chats", agent=self.bot["id"]).json["id"]

    @cached_property
    def project(self):
        return self.named("/v1/projects", {}).json["id"]

    @cached_property
    def provider(self):
        return add_provider(self.person, self.model, "openai")["id"]

    @cached_property
    def hook(self):
        id = self.automation(trigger="webhook").json["id"]
        return id, self.post(f"/v1/automations/{id}/secret").json["secret"]

    def deliver(self, body, chunked=False):
        id, secret = self.hook
        signature = {"X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"}
        return self.raw(f"/hooks/{id}", body, chunked=chunked, headers=signature)

    def read_whole(self, manifest):
        """For a manifest that can't be both sound and so large: it is enough that no limit stopped the reading."""
        reply = self.raw("/v1/agents/validate", manifest)
        return Reply(200, "") if reply.status == 400 and "at most" not in reply.text else reply

    def imported(self, content):
        if (begun := self.post("/v1/imports", name="old", size=len(content))).status != 201:
            return begun
        path = f"/v1/imports/{begun.json['id']}"
        for offset in range(0, len(content), PART):
            assert self.raw(f"{path}/parts?offset={offset}", content[offset : offset + PART]).status == 200

        def at_rest():
            return job if (job := self.person.get(path))["state"] not in ("checking", "writing") else time.sleep(0.5)

        if wait_for("the check", at_rest, 3000)["state"] == "ready":
            self.post(f"{path}/start")
        job = wait_for("the import", at_rest, 3000)
        return Reply(
            200 if job["state"] == "done" and not job["skipped"] else 400, f"{job['problem']} {job['skipped']}"
        )

    def batch(self, content, **plan):
        if (file := self.raw("/v1/files?name=sheet", content)).status != 201:
            return file
        reply = self.post("/v1/batches", agent=self.bot["id"], file=file.json["id"], **plan)
        return Reply(400, reply.text[:3000]) if '"faults":[{' in reply.text or '"rows":0' in reply.text else reply

    def run_with_files(self, sizes):
        form = [{"name": f"f{place}", "label": f"F{place}", "type": "file"} for place in range(len(sizes))]
        files = {}
        for field, size in zip(form, sizes, strict=True):
            if (field["name"], size) not in self._made:
                self._made[field["name"], size] = self.raw("/v1/files?name=a", bytes(size)).json["id"]
            files[field["name"]] = self._made[field["name"], size]
        return self.post(f"/v1/agents/{self.agent(input_form=form).json['id']}/runs", input=files)

    def wrong_password(self, _):
        with httpx2.Client(base_url=self.url, trust_env=False, timeout=None) as browser:
            browser.get("/sign-in")
            form = {"login": self.person.email, "password": "not the one"}
            page = browser.post("/sign-in", data=form, headers={"X-CSRFToken": browser.cookies["crewroom_csrf"]}).text
        return Reply(429, re.search(r"Too many[^<]*", page)[0]) if "Too many" in page else Reply(200, "")

    def cancel_all(self):
        for kind in ("batches", "team-runs", "runs"):
            for row in self.person.all(f"/v1/{kind}?limit=200"):
                if row.get("status") not in ("succeeded", "failed", "cancelled"):
                    self.post(f"/v1/{kind}/{row['id']}/cancel")

    @contextmanager
    def line(self):
        """Earlier runs are ended first, so the next that it is given is the case's own."""
        self.cancel_all()
        with self._socket(protocol.SOCKET_PATH, {"Authorization": f"Bearer {self.daemon}"}) as socket:
            yield Line(socket)

    def at_work(self, times, request, **settings):
        """Starts a run, and makes this request of it so many times. Returns the last reply."""
        agent = self.agent(**{"mcp_servers": [{"name": "shop", "command": "shop"}]} | settings).json
        with self.line() as line:
            self.post(f"/v1/agents/{agent['id']}/runs", input="Hello")
            return line.repeat(line.start(), times, request)

    def use(self, work, tool, path="/mcp", /, **arguments):
        """Over MCP, with the run's token."""
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        result = self.raw(path, json.dumps(call).encode(), token=work.token).json["result"]
        return Reply(400 if result.get("isError") else 200, result["content"][0]["text"])

    def ask_question(self, work, number):
        return self.raw("/v1/run/questions", json.dumps({"question": f"{number}?"}).encode(), token=work.token)

    def call_tool(self, work, number, value=""):
        call = {"server": "shop", "tool": "buy", "arguments": {"a": value or number}, "digest": str(number)}
        reply = self.raw(
            "/v1/daemons/calls", json.dumps(call | {"lease": dict(work.lease)}).encode(), token=self.daemon
        )
        return Reply(409, reply.text) if re.search("at most|too many", reply.json["refusal"]) else reply

    def daemon_frame(self, size, pieces=1):
        hello = HELLO.model_dump_json().ljust(size)
        step = math.ceil(len(hello) / pieces)
        message = [hello[start : start + step] for start in range(0, len(hello), step)] if pieces > 1 else hello
        return self._frame(protocol.SOCKET_PATH, {"Authorization": f"Bearer {self.daemon}"}, message, "welcome")

    def browser_frame(self, size):
        cookie = f"crewroom_session={self.person.browser().cookies['crewroom_session']}"
        return self._frame("/w/acme/live", {"Cookie": cookie, "Origin": self.url}, "{}".ljust(size), "topics")

    def _socket(self, path, headers):
        return connect(self.url.replace("http", "ws") + path, additional_headers=headers, proxy=None, open_timeout=60)

    def _frame(self, path, headers, message, answer):
        with self._socket(path, headers) as socket:
            try:
                socket.send(message)
                assert answer in socket.recv(60)
            except ConnectionClosed as closed:
                return Reply(413, str(closed))
        return Reply(200, "")
