"""Another workspace's requests, aimed at the first one's things, with a check of each."""

import json
from html.parser import HTMLParser
from urllib.parse import quote, urlencode

from django.core.cache import cache
from django.test import Client

from tests.input.rows import ids_in, pointed_at, rows_in, tables_written
from tests.input.site import Site, undone

MARKER = "zebracorn"


class Intruder:
    def __init__(self, model):
        shared = rows_in()
        self.theirs = Site("acme", MARKER, model)
        self.their_rows = {key: row for key, row in rows_in().items() if key not in shared}
        self.own = Site("other", "Own", model)
        self.all_rows = rows_in()
        own_rows = [row for key, row in self.all_rows.items() if key not in self.their_rows]
        self.their_ids = ids_in(list(self.their_rows.values())) - ids_in(own_rows)
        self.browser, self.client = Client(), Client()
        self.browser.force_login(self.own.owner.member.user)
        self.faults, self.sent = [], 0

    def send(self, method, path, *, token=None, query=None, body=None, form=None, refused=False, headers=None):
        """With no token it goes from a browser that is signed in. Returns the status and the reply's text."""
        path += f"?{urlencode(query, doseq=True)}" if query else ""
        if form is not None:
            content, kind = urlencode(form, doseq=True), "application/x-www-form-urlencoded"
        else:
            content, kind = body if isinstance(body, bytes) else json.dumps(body or {}), "application/json"
        headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
        headers |= {"HX-Request": "true"} if form is not None else {}
        cache.clear()  # of the rate limits

        def request():
            reply = (self.client if token else self.browser).generic(method, path, content, kind, headers=headers)
            return reply.status_code, f"{dict(reply.headers)} {reply.getvalue().decode(errors='replace')}"

        status, text = self.watch(f"{method} {path} {content!s:.2000}", request)
        if refused and status not in (401, 403, 404, 405) and "/sign-in?" not in text[:1000]:
            self.faults.append(f"{method} {path} {content!s:.300} was answered with {status}")
        return status, text

    def watch(self, sent, request):
        self.sent += 1
        with undone(), tables_written() as tables:
            status, text = request()
            self.check_rows(sent, set(tables))
        self.check_reply(sent, text)
        return status, text

    def check_reply(self, sent, text):
        if MARKER in text and MARKER not in sent:
            self.faults.append(f"{sent} showed their text")
        if shown := ids_in(text) & self.their_ids - ids_in(sent):
            self.faults.append(f"{sent} showed their ids {shown}")

    def check_rows(self, sent, tables):
        now = rows_in(tables)
        for key, row in self.their_rows.items():
            if key[0] in tables and now.get(key) != row:
                self.faults.append(f"{sent} changed their {key}")
        for key, row in now.items():
            if key not in self.their_rows and row != self.all_rows.get(key):
                copied = ids_in(row) & self.their_ids - ids_in(sent) or (MARKER in str(row) and MARKER not in sent)
                if copied or pointed_at(key[0], row) & self.their_rows.keys():
                    self.faults.append(f"{sent} stored {key}, which holds something of theirs")


def path_of(route, parameters):
    return route.format_map({name: quote(str(value)) for name, value in parameters.items()})


class Forms(HTMLParser):
    """By address, what each form of a page would send if its required fields were filled in."""

    def __init__(self, html):
        super().__init__()
        self.found, self._fields, self._select = {}, {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value = given.get("name"), given.get("value") or ""
        if tag == "form":
            self._fields = self.found[(given.get("hx-post") or given.get("action") or "").partition("?")[0]] = {}
        elif tag == "select":
            self._select = name
        elif tag == "option" and ("selected" in given or self._select not in self._fields):
            self._fields[self._select] = value
        elif tag in ("input", "textarea") and name:
            if given.get("type") not in ("checkbox", "radio") or "checked" in given:
                self._fields[name] = value or ("new" if "required" in given or name in ("body", "prompt") else "")
            else:
                self._fields.setdefault(name, [])
