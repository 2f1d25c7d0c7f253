"""One repository, acme/shop, as an Enterprise Server serves it under /api/v3.

Shapes come from GitHub's description. Paging, ETags, rate limits and signatures follow the prose of docs.github.com.
"""

import hashlib
import hmac
import json
import os
import subprocess
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

from tests.support.github.description import Operation, event
from tests.support.repositories import git

TOKEN = "ghp_s3cretTokenOfTheTests0123456789"
REPO_ID, FORK_ID = 4242, 777
_ids = count(2**33)  # as GitHub's are: too large for 32 bits


def now():
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


class Refusal(Exception):
    def __init__(self, status, message, headers=(), **more):
        self.status, self.headers = status, dict(headers)
        self.body = {"message": message, "documentation_url": "https://docs.github.com/rest", **more}


@dataclass
class Pull:
    number: int
    branch: str
    sha: str
    title: str = "By hand"
    body: str = ""
    base: str = "main"
    draft: bool = False
    repo_id: int = REPO_ID
    mergeable: bool | None = True
    closed_at: str | None = None
    merged_at: str | None = None
    reviews: list = field(default_factory=list)
    comments: list = field(default_factory=list)

    def merge(self):
        self.closed_at = self.merged_at = now()

    def close(self):
        self.closed_at = now()

    def review(self, login, state, body=""):
        review = {"id": next(_ids), "user": {"login": login}, "state": state, "body": body}
        self.reviews.append(review | ({} if state == "PENDING" else {"submitted_at": now()}))
        return review["id"]

    def comment(self, login, body, **more):
        place = {"path": "app.py", "original_line": 2, "diff_hunk": "@@ -1,2 +1,2 @@\n one\n-two\n+2"}
        comment = {"id": next(_ids), "user": {"login": login}, "body": body, "created_at": now(), **place, "line": 2}
        self.comments.append({name: value for name, value in (comment | more).items() if value is not None})

    def listed(self):
        return {
            "number": self.number,
            "html_url": f"https://github.example/acme/shop/pull/{self.number}",
            "title": self.title,
            "state": "closed" if self.closed_at else "open",
            "draft": self.draft,
            "head": {"ref": self.branch, "sha": self.sha, "repo": {"id": self.repo_id}},
            "closed_at": self.closed_at,
            "merged_at": self.merged_at,
        }

    def in_full(self):
        merged = {"merged": bool(self.merged_at), "merged_by": {"login": "grace"} if self.merged_at else None}
        return self.listed() | merged | {"mergeable": self.mergeable}


