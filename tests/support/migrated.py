"""An empty SQLite database that is migrated once and then copied, which saves each test server most of its start."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from crewroom.data_folder import DATABASE

ROOT = Path(__file__).parents[2]


def copy_migrated_database(to):
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(_migrated(), to)


@cache
def _migrated():
    shaping = [ROOT / "requirements.txt", *sorted(ROOT.glob("*/migrations/*.py"))]
    kept = ROOT / ".tools" / f"migrated-{hashlib.sha256(b''.join(map(Path.read_bytes, shaping))).hexdigest()[:16]}"
    kept.parent.mkdir(exist_ok=True)
    with (kept.parent / "migrating").open("w") as lock, tempfile.TemporaryDirectory(dir=kept.parent) as folder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            env = {"PATH": os.defpath, "CREWROOM_DATA_DIR": folder}
            subprocess.run([sys.executable, ROOT / "manage.py", "migrate", "-v0", "--skip-checks"], env=env, check=True)
            assert not list(Path(folder).glob("*-wal"))
            (Path(folder) / DATABASE).rename(kept)
    return kept
