"""Importing from real git, served over https on loopback."""

import os
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.db import connections

from agents.models import Skill
from crewroom import outbound
from crewroom.integrations.skills import git_objects, repository
from tests.support.repositories import Remote, git
from tests.support.rest import Api
from tests.support.scripted_model.certificate import tls_for


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path, _, query = self.server, *self.path.partition("?")
        host.paths.append(path)
        if path.startswith("/moved/"):
            return self.reply(301, f"Location: {host.moved_to}/info/refs?{query}\r\n\r\n".encode())
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(host.remote.bare.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"],
            "PATH_INFO": path.removeprefix("/acme"),
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        said = subprocess.run(["git", "http-backend"], env=variables, input=body, capture_output=True).stdout
        host.sent += len(said)
        return self.reply(404 if said.startswith(b"Status: 404") else 200, said)

    do_POST = do_GET

    def reply(self, status, rest):
        self.wfile.write(b"HTTP/1.0 %d -\r\n%s" % (status, rest))


@pytest.fixture
def host(tmp_path, settings, monkeypatch):
    context, authority = tls_for(["localhost"], tmp_path)
    monkeypatch.setattr(outbound, "_trusted", lambda: ssl.create_default_context(cafile=authority))
    host = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    host.socket, host.paths, host.sent = context.wrap_socket(host.socket, server_side=True), [], 0
    files = {"skills/one/SKILL.md": "First", "skills/one/run.sh": "#!/bin/sh\n", "skills/two/SKILL.md": "Two"}
    host.remote = Remote(tmp_path, files | {"big.txt": os.urandom(100_000).hex()})
    host.site = f"https://localhost:{host.server_port}"
    host.url, settings.PRIVATE_HOSTS = f"{host.site}/acme/shop.git", [f"localhost:{host.server_port}"]
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    yield host
    host.shutdown()
    host.server_close()


def importer(person):
    def bring(url, **fields):
        reply = Api.of(person).post("/v1/skills/imports", url=url, **fields).json()
        if "error" in reply:
            return reply["error"]["message"]
        return [(skill["name"], skill["description"], skill["outcome"]) for skill in reply["skills"]]

    return bring


def test_a_repository_a_folder_or_a_folders_page_is_imported(ada, host):
    bring, first = importer(ada), host.remote.head_of("main")
    host.remote.commit({"skills/one/SKILL.md": "Second"}, branch="next/up")
    git(host.remote.bare, "tag", "-am", "First", "v1", first)
    host.moved_to = host.url

    assert bring(f"{host.site}/moved/shop") == [("one", "First", "created"), ("two", "Two", "created")]

    git(host.remote.bare, "config", "uploadpack.allowFilter", "true")
    page, host.sent = f"{host.url}/tree/next/up/skills/one", 0
    assert "Choose to replace it" in bring(page)
    assert bring(f"{page}?tab=readme", replace=True) == [("one", "Second", "updated")]
    assert bring(host.url, folder="/skills/one/", ref="v1", replace=True) == [("one", "First", "updated")]
    assert bring(f"{host.url}/-/blob/{first}/skills/two/SKILL.md") == [("two", "Two", "unchanged")]
    assert host.sent < 50_000  # big.txt never came


def test_a_refusal_names_its_cause_and_no_unlisted_address_is_reached(ada, host, settings, monkeypatch):
    bring = importer(ada)
    (host.remote.clone / "skills/two/key").symlink_to("../../big.txt")
    host.remote.commit({"README.md": "x"})

    assert "begins with https://" in bring(str(host.remote.bare))
    assert "token out" in bring(host.url.replace("//", "//ada:s3cret@"))
    assert "no public repository" in bring(f"{host.site}/acme/none.git")
    assert "no branch or tag 'nope'" in bring(host.url, ref="nope")
    assert "no SKILL.md" in bring(host.url, folder="skill")
    assert "key is a link" in bring(host.url, folder="skills/two")
    monkeypatch.setattr(git_objects, "MAX_BYTES", 150_000)
    assert "holds a file of over" in bring(host.url)

    for elsewhere, cause in (
        (host.url.replace("localhost", "127.0.0.1"), "private address"),
        (host.url.replace("https", "http"), "isn't https"),
    ):
        host.moved_to, host.paths = elsewhere, []
        assert cause in bring(f"{host.site}/moved/shop") and len(host.paths) == 1
    settings.PRIVATE_HOSTS = []
    assert "private address" in bring(host.url) and len(host.paths) == 1


def test_a_host_that_does_not_answer_is_given_up(ada, host, monkeypatch):
    assert repository.SECONDS == 60
    over = threading.Event()
    monkeypatch.setattr(repository, "SECONDS", 0.1)
    monkeypatch.setattr(Handler, "do_GET", lambda _: over.wait(30))

    refusal = importer(ada)(host.url)
    over.set()

    assert "couldn't be read in 0.1 s" in refusal


def test_the_page_fetches_outside_the_write_lock_even_with_an_idempotency_key(ada, host, pages, monkeypatch):
    own, open_transactions, serve = connections["default"], set(), Handler.do_GET
    monkeypatch.setattr(Handler, "do_GET", lambda self: (open_transactions.add(len(own.atomic_blocks)), serve(self)))

    pages(ada).submit("/skills/import", url=host.url, headers={"Idempotency-Key": "k"})

    assert open_transactions == {len(own.atomic_blocks)} and Skill.objects.count() == 2


def test_a_form_that_is_sent_again_gets_its_first_reply_without_another_fetch(ada, host, pages, monkeypatch):
    browser, form = pages(ada), {"url": host.url, "headers": {"Idempotency-Key": "k"}}
    first = browser.submit("/skills/import", **form)
    monkeypatch.setattr(Handler, "do_GET", lambda self: self.send_error(503))

    assert browser.submit("/skills/import", **form)["HX-Redirect"] == first["HX-Redirect"]
