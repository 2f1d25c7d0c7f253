"""The least that any server could do for a mention: commit one SQLite row, and start a shell."""

import sqlite3
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Floor(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    database: sqlite3.Connection
    script: str

    def do_POST(self) -> None:
        with self.database:
            self.database.execute("INSERT INTO said VALUES (?)", [self.rfile.read(int(self.headers["Content-Length"]))])
        output = subprocess.run(["sh", self.script], capture_output=True, check=True).stdout
        self.send_response(200)
        self.send_header("Content-Length", str(len(output)))
        self.end_headers()
        self.wfile.write(output)

    def log_message(self, *_: object) -> None:
        """Quiet."""


if __name__ == "__main__":
    port, path, Floor.script = sys.argv[1:]
    Floor.database = sqlite3.connect(path)
    Floor.database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE said (body)")
    with HTTPServer(("127.0.0.1", int(port)), Floor) as server:
        print("ready", flush=True)
        server.serve_forever()
