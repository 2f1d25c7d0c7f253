import json
import subprocess
import sys

import pytest

from tests.support.installation import CREWROOM
from tests.support.migrated import ROOT
from tests.support.s3 import S3Server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


def admin_command(installation, *arguments):
    command = [CREWROOM, "admin", *arguments, "--data-dir", installation.data]
    return subprocess.run(command, env=installation.env, capture_output=True, text=True)


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(done):
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def rows_of(installation):
    env = installation.env | {"CREWROOM_DATA_DIR": str(installation.data)}
    command = [sys.executable, "-m", "tests.support.all_rows"]
    return json.loads(succeeded(subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True)))
