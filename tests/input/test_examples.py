"""The examples of the API's reference are requests that the server takes."""

import json

import pytest

from crewroom.api.examples import ID
from crewroom.api.openapi import document
from tests.input.intruder import path_of
from tests.input.site import REFERENCES, Site, undone
from tests.support.rest import Api

# These would call an outside service.
FETCH = ("/providers", "/providers/{id}", "/skills/imports", "/slack", "/github")


@pytest.mark.repeat
def test_no_example_is_refused_as_invalid(db, model):
    site, refused = Site("acme", "Text", model), []
    keys = {"ENG-42": site.ids["issues"], "ENG-7": site.ids["other-issues"]}
    for route, methods in document()["paths"].items():
        for method, operation in methods.items():
            as_json = operation.get("requestBody", {}).get("content", {}).get("application/json")
            if not as_json or route.endswith(FETCH) or "daemon" in str(operation["security"]):
                continue
            ids = {name: site.ids[kind] for name, kind in (REFERENCES | {"agent": "workers"}).items()}
            ids |= {"leader": ids["agent"], "runtime": site.ids["providers"]}
            given = {name: ids[name] if value == ID else value for name, value in as_json["example"].items()}
            body = json.dumps(given | {"url": model.url} if "url" in given else given)
            for example, real in keys.items():
                body = body.replace(example, real)
            with undone():
                path = path_of(route, site.parameters(method.upper(), route))
                reply = Api(site.token_for(route)).send(method.upper(), path, body.encode())
            if reply.status_code == 400:
                refused.append((method, route, reply.json()["error"]["message"]))

    assert not refused
