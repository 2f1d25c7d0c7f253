"""A real S3 server on loopback: SeaweedFS, which `with-services` puts on PATH."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

import httpx2

from tests.support.installation import wait_for

ACCESS_KEY, SECRET_KEY = "crewroom", "a/secret+key"
_PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


class S3Server:
    def __init__(self, folder):
        self.folder, self.program = folder, shutil.which("weed")
        assert self.program, "weed is not on PATH. Run this under tests/support/with-services."
        with ExitStack() as held:
            sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _PORTS]
            self.ports = {name: probe.getsockname()[1] for name, probe in zip(_PORTS, sockets, strict=True)}
        self.url = f"http://127.0.0.1:{self.ports['s3.port']}"

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identities = [{"name": "crewroom", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        flags = self.ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 500,
            "volume.max": 50,
            "s3": "true",
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
        }
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                [self.program, "server", *(f"-{name}={value}" for name, value in flags.items())],
                # For a second volume it would wait out its first 15 s.
                env={"PATH": os.defpath, "HOME": str(self.folder), "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"},
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for("the S3 server", self._is_ready, 90)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        for part in ("master", "volume", "filer", "s3"):  # no flag moves these
            Path(f"/tmp/seaweedfs-{part}-grpc-{self.ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)

    def env(self):
        """For a new prefix in its one bucket."""
        return {
            "CREWROOM_S3_URL": f"{self.url}/files/{uuid4().hex}",
            "CREWROOM_S3_ACCESS_KEY": ACCESS_KEY,
            "CREWROOM_S3_SECRET_KEY": SECRET_KEY,
        }

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with suppress(httpx2.TransportError), httpx2.Client(trust_env=False, timeout=30) as client:
            client.get(self.url)
            # To its filer, which needs no signature, a bucket is a folder.
            first = f"http://127.0.0.1:{self.ports['filer.port']}/buckets/files/first"
            return client.put(first, content=b"x").is_success
