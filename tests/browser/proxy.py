"""Real nginx with the sample in deploy/, in front of an installation, on another loopback address."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.installation import free_port, wait_for

HOST = "127.0.0.2"
SAMPLE = Path(__file__).parents[2] / "deploy/nginx.conf"


@contextmanager
def https_proxy(installation):
    """Yields its URL, and the certificate that a client has to trust."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert nginx, "This test needs nginx (Debian: apt-get install nginx-light)."
    folder, port = installation.folder / "nginx", free_port()
    folder.mkdir()
    request = f"req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN={HOST} -addext subjectAltName=IP:{HOST}"
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run(["openssl", *request.split(), *files], cwd=folder, check=True, capture_output=True)
    site = (
        SAMPLE.read_text()
        .replace("listen 443", f"listen {HOST}:{port}")
        .replace("/etc/ssl/crewroom", str(folder))
        .replace("127.0.0.1:8420", f"127.0.0.1:{installation.port}")
    )
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
    )
    with subprocess.Popen([nginx, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            wait_for("nginx", lambda: _listens(port))
            yield f"https://{HOST}:{port}", folder / "certificate.pem"
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
