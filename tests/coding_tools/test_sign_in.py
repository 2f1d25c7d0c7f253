"""The owner's subscription keeps working, in runs and for the owner, when its token is refreshed."""

import json
import threading
import time
from base64 import urlsafe_b64encode

import pytest

from tests.coding_tools.crew import KEY, write
from tests.support.marks import repeat
from tests.support.scripted_model.certificate import tls_for
from tests.support.scripted_model.steps import Say

pytestmark = pytest.mark.coding_tools

PROVIDER_HOSTS = ["platform.claude.com", "api.anthropic.com", "auth.openai.com", "chatgpt.com"]
ACCOUNT = {
    "id": "account",
    "workspace_backend_origin": "https://chatgpt.com",
    "account_routing_override": "NO_CONSTRAINT",
}
COMMANDS = {"claude": "claude-agent-acp", "codex": "codex-acp", "opencode": "opencode acp"}


def jwt(**claims):
    claims["https://api.openai.com/auth"] = {"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"}
    return ".".join(urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({}, claims, "x"))


class Issuer:
    """As strict as a provider can be: a refresh token works once, and its second use signs everyone out."""

    def __init__(self):
        self.generation, self.signed_out = 0, False
        self.access_token = None
        self.lock = threading.Lock()

    def refresh(self, request):
        with self.lock:
            self.signed_out |= f"refresh-token-{self.generation}" not in request.text
            if self.signed_out:
                return 401, {"error": "invalid_grant"}
            self.generation += 1
            self.access_token = jwt(exp=int(time.time()) + 86_400, generation=self.generation)
            tokens = {"access_token": self.access_token, "refresh_token": f"refresh-token-{self.generation}"}
        time.sleep(1)  # the provider's latency, during which another run could use the old token
        return 200, {**tokens, "id_token": jwt(), "expires_in": 86_400, "scope": "user:inference"}


def expired_sign_in(tool, home):
    access, refresh = jwt(exp=1), "refresh-token-0"
    if tool == "claude":
        tokens = {"accessToken": access, "refreshToken": refresh, "expiresAt": 1, "scopes": ["user:inference"]}
        return write(home / ".claude/.credentials.json", {"claudeAiOauth": {**tokens, "subscriptionType": "max"}})
    if tool == "codex":
        tokens = {"id_token": jwt(), "access_token": access, "refresh_token": refresh, "account_id": "account"}
        return write(home / ".codex/auth.json", {"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"})
    write(home / ".config/opencode/opencode.json", {"model": "openai/gpt-5.5"})
    tokens = {"type": "oauth", "access": access, "refresh": refresh, "expires": 1}
    return write(home / ".local/share/opencode/auth.json", {"openai": tokens})


def start(crew, tool, *flags):
    crew.model.tls, authority = tls_for(PROVIDER_HOSTS, crew.home)
    trust = {"NODE_EXTRA_CA_CERTS": str(authority), "SSL_CERT_FILE": str(authority)}
    crew.start(trust, *flags, "--no-detect", "--acp", f"{tool}={COMMANDS[tool]}", tools=[tool])


@pytest.mark.parametrize(
    ("tool", "sandbox"), [("claude", "on"), ("codex", "on"), repeat("opencode", "on"), repeat("codex", "ask")]
)
def test_a_refresh_during_concurrent_runs_signs_no_one_out(new_crew, tool, sandbox):
    issuer, model = Issuer(), new_crew.model
    model.routes["/v1/oauth/token"] = model.routes["/oauth/token"] = issuer.refresh
    model.routes["GET /backend-api/wham/accounts/check"] = lambda _: (200, {"accounts": [ACCOUNT]})
    expired_sign_in(tool, new_crew.home)
    start(new_crew, tool, f"--sandbox={sandbox}")
    new_crew.offer(tool)
    file, issuer.generation = expired_sign_in(tool, new_crew.home), 0  # again, if asking for its models refreshed it
    spent = new_crew.person.get("/v1/budget")["spent_eur"]
    threads = [new_crew.thread(tool) for _ in range(3)]
    model.script(*[Say("Done")] * 10)
    for thread in threads:
        thread.run = new_crew.person.mention(thread.key, thread.agent)

    for thread in threads:
        thread.succeeds()
    assert (issuer.generation, issuer.signed_out) == (1, False)
    assert "refresh-token-1" in file.read_text()
    assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {issuer.access_token}"}
    copies = [path for path in new_crew.state.rglob("*.json") if not path.is_symlink()]
    assert not [path for path in copies if b"refresh-token-" in path.read_bytes()]
    assert all(thread.ends()["cost_is_an_estimate"] for thread in threads if thread.ends()["cost_eur"])
    assert new_crew.person.get("/v1/budget")["spent_eur"] == spent


def test_an_agents_own_key_is_used_and_leaves_the_owners_sign_in_alone(new_crew):
    file = write(new_crew.home / ".codex/auth.json", {"OPENAI_API_KEY": KEY})
    write(new_crew.home / ".codex/config.toml", f'openai_base_url = "{new_crew.model.url}/v1"')
    start(new_crew, "codex")

    for env, key in (({"OPENAI_API_KEY": "sk-agents-own"}, "sk-agents-own"), ({}, KEY)):
        new_crew.thread("codex", env=env).mention(Say("Done")).succeeds()
        assert new_crew.model.requests[0].headers["authorization"] == f"Bearer {key}"
    assert json.loads(file.read_text()) == {"OPENAI_API_KEY": KEY}