class GitHub:
    def __init__(self, bare=None):
        """With a bare repository, git can fetch and push it at `clone_url`."""
        self.bare = bare
        self.full_name, self.former_names, self.id, self.token = "acme/shop", set(), REPO_ID, TOKEN
        self.branches = {}  # by name, the commit that was pushed
        self.pulls, self.check_runs, self.statuses, self.annotations, self.logs = [], [], [], {}, {}
        self.remaining, self.resets_at = 5000, int(time.time()) + 1800
        self.forbidden = set()  # operations that the token may not use
        self.mishaps = {}  # by operation, what happens at its next call: it may raise a Refusal
        self.loses_answers_of = set()
        self.seen, self.faults, self.downloads = [], [], []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.github, self.host = self, f"127.0.0.1:{self.server.server_port}"
        self.url = self.links_to = f"http://{self.host}/api/v3"
        self.clone_url = f"http://{self.host}/acme/shop.git"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def add_pull(self, branch, **fields):
        self.pulls.append(Pull(len(self.pulls) + 1, branch, self.branches.get(branch, "f" * 40), **fields))
        return self.pulls[-1]

    def push(self, branch, sha):
        self.branches[branch] = sha
        for pull in self.pulls:
            if (pull.branch, pull.repo_id, pull.closed_at) == (branch, REPO_ID, None):
                pull.sha = sha

    def check(self, sha, name, conclusion, *, title=None, summary=None, annotations=(), log=None):
        """A later one of the same name replaces it, as with `filter=latest`."""
        id, status = next(_ids), "completed" if conclusion else "in_progress"
        output = {"title": title, "summary": summary, "annotations_count": len(annotations)}
        run = {"id": id, "head_sha": sha, "name": name, "status": status, "conclusion": conclusion, "output": output}
        run |= {"html_url": f"https://github.example/runs/{id}", "app": {"slug": "github-actions" if log else "ci"}}
        self.check_runs = [old for old in self.check_runs if (old["head_sha"], old["name"]) != (sha, name)] + [run]
        self.annotations[id], self.logs[id] = list(annotations), log

    def status(self, sha, context, state, **more):
        self.statuses.append((sha, {"id": next(_ids), "context": context, "state": state, **more}))

    def delivery(self, name, pull, secret):
        """The body and headers of one of the description's events. Sending them twice is a redelivery."""
        head = {"ref": pull.branch, "sha": pull.sha, "repo": {"id": pull.repo_id}}
        about = {"ping": {}, "status": {"sha": pull.sha}, "check-run-completed": {"check_run": {"head_sha": pull.sha}}}
        given = about.get(name, {"pull_request": {"number": pull.number, "head": head}})
        body = json.dumps(event(name, given | {"repository": {"id": self.id}})).encode()
        kind = name.rpartition("-")[0].replace("-", "_") or name
        return body, {"X-GitHub-Event": kind, "X-GitHub-Delivery": str(uuid4()), **signature_of(body, secret)}

    def answer(self, method, address, headers, body):
        """The status, headers and body. A 304 to an authorised request is the one that costs nothing."""
        url = urlsplit(address)
        query, path = dict(parse_qsl(url.query)), url.path.removeprefix("/api/v3")
        assert headers["User-Agent"] and headers["X-GitHub-Api-Version"] in (None, "2022-11-28")
        operation = Operation(method, path, query, body)
        try:
            self._admit(operation, headers, address)
            status, said, given = getattr(self, operation.name)(**operation.values)
            given = self._page_of(given, operation.values, said, f"{self.links_to}{path}", query)
        except Refusal as refusal:
            status, said, given = refusal.status, refusal.headers, refusal.body
        content = json.dumps(operation.reply(status, given)).encode()
        if status == 200:
            said["ETag"] = f'W/"{hashlib.sha256(content).hexdigest()}"'
            status, content = (304, b"") if headers["If-None-Match"] == said["ETag"] else (status, content)
        self.remaining = max(0, self.remaining - (status != 304))
        limit = {"Limit": 5000, "Remaining": self.remaining, "Reset": self.resets_at}
        self.seen.append((operation.name, status))
        if operation.name in self.loses_answers_of:
            self.loses_answers_of.remove(operation.name)
            return None
        return status, {f"X-RateLimit-{name}": value for name, value in limit.items()} | said, content

    def answer_git(self, method, address, headers, body):
        url = urlsplit(address)
        cgi = {"REQUEST_METHOD": method, "QUERY_STRING": url.query, "CONTENT_TYPE": headers["Content-Type"] or ""}
        cgi |= {"PATH_INFO": url.path.removeprefix("/acme/shop.git"), "REMOTE_USER": "ada", "PATH": os.environ["PATH"]}
        cgi |= {"GIT_PROJECT_ROOT": str(self.bare), "GIT_HTTP_EXPORT_ALL": "1"}
        said = subprocess.run(["git", "http-backend"], env=cgi, input=body, capture_output=True, check=True).stdout
        head, _, content = said.partition(b"\r\n\r\n")
        for line in git(self.bare, "for-each-ref", "--format=%(refname:short) %(objectname)").splitlines():
            self.push(*line.split())
        return 200, dict(line.split(": ", 1) for line in head.decode().splitlines()), content

    def _admit(self, operation, headers, address):
        if headers["Authorization"] not in (f"token {self.token}", f"Bearer {self.token}"):
            raise Refusal(401, "Bad credentials")
        if not self.remaining:
            raise Refusal(403, "API rate limit exceeded for user ID 1.")
        if mishap := self.mishaps.pop(operation.name, None):
            mishap()
        if operation.name in self.forbidden:
            raise Refusal(403, "Resource not accessible by personal access token")
        name = "/".join(operation.values.pop(part, "") for part in ("owner", "repo"))
        if name in self.former_names:
            moved = {"Location": f"http://{self.host}{address.replace(name, self.full_name, 1)}"}
            raise Refusal(307 if "body" in operation.values else 301, "Moved Permanently", moved)
        if name not in ("/", self.full_name):
            raise Refusal(404, "Not Found")

    def _page_of(self, given, values, said, url, query):
        within = next((name for name in ("check_runs", "statuses") if isinstance(given, dict) and name in given), None)
        if not (within or isinstance(given, list)):
            return given
        rows, size, page = (
            given[within] if within else given,
            min(values.get("per_page", 30), 100),
            values.get("page", 1),
        )
        if page * size < len(rows):
            pages = {"next": page + 1, "last": -(-len(rows) // size)}
            said["Link"] = ", ".join(
                f'<{url}?{urlencode(query | {"page": n})}>; rel="{rel}"' for rel, n in pages.items()
            )
        some = rows[(page - 1) * size : page * size]
        return given | {within: some, "total_count": len(rows)} if within else some

    def users_get_authenticated(self):
        return 200, {}, {"login": "acme-bot"}

    def repos_get(self):
        return 200, {}, {"id": self.id, "full_name": self.full_name, "default_branch": "main"}

    def pulls_list(self, head, state="open", **_):
        """Its forks have the same owner, which is the worst case."""
        named = [pull for pull in self.pulls if head == f"{self.full_name.partition('/')[0]}:{pull.branch}"]
        return 200, {}, [pull.listed() for pull in reversed(named) if state in ("all", pull.listed()["state"])]

    def pulls_create(self, body):
        fault = {"resource": "PullRequest", "code": "custom"}
        if (branch := body.pop("head")) not in self.branches:
            raise Refusal(422, "Validation Failed", errors=[fault | {"field": "head", "code": "invalid"}])
        if any((pull.branch, pull.repo_id, pull.closed_at) == (branch, REPO_ID, None) for pull in self.pulls):
            raise Refusal(422, "Validation Failed", errors=[fault | {"message": "A pull request already exists."}])
        return 201, {}, self.add_pull(branch, **body).in_full()

    def pulls_get(self, pull_number):
        return 200, {}, self.pulls[pull_number - 1].in_full()

    def pulls_list_reviews(self, pull_number, **_):
        return 200, {}, self.pulls[pull_number - 1].reviews

    def pulls_list_review_comments(self, pull_number, direction="asc", **_):
        return 200, {}, self.pulls[pull_number - 1].comments[:: -1 if direction == "desc" else 1]

    def checks_list_for_ref(self, ref, **_):
        return 200, {}, {"check_runs": [run for run in self.check_runs if run["head_sha"] == ref]}

    def repos_get_combined_status_for_ref(self, ref, **_):
        latest = {status["context"]: status for sha, status in self.statuses if sha == ref}
        return 200, {}, {"statuses": list(latest.values())}

    def checks_list_annotations(self, check_run_id, **_):
        return 200, {}, self.annotations[check_run_id]

    def actions_download_job_logs_for_workflow_run(self, job_id):
        return 302, {"Location": f"http://{self.host}/logs/{job_id}"}, None


def signature_of(body, secret):
    return {"X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        github, body = self.server.github, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            if self.path.startswith("/logs/"):
                github.downloads.append(self.headers["Authorization"])
                answer = 200, {"Content-Type": "text/plain"}, github.logs[int(self.path.split("/")[2])].encode()
            elif self.path.startswith("/acme/shop.git/"):
                answer = github.answer_git(self.command, self.path, self.headers, body)
            else:
                answer = github.answer(self.command, self.path, self.headers, body)
        except Exception as fault:  # for the test to see: Crewroom would take it for an outage
            github.faults.append(fault)
            answer = 500, {}, b""
        if answer:
            status, headers, content = answer
            self.send_response(status)
            usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(content)}
            for name, value in (usual | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass
