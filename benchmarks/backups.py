"""Backing up a workspace of 100,000 issues while it is served, and restoring it. With DATABASE_URL, also moving it.

Give a number for another size.
"""

import os
import random
import sys
import time
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory

from benchmarks.figures import show
from benchmarks.importing import LOGGING
from benchmarks.tracker import fill
from tests.support.installation import Installation
from tests.support.s3 import S3Server

FILES, FILE_BYTES = 10, 20 * 2**20


def timed(name: str, installation: Installation, *arguments: object) -> None:
    began = time.monotonic()
    process = installation.spawn("admin", *arguments, "--data-dir", installation.data)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, installation.output()[-2000:]
    cpu, peak = used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    show(f"  {name:<34}{time.monotonic() - began:>8.1f}{cpu:>8.1f}{peak:>10.0f}")


def on_sqlite(folder: str) -> Installation:
    installation = Installation(folder, LOGGING)
    installation.env.pop("DATABASE_URL", None)
    return installation


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with TemporaryDirectory() as folder, redirect_stdout(None), on_sqlite(f"{folder}/first") as first:
        person, file = fill(first, size)[0], first.folder / "backup"
        for _ in range(FILES):
            person.http.post(
                "/v1/issues/SHOP-1/attachments?name=a", content=random.randbytes(FILE_BYTES)
            ).raise_for_status()
        show(f"  {'':<34}{'Seconds':>8}{'CPU':>8}{'Peak MiB':>10}")
        timed("Back up SQLite, while serving", first, "backup", file)
        show(f"  The file is {file.stat().st_size / 2**20:,.0f} MiB")
        first.stop(first.server)
        timed("Restore into SQLite", on_sqlite(f"{folder}/second"), "restore", file)
        if os.environ.get("DATABASE_URL"):
            with S3Server(first.folder / "s3") as s3:
                moved = Installation(f"{folder}/moved", s3.env())
                timed("Restore into PostgreSQL and S3", moved, "restore", file)
                timed("Back up PostgreSQL and S3", moved, "backup", file)


if __name__ == "__main__":
    main()
