import atexit
import gc
import os
import shutil
import tempfile

gc.set_threshold(20_000)  # as the server does
os.environ["CREWROOM_DATA_DIR"] = tempfile.mkdtemp(prefix="crewroom-tests-")
atexit.register(shutil.rmtree, os.environ["CREWROOM_DATA_DIR"], ignore_errors=True)

from crewroom.settings import *  # noqa: E402, F403
from crewroom.settings import DATA_DIR, DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # On disk, as in use: tests of races need real locking between connections.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
