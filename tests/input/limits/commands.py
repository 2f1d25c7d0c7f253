"""The limits that an operator's command meets. The command has caps of its own."""

import sqlite3
from contextlib import closing

import psutil
import psycopg

from crewroom.data_folder import DATABASE
from tests.input.capped import MORE_MEMORY, Reply, cap_cpu, cap_memory
from tests.input.limits.limit import Limit


def admin(c, *arguments, env=None, memory=MORE_MEMORY):
    said = len(c.installation.output())
    process = c.installation.spawn("admin", *arguments, "--data-dir", c.installation.data, env=env)
    cap_memory(psutil.Process(process.pid), memory)
    cap_cpu(psutil.Process(process.pid), c.seconds)
    return Reply({0: 200, 1: 400}.get(process.wait(), 500), c.installation.output()[said:])


def with_a_secret(c, size):
    (secret := c.installation.folder / "secret").write_text("s" * size)
    return admin(c, "backup", c.installation.folder / "backup", env={"CREWROOM_METRICS_TOKEN_FILE": str(secret)})


def backed_up(c, size):
    """No request makes so large a row, so it is put in the database. A row is held whole, in several forms."""
    assert c.project
    if url := c.installation.env.get("DATABASE_URL"):
        database, filler = psycopg.connect(url), f"repeat('0', {size})"
    else:
        database = sqlite3.connect(c.installation.data / DATABASE, timeout=60)
        filler = f"printf('%.{size}c', '0')"
    with closing(database):
        database.execute(f"UPDATE workspace_project SET brief = {filler}")
        database.commit()
    return admin(c, "backup", c.installation.folder / "backup", memory=5 * size)


LIMITS = [
    Limit("A secret in a", "16 KiB", with_a_secret),
    Limit("A row in a [backup]", "256 MiB", backed_up, slack=1000),
]
