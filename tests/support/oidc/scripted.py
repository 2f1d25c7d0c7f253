"""An OpenID provider on loopback that says what a test tells it to, right or wrong."""

import hashlib
import json
import threading
import time
from base64 import b64decode, urlsafe_b64encode
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from crewroom.sign_on_settings import SignOn


@cache
def key_named(name):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class ScriptedIssuer:
    def __init__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.issuer, self.url = self, f"http://127.0.0.1:{self.server.server_port}"
        self.sign_on = SignOn(self.url, "crewroom", "the-clients-secret", label="Acme ID")
        self.codes, self.replies, self.user_info, self.asked, self._info = {}, {}, {}, {}, {}
        self.signing = {"key": key_named("own"), "algorithm": "RS256", "headers": {"kid": "one"}}
        self.config = {
            "issuer": self.url,
            **{f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")},
            "jwks_uri": f"{self.url}/keys",
        }
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def approve(self, leaving, email, **claims):
        """Takes the page that sends a browser here, and returns the address that sends it back. None drops a claim."""
        assert leaving.status_code == 200, leaving.text
        self.asked = asked = dict(parse_qsl(urlsplit(leaving["Refresh"].removeprefix("0; url=")).query))
        now = int(time.time())
        usual = {"iss": self.url, "aud": asked["client_id"], "iat": now, "exp": now + 300, "auth_time": now}
        usual |= {"nonce": asked["nonce"], "sub": f"id-{email}", "name": "Nia New"}
        said = usual | {"email": email, "email_verified": True} | claims
        self.codes[code := token_hex()] = asked, {name: value for name, value in said.items() if value is not None}
        return f"{urlsplit(asked['redirect_uri']).path}?code={code}&state={asked['state']}"

    def answer(self, path, headers, form):
        if path in self.replies:
            return self.replies[path]
        if path == "/token":
            return self._redeem(headers, form)
        public = jwt.algorithms.RSAAlgorithm.to_jwk(key_named("own").public_key(), as_dict=True)
        keys = {"keys": [{"kid": "sealing", "use": "enc", "kty": "RSA"}, public | {"kid": "one"}]}
        return 200, {"/.well-known/openid-configuration": self.config, "/keys": keys, "/userinfo": self._info}[path]

    def _redeem(self, headers, form):
        basic = b64decode(headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if (basic or f"{form['client_id']}:{form['client_secret']}") != "crewroom:the-clients-secret":
            return 401, {"error": "invalid_client"}
        asked, claims = self.codes.pop(form["code"], ({}, {}))
        challenge = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=").decode()
        if (challenge, form["redirect_uri"]) != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return 400, {"error": "invalid_grant"}
        self._info, self.used_basic = {"sub": claims.get("sub")} | self.user_info, bool(basic)
        id_token = jwt.PyJWS().encode(json.dumps(claims).encode(), **self.signing)
        return 200, {"access_token": "an-access-token", "token_type": "Bearer", "id_token": id_token}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        status, said = self.server.issuer.answer(self.path, self.headers, form)
        body = said if isinstance(said, bytes) else json.dumps(said).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass
