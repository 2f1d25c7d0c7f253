"""A real OpenID provider. It is at localhost and Crewroom at 127.0.0.1, which a browser takes for two sites."""

import socket
import subprocess
from pathlib import Path

from tests.support.installation import free_port, wait_for

PROGRAM = Path(__file__).with_name("provider")
CLIENT_ID, CLIENT_SECRET = "crew:room", "s3cret+with/signs%2B and=more"  # which Basic authentication must encode


class RealProvider:
    def __init__(self, crewroom_url):
        self.port, self.redirect_uri = free_port(), f"{crewroom_url}/sso/callback"
        self.url = f"http://localhost:{self.port}"

    def __enter__(self):
        subprocess.run([PROGRAM, "--install"], check=True)
        self.process = subprocess.Popen([PROGRAM, str(self.port), CLIENT_ID, CLIENT_SECRET, self.redirect_uri])
        return self

    def __exit__(self, *_):
        self.stop()

    def wait_until_ready(self):
        def listens():
            assert self.process.poll() is None, "the provider ended"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_for("the provider", listens, 60)

    def stop(self):
        self.process.kill()
        self.process.wait()
