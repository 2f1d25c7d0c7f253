"""Real git repositories, and an issue that agents work on in one."""

import os
import subprocess
from uuid import uuid4

from tests.support.installation import wait_for

IDENTITY = {f"GIT_{role}_{part}": "ada@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def git(folder, *arguments, stdin=None):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, **IDENTITY}
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, env=environment, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(errors="replace").strip()


class Remote:
    """A bare repository, and a person's clone of it."""

    def __init__(self, parent, files=None):
        folder = parent / "repositories" / uuid4().hex[:8]
        self.bare, self.clone = folder / "shop.git", folder / "shop"
        self.bare.mkdir(parents=True)
        git(self.bare, "init", "--bare", "--initial-branch=main")
        git(folder, "clone", self.bare)
        if files != {}:
            self.commit(files or {"app.py": "one\ntwo\nthree\n"})

    def commit(self, files, branch="main"):
        """A person commits and pushes."""
        if self.head_of(branch):
            git(self.clone, "fetch")
            git(self.clone, "checkout", "-B", branch, f"origin/{branch}")
        else:
            git(self.clone, "checkout", "-B", branch)
        for name, content in files.items():
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            (self.clone / name).write_text(content)
            (self.clone / name).chmod(0o755 if content.startswith("#!") else 0o644)
        git(self.clone, "add", "--all")
        git(self.clone, "commit", "-m", "By a person")
        git(self.clone, "push", "origin", branch)

    def head_of(self, branch):
        return git(self.bare, "for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")

    def files(self, commit):
        names = git(self.bare, "ls-tree", "-r", "--name-only", commit).splitlines()
        return {name: git(self.bare, "show", f"{commit}:{name}") for name in names}


def project_on(admin, address, **fields):
    project = admin.post("/v1/projects", name=f"Shop {uuid4().hex[:8]}")["id"]
    admin.post("/v1/repositories", project=project, address=str(address), **fields)
    return project


class Work:
    """An issue's first branch, through the API."""

    def __init__(self, person, key):
        self.person, self.key = person, key

    @property
    def branch(self):
        return next(iter(self.person.all(f"/v1/branches?issue={self.key}")), None)

    def revision(self, number):
        return wait_for("a commit", lambda: (self.branch or {}).get("revisions", [])[number - 1 :])[0]

    def patch(self, revision=None):
        """The whole branch's, or one run's."""
        path = f"{revision['id']}/patch?only_this_run=true" if revision else f"{self.branch['tip']}/patch"
        return self.person.http.get(f"/v1/revisions/{path}").raise_for_status().text

    def review(self, **review):
        [run] = self.person.post(f"/v1/revisions/{self.branch['tip']}/review", **review)["runs"]
        return run

    def push(self):
        """Returns the problem, if there is one."""
        asked = self.person.post(f"/v1/revisions/{self.branch['tip']}/push")["id"]

        def ended():
            pushes = [push for revision in self.branch["revisions"] for push in revision["pushes"]]
            return [push for push in pushes if push["id"] == asked and push["ended_at"]]

        return wait_for("the push", ended)[0]["problem"]
