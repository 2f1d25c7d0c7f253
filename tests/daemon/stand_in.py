"""The server's end of the socket, played by a test, for orders and faults that the real one can't be made to give."""

import json
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from uuid import uuid4

import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from crewroom import protocol

RUN_TOKEN = "run-token-5f3a9c1e7b2d"


def wait_for(probe, seconds=20):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)
    return found


def processes_in(folder):
    """Found by where they work, which doesn't depend on how the daemon tracks them."""
    found = psutil.process_iter(["cwd", "cmdline"])
    return [process for process in found if (process.info["cwd"] or "").startswith(str(folder))]


class StandIn:
    def __init__(self, folder):
        self.folder, self.state = folder, folder / "state"
        self.received, self.queue, self.daemons = [], [], []
        self.events = defaultdict(list)
        self.ignored = set()  # types of message that get no reply
        self.downloads = {}  # a route → the status and text of each reply in turn
        self.lock = threading.RLock()
        self.socket = None
        options = {"max_size": protocol.MAX_FRAME_BYTES, "ping_interval": None, "process_request": self.download}
        self.server = serve(self.handle, "127.0.0.1", 0, **options)
        self.url = f"http://127.0.0.1:{self.server.socket.getsockname()[1]}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.state.mkdir()
        (self.state / "credentials.json").write_text(json.dumps({"url": self.url, "token": "daemon-token"}))

    def download(self, connection, request):
        return connection.respond(*self.downloads[request.path].pop(0)) if request.path in self.downloads else None

    def handle(self, socket):
        self.socket = socket
        try:
            for frame in socket:
                message = protocol.daemon_messages.validate_json(frame)
                with self.lock:
                    if message.type not in self.ignored and (reply := self.reply_to(message)):
                        socket.send(reply.model_dump_json())
                    self.received.append(message)
        except ConnectionClosed:
            pass

    def reply_to(self, message):
        match message:
            case protocol.Hello():
                return protocol.Welcome()
            case protocol.Heartbeat():
                return protocol.Pulse()
            case protocol.Claim(free_slots=free):
                given, self.queue = self.queue[:free], self.queue[free:]
                return protocol.Assign(assignments=given)
            case protocol.Report(lease=lease, first_seq=first):
                stored = self.events[lease]
                if first <= len(stored) + 1:
                    stored += message.events[len(stored) + 1 - first :]
                return protocol.Ack(lease=lease, seq=len(stored))
        return None

    def send(self, message):
        self.socket.send(message.model_dump_json())

    def all(self, kind):
        return [message for message in self.received if isinstance(message, kind)]

    def spawn(self, *flags, env=(), **options):
        own = {name: value for name, value in os.environ.items() if not name.startswith("CREWROOM_")}
        command = [sys.executable, "-m", "crewroom", "daemon", "--state-dir", self.state, *flags]
        with (self.folder / "log").open("a") as log:
            self.daemon = subprocess.Popen(command, env=own | dict(env), stderr=log, **options)
        self.daemons.append(self.daemon)
        return self.daemon

    def start(self, *flags, env=(), **scripts):
        """Starts a real daemon, with each shell script as a command tool."""
        for name, script in scripts.items():
            (self.folder / f"{name}.sh").write_text(script)
            flags += ("--command", f"{name}=sh {self.folder / name}.sh")
        claims = len(self.all(protocol.Claim))
        self.spawn("--no-detect", "--sandbox=ask", *flags, env=env)
        wait_for(lambda: len(self.all(protocol.Claim)) > claims)

    def assignment(self, tool, **fields):
        lease = protocol.Lease(run=uuid4().hex, attempt=1)
        defaults = {"token": RUN_TOKEN, "conversation": uuid4().hex, "prompt": "Hello"}
        return protocol.Assignment(lease=lease, tool=tool, **(defaults | fields))

    def assign(self, tool, **fields):
        assignment = self.assignment(tool, **fields)
        with self.lock:
            self.queue.append(assignment)
        self.send(protocol.Wake())
        return RunView(self, assignment)

    def log(self):
        return (self.folder / "log").read_text()

    def close(self):
        for daemon in self.daemons:
            daemon.terminate()
            daemon.wait(10)
        self.server.shutdown()


class RunView:
    def __init__(self, server, assignment):
        self.server, self.lease, self.conversation = server, assignment.lease, assignment.conversation
        self.folder = server.state / "work" / assignment.conversation

    def events(self, *kinds):
        return [event for event in self.server.events[self.lease] if not kinds or event.kind in kinds]

    def text(self, kind):
        return "".join(event.text for event in self.events(kind))

    def result(self, seconds=20):
        """Without how long it took."""
        return wait_for(lambda: self.events("finished"), seconds)[0].model_copy(update={"seconds": 0})

    def question(self, number=1):
        return wait_for(lambda: self.events("permission_asked")[number - 1 :])[0]

    def decide(self, allowed, number=1):
        self.server.send(protocol.Decision(lease=self.lease, id=self.question(number).id, allowed=allowed))

    def stop(self, forget=False):
        self.server.send(protocol.Stop(lease=self.lease, forget=forget))
