"""A Slack workspace: its Web API on loopback, and the events that it signs."""

import hmac
import json
import operator
import threading
import time
from collections import defaultdict
from decimal import Decimal
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from crewroom.integrations.slack.manifest import NEEDED_SCOPES, OPTIONAL_SCOPES
from tests.support.slack import spec

TEAM, CHANNEL = "T00000ACME", "C0GENERAL"
_SCOPES = {
    "bots.info": "users:read",
    "users.info": "users:read",
    "chat.postMessage": "chat:write",
    "conversations.open": "im:write",
    "reactions.add": "reactions:write",
}


class Refused(Exception):
    pass


class MockSlack:
    def __init__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.slack, self.url = self, f"http://127.0.0.1:{self._server.server_port}"
        self._numbers = count(1)
        self.apps, self.people, self.calls, self.faults = {}, {}, [], []
        self.channels, self.mishaps, self.refusing = defaultdict(list), defaultdict(list), {}
        self.page_size, self.seen = 15, []  # as few as Slack gives some apps, whatever `limit` says
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.faults, self.faults

    def install(self, name="reviewer", scopes=NEEDED_SCOPES + OPTIONAL_SCOPES):
        n = next(self._numbers)
        app = SimpleNamespace(name=name, id=f"A0APP{n}", bot=f"B0BOT{n:05}", user=f"U0BOT{n:04}", scopes=set(scopes))
        app.keys = {"bot_token": f"xoxb-for-the-mock-{n}", "signing_secret": f"{n:032x}"}
        self.apps[app.keys["bot_token"]] = app
        return app

    def person(self, name, **traits):
        user = f"U0P{next(self._numbers):06}"
        self.people[user] = {"name": name.split()[0].lower(), "real_name": name, **traits}
        return user

    def next_time(self, method, *mishaps):
        """Each is seconds to wait (a 429), an HTTP status in words, or "cut": the call is made, and its reply lost."""
        self.mishaps[method] += mishaps

    def write(self, channel, text, thread=None, **fields):
        message = {"type": "message", "ts": f"{int(time.time())}.{next(self._numbers):06}", "text": text, **fields}
        self.channels[channel].append(message | ({"thread_ts": thread} if thread else {}))
        return self.channels[channel][-1]

    def direct(self, app, user):
        return f"D{app.bot}{user}"

    def said_by(self, app, channel, thread=None):
        own = [message for message in self.channels[channel] if message.get("bot_id") == app.bot]
        return [message["text"] for message in own if message.get("thread_ts") == thread]

    def envelope(self, app, event, **fields):
        who = {"team_id": TEAM, "user_id": app.user, "is_bot": True}
        envelope = {"type": "event_callback", "token": "unused", "team_id": TEAM, "api_app_id": app.id}
        envelope |= {"event_id": f"Ev{next(self._numbers)}", "event_time": int(time.time()), "authorizations": [who]}
        envelope |= {"event": {"event_ts": event.get("ts", "1.000001"), **event}, **fields}
        spec.check_event(envelope)
        return json.dumps(envelope).encode()

    def answer(self, method, token, given):
        self.calls.append((method, given))
        self.faults += spec.faults_in_request(method, given)
        app, history = self.apps.get(token), "im:history" if given.get("channel", "")[:1] == "D" else "channels:history"
        try:
            if app is None:
                raise Refused("invalid_auth")
            if method != "auth.test" and _SCOPES.get(method, history) not in app.scopes:
                raise Refused("missing_scope")
            if method == "chat.postMessage" and given["channel"] in self.refusing:
                raise Refused(self.refusing[given["channel"]])
            reply = {"ok": True, **getattr(self, "_" + method.replace(".", "_"))(app, **given)}
        except Refused as refused:
            reply = {"ok": False, "error": str(refused)}
        self.faults += spec.faults_in_reply(method, reply)
        return reply, {"x-oauth-scopes": ",".join(app.scopes)} if app else {}

    def _auth_test(self, app):
        team = {"url": "https://acme.slack.example/", "team": "Acme Inc", "team_id": TEAM}
        return team | {"user": app.name, "user_id": app.user, "bot_id": app.bot}

    def _bots_info(self, app, bot):
        icons = {f"image_{size}": "https://slack.example/bot.png" for size in (36, 48, 72)}
        return {"bot": {"id": bot, "app_id": app.id, "name": app.name, "deleted": False, "updated": 1, "icons": icons}}

    def _users_info(self, app, user):
        if user not in self.people:
            raise Refused("user_not_found")
        names = ("real_name", "display_name", "real_name_normalized", "display_name_normalized")
        profile = dict.fromkeys(names, self.people[user]["real_name"]) | {"fields": []}
        profile |= dict.fromkeys(("avatar_hash", "title", "phone", "skype", "status_text", "status_emoji"), "")
        usual = {"id": user, "team_id": TEAM, "is_bot": False, "is_app_user": False, "updated": 1, "profile": profile}
        return {"user": usual | self.people[user]}

    def _conversations_open(self, app, users):
        return {"channel": {"id": self.direct(app, users)}}

    def _chat_postMessage(self, app, channel, text, blocks, thread_ts=None, **_):
        message = self.write(channel, text, thread_ts, user=app.user, bot_id=app.bot, blocks=blocks)
        return {"channel": channel, "ts": message["ts"], "message": message}

    def _reactions_add(self, app, channel, timestamp, name):
        self.seen.append(timestamp)
        return {}

    def _conversations_history(self, app, channel, **asked):
        counts = {"pin_count": 0, "channel_actions_count": 0, "channel_actions_ts": None}
        outside_threads = [message for message in self.channels[channel] if "thread_ts" not in message]
        return self._page(outside_threads[::-1], **asked) | counts

    def _conversations_replies(self, app, channel, ts, **asked):
        page = self._page([message for message in self.channels[channel] if message.get("thread_ts") == ts], **asked)
        first = next(message for message in self.channels[channel] if message["ts"] == ts)
        return page | {"messages": [first, *page["messages"]]}

    def _page(self, messages, limit, oldest="0", latest="9" * 12, inclusive="0", cursor="0"):
        is_before = operator.le if inclusive in ("1", "true") else operator.lt
        times = [(Decimal(message["ts"]), message) for message in messages]
        within = [one for at, one in times if is_before(Decimal(oldest), at) and is_before(at, Decimal(latest))]
        end = int(cursor) + min(int(limit), self.page_size)
        more = {"response_metadata": {"next_cursor": str(end)}} if end < len(within) else {}
        return {"messages": within[int(cursor) : end], "has_more": bool(more), **more}


def signed(secret, body, age=0):
    """As Slack's docs say, and without its library, which Crewroom checks it with."""
    at = str(int(time.time()) - age)
    signature = hmac.new(secret.encode(), b"v0:%s:%s" % (at.encode(), body), sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": f"v0={signature}"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        slack, address = self.server.slack, urlsplit(self.path)
        method, body = address.path.removeprefix("/api/"), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_json = "json" in self.headers.get("Content-Type", "") and body
        given = json.loads(body) if is_json else dict(parse_qsl(f"{address.query}&{body.decode()}"))
        mishap = slack.mishaps[method].pop(0) if slack.mishaps[method] else None
        if isinstance(mishap, int):
            return self.send(429, json.dumps({"ok": False, "error": "ratelimited"}), {"Retry-After": str(mishap)})
        if mishap not in (None, "cut"):
            return self.send(int(mishap[:3]), f"<html>{mishap}</html>", {})
        reply, headers = slack.answer(method, self.headers.get("Authorization", "").removeprefix("Bearer "), given)
        return None if mishap else self.send(200, json.dumps(reply), headers)

    def send(self, status, body, headers):
        self.send_response(status)
        kind = "application/json; charset=utf-8" if body.startswith("{") else "text/html"
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
