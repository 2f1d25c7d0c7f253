"""Crewroom in its two sizes, each as named parts that can be struck."""

import sqlite3
from contextlib import closing, suppress

import httpx2
import psycopg

from crewroom.data_folder import DATABASE
from tests.support.cluster import Cluster, Part
from tests.support.installation import CREWROOM, Installation
from tests.support.migrated import copy_migrated_database


class Alone(Part):
    """A signal reaches only the process itself. What it started is for Crewroom to end."""

    def _signal(self, number):
        if self.is_running:
            self.process.send_signal(number)
        return []


class Daemon(Alone):
    def __init__(self, system, name, person, arguments):
        super().__init__(system, name)
        self.arguments = ["--state-dir", system.folder / name, "--name", name, *arguments]
        self.env = {"CREWROOM_URL": system.url, "CREWROOM_TOKEN": person.token}

    def command(self):
        self.earlier = len(self.output())
        return [CREWROOM, "daemon", *self.arguments]

    def is_ready(self):
        return "Connected to" in self.output()[self.earlier :]


class Server(Alone):
    def command(self):
        return [CREWROOM, "up", "--data-dir", self.cluster.data, "--port", self.port, "--no-browser"]

    def is_ready(self):
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.cluster.url}/healthz", trust_env=False, verify=False).is_success
        return False


class WithDaemons:
    def add_daemon(self, name, person, *arguments):
        self.named[name] = Daemon(self, name, person, arguments).launch()

    def __exit__(self, *_):
        for part in reversed(self.named.values()):
            if isinstance(part, Alone):
                part.stop(10)
        super().__exit__()

    def output(self):
        return ""  # the logs are long, and stay in the folder


class Production(WithDaemons, Cluster):
    def __init__(self, folder, env):
        super().__init__(folder, env, webs=2, workers=2)
        self.named = {part.name: part for part in self.parts}

    def sql(self, statement):
        with psycopg.connect(self.postgres.url, connect_timeout=20, options="-c timezone=UTC") as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []


class Embedded(WithDaemons, Installation):
    def __init__(self, folder, env):
        super().__init__(folder, env)
        for service in ("DATABASE_URL", "REDIS_URL"):
            self.env.pop(service, None)
        self.named = {"server": Server(self, "server")}
        self.url = f"http://127.0.0.1:{self.named['server'].port}"
        self.env["CREWROOM_LOCAL_URL"] = self.url

    def start(self):
        copy_migrated_database(self.data / DATABASE)
        self.named["server"].start()
        return self

    def sql(self, statement):
        with closing(sqlite3.connect(self.data / DATABASE, timeout=60, autocommit=True)) as database:
            return database.execute(statement).fetchall()


SYSTEMS = {"production": Production, "embedded": Embedded}
