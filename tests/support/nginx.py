"""Real nginx, configured from the sample in deploy/."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

SAMPLE = Path(__file__).parents[2] / "deploy/nginx.conf"


def nginx_command(folder, host, port, upstream_ports, *, https, redirect_port=None):
    """Writes its configuration to the folder, and with `https` a certificate.pem that a client has to trust."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert nginx, "This test needs nginx (Debian: apt-get install nginx-light)."
    folder.mkdir(exist_ok=True)
    site = SAMPLE.read_text().replace("listen 443 ssl", f"listen {host}:{port}{' ssl' if https else ''}")
    if redirect_port:
        site = site.replace("listen 80;", f"listen {host}:{redirect_port};")
    else:
        site = re.sub(r"server \{\n +listen 80;[^}]*\}", "", site)
    assert all(where.startswith(f"{host}:") for where in re.findall(r"^ *listen (\S+)", site, re.M)), site
    site = site.replace("/var/log/nginx", str(folder))
    site = re.sub(
        r"(?: +server 127\.0\.0\.1:\d+(.*)\n)+",
        lambda lines: "".join(f"server 127.0.0.1:{upstream}{lines[1]}\n" for upstream in upstream_ports),
        site,
    )
    if https:
        request = f"req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN={host} -addext subjectAltName=IP:{host}"
        files = ["-keyout", "key.pem", "-out", "certificate.pem"]
        subprocess.run(["openssl", *request.split(), *files], cwd=folder, check=True, capture_output=True)
    site = site.replace("/etc/ssl/crewroom", str(folder)) if https else re.sub(r" +ssl_.*\n", "", site)
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{ worker_connections 8192; }}\n"
        f"http {{ {scratch}\n{site} }}"
    )
    return [nginx, "-e", "stderr", "-c", str(folder / "nginx.conf")]


def listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
