"""Crewroom as it runs in production: PostgreSQL, Redis, and web servers behind nginx, workers and schedulers.

with Cluster(folder, webs=2, workers=2) as cluster:
    ada = cluster.start().person("Ada", "owner")
    cluster.webs[0].kill()
    cluster.redis.pause()
"""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import psycopg
from cryptography.fernet import Fernet
from redis import Redis, RedisError

from tests.support.installation import CREWROOM, Installation, wait_for
from tests.support.nginx import listens, nginx_command

_given_ports = set()


def lasting_port():
    """Below those that the system gives to connections, one of which could take it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            if port not in _given_ports:
                _given_ports.add(port)
                return port


class Part:
    """One process, with its children. It keeps its port and its log from one start to the next."""

    stop_signal = signal.SIGTERM

    def __init__(self, cluster, name):
        self.cluster, self.name, self.port = cluster, name, lasting_port()
        self.log, self.process, self.is_paused = cluster.folder / f"{name}.log", None, False
        self.env, self.options = {}, {}

    def __repr__(self):
        return self.name

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def launch(self):
        assert not self.is_running, f"{self} is running already"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command())),
                env=self.cluster.env | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **{"cwd": self.cluster.folder} | self.options,
            )
        return self

    def start(self):
        return self.launch().wait_until_ready()

    def wait_until_ready(self, seconds=120):
        def probe():
            assert self.is_running, f"{self} ended: {self.output()[-2000:]}"
            return self.is_ready()

        wait_for(self.name, probe, seconds)
        return self

    def stop(self, seconds=40):
        """As a supervisor does. Returns its exit status."""
        if self.is_running:
            self.resume()
            self.process.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(seconds)
            self.kill()
        return self.process and self.process.returncode

    def restart(self):
        self.stop()
        return self.start()

    def kill(self):
        if self.is_running:
            self.pause()  # so that it makes no child meanwhile
            children = self._signal(signal.SIGKILL)
            self.process.wait()
            wait_for(f"the children of {self} to end", lambda: not any(map(_is_alive, children)))
        self.is_paused = False

    def pause(self):
        self._signal(signal.SIGSTOP)
        self.is_paused = True

    def resume(self):
        self._signal(signal.SIGCONT)
        self.is_paused = False

    def output(self):
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def _signal(self, number):
        if not self.is_running:
            return []
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(number)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.send_signal(number)
        return children


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Role(Part):
    """`crewroom web`, `worker` or `scheduler`. Its `url` answers /healthz and /readyz."""

    def __init__(self, cluster, role, number):
        super().__init__(cluster, f"{role}-{number}")
        self.role, self.url, self.arguments = role, f"http://127.0.0.1:{self.port}", []

    def command(self):
        return [CREWROOM, self.role, "--port" if self.role == "web" else "--health-port", self.port, *self.arguments]

    def readiness(self):
        return httpx2.get(f"{self.url}/readyz", trust_env=False, verify=False, timeout=10)

    def is_ready(self):
        with suppress(httpx2.TransportError):
            return listens("127.0.0.1", self.port) and self.readiness().status_code == 200
        return False


class Postgres(Part):
    stop_signal = signal.SIGINT  # SIGTERM would wait for its clients

    def __init__(self, cluster, *, fsync):
        super().__init__(cluster, "postgres")
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        assert found, "This test needs PostgreSQL (Debian: apt-get install postgresql)."
        self.programs, self.fsync = Path(found).resolve().parent, fsync
        self.url = f"postgres://crewroom@127.0.0.1:{self.port}/postgres"
        self.data = Path(tempfile.mkdtemp(prefix="crewroom-postgres-"))  # where its own user can reach it
        self.options = {"cwd": self.data}
        if os.getuid() == 0:  # it won't run as root
            shutil.chown(self.data, "postgres")
            self.options |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        settings = ["--username", "crewroom", "--auth", "trust", "--encoding", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", self.data, *settings], check=True, stdout=subprocess.DEVNULL, **self.options
        )

    def command(self):
        settings = ["listen_addresses=127.0.0.1", "max_connections=200", f"fsync={'on' if self.fsync else 'off'}"]
        return [self.programs / "postgres", "-D", self.data, "-p", self.port, "-k", "", *(f"--{s}" for s in settings)]

    def is_ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=2):
            return True
        return False


class RedisServer(Part):
    """It saves nothing, so a restart wipes it too."""

    def __init__(self, cluster):
        super().__init__(cluster, "redis")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        program = shutil.which("redis-server")
        assert program, "This test needs Redis (Debian: apt-get install redis-server)."
        return [program, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def wipe(self):
        with Redis.from_url(self.url, socket_timeout=5) as redis:
            redis.flushall()

    def is_ready(self):
        with suppress(RedisError), Redis.from_url(self.url, socket_timeout=2) as redis:
            return listens("127.0.0.1", self.port) and redis.ping()
        return False


class Nginx(Part):
    def command(self):
        upstreams = [web.port for web in self.cluster.webs]
        return nginx_command(self.cluster.folder / "nginx", "127.0.0.1", self.port, upstreams, https=False)

    def is_ready(self):
        return listens("127.0.0.1", self.port)


class Cluster(Installation):
    """With `own_services=False` it uses the suite's PostgreSQL and Redis if there are any, which can't be stopped."""

    def __init__(self, folder, env=None, *, webs=2, workers=2, schedulers=1, own_services=True, fsync=False):
        super().__init__(folder, env)
        self.webs = [Role(self, "web", n + 1) for n in range(webs)]
        self.workers = [Role(self, "worker", n + 1) for n in range(workers)]
        self.schedulers = [Role(self, "scheduler", n + 1) for n in range(schedulers)]
        self.nginx, self.postgres, self.redis = Nginx(self, "nginx"), None, None
        self.port, self.url = self.nginx.port, f"http://127.0.0.1:{self.nginx.port}"
        if own_services or not {"DATABASE_URL", "REDIS_URL"} <= self.env.keys():
            self.postgres, self.redis = Postgres(self, fsync=fsync), RedisServer(self)
            self.env |= {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}
        self.env = {
            "CREWROOM_PUBLIC_URL": self.url,
            "CREWROOM_SECRET_KEY": Fernet.generate_key().decode(),
            "CREWROOM_ENCRYPTION_KEY": Fernet.generate_key().decode(),
            "CREWROOM_DATA_DIR": str(self.data),
            "CREWROOM_DATA_DIR_IS_SHARED": "true",
            "CREWROOM_TRUSTED_PROXIES": "127.0.0.1",
        } | self.env

    @property
    def services(self):
        return [part for part in (self.postgres, self.redis) if part]

    @property
    def roles(self):
        return [*self.webs, *self.workers, *self.schedulers]

    @property
    def parts(self):
        return [*self.services, *self.roles, self.nginx]

    def __exit__(self, *_):
        for process in reversed(self.processes):
            self.stop(process)
        for part in (*self.roles, self.nginx):
            part.kill()
        for part in self.services:
            part.stop()
        if self.postgres:
            shutil.rmtree(self.postgres.data, ignore_errors=True)
        print(self.output())  # pytest shows it when the test fails

    def output(self):
        """Of the daemons, and then of each part."""
        return "".join([super().output(), *(f"\n== {part}\n{part.output()}" for part in self.parts)])

    def start(self):
        """Migrates, and starts whatever isn't running."""
        self.start_parts(self.services)
        migrated = self.command("migrate")
        assert migrated.returncode == 0, migrated.stderr
        self.start_parts([*self.roles, self.nginx])
        return self

    def start_parts(self, parts):
        for part in [part.launch() for part in parts if not part.is_running]:
            part.wait_until_ready()

    def is_ready(self):
        return all(part.is_running and part.is_ready() for part in self.parts)
