"""The OpenAPI document is complete, and its pages show all of it. `test_contract.py` has it validated."""

import html
import json
import re
import shlex

import pytest
from jsonschema import Draft202012Validator

from crewroom.api.openapi import document
from crewroom.api.reference.outline import chapters_of


@pytest.fixture(scope="module")
def operations():
    return [one for chapter in chapters_of(document()) for one in chapter.operations]


def test_every_operation_is_summed_up_and_describes_what_it_takes_and_gives(operations):
    assert document()["openapi"] == "3.1.0"
    assert {"/healthz", "/hooks/{id}", "/v1/issues"} <= {one.path for one in operations}
    assert len({one.stated["operationId"] for one in operations}) == len({one.anchor for one in operations})
    assert len({one.anchor for one in operations}) == sum(map(len, document()["paths"].values()))
    for one in operations:
        stated, name = one.stated, f"{one.method} {one.path}"
        assert stated["summary"] and "security" in stated, name
        in_path = {each["name"]: each["description"] for each in stated.get("parameters", []) if each["in"] == "path"}
        assert in_path.keys() == set(re.findall(r"{(\w+)}", one.path)), name
        own = {status: reply for status, reply in stated["responses"].items() if "$ref" not in reply}
        assert min(own) < "4" and all(reply["description"] for reply in own.values()), name
        assert all(reply.get("content") for status, reply in own.items() if status in ("200", "201")), name
        assert one.scopes is None or {"401", "403"} <= stated["responses"].keys(), name
        assert one.method != "PATCH" or stated["requestBody"]["description"], name


def test_each_examples_body_fits_its_schema(operations):
    for one in operations:
        if as_json := one.stated.get("requestBody", {}).get("content", {}).get("application/json"):
            words = shlex.split(one.curl)
            schema = as_json["schema"] | {"components": document()["components"]}
            faults = Draft202012Validator(schema).iter_errors(json.loads(words[words.index("-d") + 1]))
            assert not [fault.message for fault in faults], one.curl


def test_the_pages_need_no_sign_in_show_every_operation_and_have_no_dead_link(client, operations):
    index = client.get("/v1/docs")
    links = set(re.findall(r'href="(/v1/docs/[\w-]+)#([\w-]+)"', index.text))
    pages = {path: client.get(path).text for path in {path for path, _ in links}}

    assert "default-src 'self'" in index.headers["Content-Security-Policy"] and len(links) == len(operations)
    for one in operations:
        page = pages[f"/v1/docs/{one.subject}"]
        assert f'id="{one.anchor}"' in page and html.escape(one.curl) in page
    assert all(f"<code>{event}</code>" in pages["/v1/docs/webhooks"] for event in document()["webhooks"])
    for page in pages.values():
        ids = re.findall(r' id="([^"]+)"', page)
        assert set(re.findall(r'href="#([^"]+)"', page)) <= set(ids) and len(ids) == len(set(ids))
        assert not re.search(r'(src|href)="(https?:)?//| style=', page)


def test_an_operation_shows_its_scope_fields_types_limits_and_errors(client):
    section = client.get("/v1/docs/issues").text.partition('id="post-issues"')[2].partition("</section>")[0]

    text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", section)).split())

    for words in (
        "Needs the scope issues:write",
        "title required string At most 500 characters.",
        "assignee id or null",
        "backlog todo in_progress",
        "201 The saved issue.",
        "refused list of Refused",
        "insufficient_scope",
    ):
        assert words in text


def test_search_finds_by_summary_path_scope_and_field(client):
    def found(query):
        return re.findall(r'href="/v1/docs/[\w-]+#([\w-]+)"', client.get("/v1/docs", {"q": query}).text)

    assert found("Stop team") == ["post-team-runs-id-cancel"] and "post-daemons-pair" in found("daemons:pair")
    assert "patch-issues-key" in found("add_blockers") and found("/healthz") == ["get-healthz"]
    assert found("<i>nothing\0") == [] and "<i>" not in client.get("/v1/docs", {"q": "<i>"}).text
    missing = client.get("/v1/docs/isues")
    assert missing.status_code == 404 and "Did you mean issues?" in missing.text
