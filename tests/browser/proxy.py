"""Real nginx with the sample in deploy/, in front of an installation, on another loopback address."""

import subprocess
from contextlib import contextmanager

from tests.support.installation import free_port, wait_for
from tests.support.nginx import listens, nginx_command

HOST = "127.0.0.2"


@contextmanager
def https_proxy(installation):
    """Yields its URL, and the certificate that a client has to trust."""
    folder, port = installation.folder / "nginx", free_port()
    with subprocess.Popen(nginx_command(folder, HOST, port, [installation.port], https=True)) as process:
        try:
            wait_for("nginx", lambda: listens(HOST, port))
            yield f"https://{HOST}:{port}", folder / "certificate.pem"
        finally:
            process.terminate()
