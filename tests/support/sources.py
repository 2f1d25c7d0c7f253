"""The catalogue's outside services on loopback, answering and refusing as their documentation says.

    with MockSources() as sources, Installation(folder, env=sources.env) as crewroom: ...

While it is open, this process's own tools are aimed at it too. `sources.keys` are the tool settings that it accepts.
"""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from django.conf import settings
from django.test import override_settings

from tests.support import source_records as records
from workspace.text import holds_words

SERVICES = ("sirene", "rne", "bodacc", "gels_avoirs", "brave")
INPI_ACCOUNT = {"username": "purchasing@example.com", "password": "inpi-pass-wörd 1"}
BRAVE_KEY = "BSA-test-key-0123456789"


@dataclass
class Request:
    service: str
    method: str
    path: str
    query: dict
    headers: dict  # by lower-case name
    body: bytes


@dataclass
class Reply:
    body: object = None  # bytes, or what is sent as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


class MockSources:
    def __init__(self):
        self.requests, self.tokens = [], []
        self.pages = {}  # the replies of a web site at `url`/site, by path
        self.freezes = list(records.FREEZES)
        self._scripted = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.sources = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        self._addresses = {f"{service.upper()}_URL": f"{self.url}/{service}" for service in SERVICES}
        self.env = {f"CREWROOM_{name}": url for name, url in self._addresses.items()}
        self.env["CREWROOM_PRIVATE_HOSTS"] = self.host
        self.keys = {f"inpi_{name}": value for name, value in INPI_ACCOUNT.items()}
        self.keys |= {"brave_api_key": BRAVE_KEY, "searxng_url": f"{self.url}/searxng"}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        self._aimed = None
        if settings.configured:
            self._aimed = override_settings(PRIVATE_HOSTS=[*settings.PRIVATE_HOSTS, self.host], **self._addresses)
            self._aimed.enable()
        return self

    def __exit__(self, *_):
        if self._aimed:
            self._aimed.disable()
        self._server.shutdown()
        self._server.server_close()

    def asked(self, service):
        return [request for request in self.requests if request.service == service]

    def script(self, service, *replies):
        """The service's next replies, before it goes back to its usual ones. Each may be a function of the request."""
        self._scripted[service] = list(replies)

    def answer(self, request):
        self.requests.append(request)
        if waiting := self._scripted.get(request.service):
            reply = waiting.pop(0)
            return reply(request) if callable(reply) else reply
        usual = getattr(self, f"_{request.service}", None)
        return (usual and usual(request)) or Reply(b"<h1>Not found</h1>", 404, {"Content-Type": "text/html"})

    def _site(self, request):
        return self.pages.get(request.path)

    def _sirene(self, request):
        if request.path != "/search":
            return None
        text, postal_code = request.query.get("q", ""), request.query.get("code_postal")
        page, size = int(request.query.get("page", 1)), int(request.query.get("per_page", 10))
        if (len(text) < 3 and not postal_code) or size > 25 or page * size > 10_000:
            return Reply({"erreur": "Paramètre non valide."}, 400)
        if re.fullmatch(r"\d{9}|\d{14}", text):
            found = [company for company in records.COMPANIES if text in (company["siren"], company["siege"]["siret"])]
            found = [company | {"matching_etablissements": [company["siege"]] * (len(text) == 14)} for company in found]
        else:
            found = [company for company in records.COMPANIES if holds_words(company["nom_complet"], text)]
            found = [company for company in found if postal_code in (None, company["siege"]["code_postal"])]
        paging = {"total_results": len(found), "page": page, "per_page": size, "total_pages": -(-len(found) // size)}
        return Reply({"results": found[(page - 1) * size :][:size], **paging})

    def _bodacc(self, request):
        if request.path != "/api/explore/v2.1/catalog/datasets/annonces-commerciales/records":
            return None
        offset, limit = int(request.query.get("offset", 0)), int(request.query.get("limit", 10))
        conditions = [_odsql(condition) for condition in request.query["where"].split(" and ")]
        if limit > 100 or offset + limit > 10_000 or None in conditions:
            return Reply({"error_code": "ODSQLSyntaxError", "message": "ODSQL syntax exception"}, 400)
        found = [notice for notice in records.NOTICES if all(holds(notice) for holds in conditions)]
        if request.query.get("order_by", "").startswith("dateparution desc"):
            found.sort(key=lambda notice: notice["dateparution"], reverse=True)
        return Reply({"total_count": len(found), "results": found[offset:][:limit]})

    def _rne(self, request):
        if (request.method, request.path) == ("POST", "/api/sso/login"):
            if json.loads(request.body) != INPI_ACCOUNT:
                return Reply({"code": "401", "message": "Identifiants invalides."}, 401)
            self.tokens.append(f"token-{len(self.requests)}")
            return Reply({"token": self.tokens[-1], "user": {"email": INPI_ACCOUNT["username"]}})
        if not (route := re.fullmatch(r"/api/companies/(\d{9})(/attachments)?", request.path)):
            return None
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return Reply({"code": "401", "message": "Jeton invalide."}, 401)
        if route[1] not in records.RNE_ENTRIES:
            return Reply({"code": "404", "message": "Ressource introuvable."}, 404)
        files = records.RNE_FILES.get(route[1], {"actes": [], "bilans": [], "bilansSaisis": []})
        return Reply(files if route[2] else records.RNE_ENTRIES[route[1]])

    def _gels_avoirs(self, request):
        if request.path != "/ApiPublic/api/v1/publication/derniere-publication-fichier-json":
            return None
        if not request.headers.get("user-agent"):
            return Reply(b"", 403)
        published = {"DatePublication": "2026-12-30T10:54:56.3161638+01:00", "PublicationDetail": self.freezes}
        return Reply({"Publications": published})

    def _searxng(self, request):
        if request.path != "/search":
            return None
        if request.query.get("format") != "json":
            return Reply(b"<html></html>", headers={"Content-Type": "text/html"})
        hits = _hits(request.query["q"], int(request.query.get("pageno", 1)))
        results = [{"url": url, "title": title, "content": text, "publishedDate": None} for url, title, text in hits]
        return Reply({"query": request.query["q"], "results": results, "answers": [], "unresponsive_engines": []})

    def _brave(self, request):
        if request.path != "/res/v1/web/search":
            return None
        page = int(request.query.get("offset", 0)) + 1
        if request.headers.get("x-subscription-token") != BRAVE_KEY or page > 10 or int(request.query["count"]) > 20:
            return Reply({"type": "ErrorResponse", "error": {"status": 422}}, 422)
        results = [
            {"url": url, "title": title, "description": text} for url, title, text in _hits(request.query["q"], page)
        ]
        query = {"original": request.query["q"], "more_results_available": bool(_hits(request.query["q"], page + 1))}
        body = {
            "type": "search",
            "query": query,
            **({"web": {"type": "search", "results": results}} if results else {}),
        }
        return Reply(body, headers={"X-RateLimit-Limit": "20, 15000"})


def _hits(text, page):
    """Two pages about each company, one on each page of results."""
    return [
        (f"https://example.org/{siren}/{page}", name.title(), f"Page {page} about {name.title()}.")
        for siren, name in records.NAMES.items()
        if holds_words(name, text) and page <= 2
    ]


def _odsql(condition):
    """A test of a notice, for the little of the language that the mock knows."""
    if found := re.fullmatch(r'registre="([^"\\]*)"', condition):
        return lambda notice: found[1] in notice["registre"]
    if found := re.fullmatch(r'search\(commercant, "([^"\\]*)"\)', condition):
        return lambda notice: holds_words(notice["commercant"], found[1])
    if found := re.fullmatch(r"dateparution>=date'(\d{4}-\d\d-\d\d)'", condition):
        return lambda notice: notice["dateparution"] >= found[1]
    if re.fullmatch(r'\(familleavis="\w+"( or familleavis="\w+")*\)', condition):
        return lambda notice: f'"{notice["familleavis"]}"' in condition
    return None


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        address = urlsplit(self.path)
        service, slash, path = address.path[1:].partition("/")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(service, self.command, slash + path, dict(parse_qsl(address.query)), headers, body)
        reply = self.server.sources.answer(request)
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body, ensure_ascii=False).encode()
        self.send_response(reply.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(content)} | reply.headers
        ).items():
            self.send_header(name, value)
        try:
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # the client gave up, as it should at its limits

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass
