"""An empty database that is migrated once and then copied, which saves each test server most of its start."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from crewroom.data_folder import DATABASE

ROOT = Path(__file__).parents[2]


def copy_migrated_database(to):
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(_migrated(), to)


def fill_if_empty(url):
    """Replaces a database on the suite's PostgreSQL with a copy of a migrated one."""
    with psycopg.connect(url) as database:
        if database.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'").fetchone():
            return
    name, kept = urlsplit(url).path.lstrip("/"), f"migrated_{_shape()}"
    with (
        psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        server.execute("SELECT pg_advisory_lock(hashtext(%s))", [kept])
        if server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [kept]).fetchone():
            server.execute(f"DROP DATABASE {name}")
            server.execute(f"CREATE DATABASE {name} TEMPLATE {kept}")
        else:
            _migrate(CREWROOM_DATA_DIR=folder, DATABASE_URL=url)
            server.execute(f"CREATE DATABASE {kept} TEMPLATE {name}")


@cache
def _migrated():
    kept = ROOT / ".tools" / f"migrated-{_shape()}"
    kept.parent.mkdir(exist_ok=True)
    with (kept.parent / "migrating").open("w") as lock, tempfile.TemporaryDirectory(dir=kept.parent) as folder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            _migrate(CREWROOM_DATA_DIR=folder)
            assert not list(Path(folder).glob("*-wal"))
            (Path(folder) / DATABASE).rename(kept)
    return kept


def _shape():
    shaping = [ROOT / "requirements.txt", *sorted(ROOT.glob("*/migrations/*.py"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, shaping))).hexdigest()[:16]


def _migrate(**env):
    migrate = [sys.executable, ROOT / "manage.py", "migrate", "-v0", "--skip-checks"]
    subprocess.run(migrate, env={"PATH": os.defpath} | env, check=True)
