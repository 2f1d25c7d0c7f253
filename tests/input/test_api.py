"""schemathesis over every operation of the OpenAPI document: no server error, and no reply outside the document."""

import os
from contextlib import suppress
from itertools import count

import httpx2
import pytest
import schemathesis
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core import NOT_SET
from schemathesis.specs.openapi import checks

from tests.input.builders import nested
from tests.input.fence import fence_in
from tests.input.site import REFERENCES, Site, fields_of, undone
from tests.support.listener import Listener
from tests.support.marks import repeat

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
SEED, EXAMPLES = int(os.environ.get("FUZZ_SEED", 1)), int(os.environ.get("FUZZ_EXAMPLES", 25))
# What a database refuses to store or compare, and a generator seldom puts in just one field.
ODD_VALUES = ["a\0b", 10**30, None, -1, "", "\ud800", [[]], ["a\0"], {"A": "\0"}, {"a\0": 1}, nested(150)]
# The operations that are only ever refused here, since they need a state that takes long to reach.
UNREACHED = {
    "POST /hooks/slack/{id}",
    "POST /v1/agents/{id}/adopt",
    "POST /v1/agents/{id}/slack",
    "POST /v1/agents/builds/{id}/answer",
    "POST /v1/agents/builds/{id}/save",
    "POST /v1/batches/{id}/retry",
    "POST /v1/runs/{id}/answer",
    "POST /v1/skills/imports",
    "POST /v1/tests/{id}/expect",
    "POST /v1/tests/{id}/optimisation",
}


@pytest.fixture
def schema(db, model):
    return schemathesis.openapi.from_wsgi("/v1/openapi.json", get_wsgi_application())


class Trial:
    def __init__(self, site, operation):
        self.site, self.operation, self.statuses, self.faults = site, operation, set(), {}
        self.method, self.route = operation.method.upper(), operation.path
        self.path, self.query = site.parameters(self.method, self.route), site.query(self.method, self.route)
        self.body = site.body(self.route) if operation.body else NOT_SET
        self.fields, self.sent = set(fields_of(operation.definition.raw, operation.schema.raw_schema)), 0

    def send_odd_values(self, values, but):
        for name in sorted(self.fields - but):
            for value in values:
                self.send_sample(self.body | {name: value})

    def send_sample(self, body=None):
        body = self.body if body is None else body
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        given = {} if body is NOT_SET else {"body": body, "media_type": kind}
        self.send(self.operation.Case(path_parameters=self.path, query=self.query, **given))

    def send_generated(self, mode, examples):
        """A body goes as it is made, or lends one field to the sample, to get past the others' checks."""
        turns = count()

        @seed(f"{SEED} {self.operation.label}")
        @settings(
            max_examples=examples,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(self.operation.as_strategy(mode))
        def each(case):
            turn = next(turns)
            if turn % 8 != 7:
                case.path_parameters = self.path
            case.query = self.query | self.with_real_ids(case.query or {}, turn)
            case.body = body = self.with_real_ids(case.body, turn)
            self.send(case)
            if isinstance(body, dict) and isinstance(self.body, dict):
                for name in list(body)[: examples // 2]:
                    self.send_sample(self.body | {name: body[name]})

        each()

    def with_real_ids(self, value, turn, name=""):
        if isinstance(value, dict):
            return {key: self.with_real_ids(inner, turn, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.with_real_ids(inner, turn, name) for inner in value]
        return self.site.ids[REFERENCES[name]] if name in REFERENCES and isinstance(value, str) and turn % 4 else value

    def send(self, case):
        case.body = self.site.aimed_at_the_mock(self.route, case.body)
        headers = {"Authorization": f"Bearer {self.site.token_for(self.route)}"}
        if self.route.startswith("/hooks") and not case.headers:
            headers = self.site.signature_of(b"{}", self.route)
            case.body, case.media_type = {}, "application/json"
        self.sent += 1
        cache.clear()  # of the rate limits
        try:
            with undone():
                self.site.prepare_for(self.route)
                response = case.call(headers=headers | {"Accept-Encoding": "identity"})
            self.statuses.add(response.status_code)
            # A manifest is documented as text, and may hold more YAML documents than the library reads.
            is_yaml = "yaml" in response.headers.get("content-type", [""])[0]
            case.validate_response(response, checks=CHECKS[:-1] if is_yaml else CHECKS)
        except (Exception, BaseExceptionGroup) as error:
            cause = "".join(map(str, getattr(error, "exceptions", [error])))
            self.faults.setdefault(cause[:60], f"{cause[:400]}\n{case.path_parameters} {case.query} {case.body!r:.600}")


@pytest.mark.parametrize("deep", [False, repeat(True)], ids=["quick", "deep"])
@pytest.mark.timeout(0)
def test_no_request_is_a_server_error_and_each_reply_is_as_documented(deep, model, schema):
    site, tried = Site("acme", "Text", model), set()
    trials = [Trial(site, result.ok()) for result in schema.get_all_operations()]
    trials.sort(key=lambda trial: trial.method == "DELETE")  # a file that is removed can't be taken back

    for place, trial in enumerate(trials):
        trial.send_sample()
        # Several operations share most fields.
        trial.send_odd_values(ODD_VALUES if deep else ODD_VALUES[:1], but=tried)
        tried |= trial.fields if min(trial.statuses, default=500) < 300 else set()
        if (trial.operation.body or trial.operation.query) and (deep or place % 8 == SEED % 8):
            for mode in GenerationMode:
                with suppress(Unsatisfiable):  # no file is outside the schema of bytes, say
                    trial.send_generated(mode, EXAMPLES if deep else 3)

    faults = [f"{trial.operation.label}: {fault}" for trial in trials for fault in trial.faults.values()]
    unreached = {trial.operation.label for trial in trials if min(trial.statuses, default=500) >= 300}
    print(
        f"{len(trials) - len(unreached)} of {len(trials)} operations gave a 2xx; {sum(t.sent for t in trials)} requests"
    )
    assert not faults, "\n\n".join(faults)
    assert unreached <= UNREACHED


def test_the_fence_refuses_all_but_what_it_is_given(monkeypatch):
    inside, outside = Listener(), Listener()
    refused = fence_in(monkeypatch, inside.url)

    httpx2.get(inside.url)
    with pytest.raises(httpx2.ConnectError):
        httpx2.get(outside.url)

    assert (inside.requests, outside.requests, refused) == (["GET /"], [], [("127.0.0.1", outside.port)])
    inside.close()
    outside.close()
