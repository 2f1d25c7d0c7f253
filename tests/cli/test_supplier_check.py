"""The example manifest, as it is written, on a real server with the real provider clients."""

import json
from pathlib import Path

import pytest

from tests.support.installation import Installation
from tests.support.providers import add_provider
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Say
from tests.support.source_records import SOUND, YOUNG
from tests.support.sources import MockSources, Reply

MANIFEST = Path(__file__).parents[2] / "examples/supplier-check.yaml"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with MockSources() as sources, ScriptedProvider() as model:
        env = sources.env | {"CREWROOM_PRIVATE_HOSTS": f"{sources.host},{model.host}"}
        with Installation(tmp_path_factory.mktemp("supplier-check"), env) as installation:
            yield installation.start(), model, sources


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_it_retries_a_missing_field_fails_a_skipped_tool_and_holds_an_unclear_grade(world, provider):
    installation, model, sources = world
    ada = installation.person("Ada", "owner", workspace=provider)
    add_provider(ada, model, provider)
    credentials = {"CREWROOM_URL": installation.url, "CREWROOM_TOKEN": ada.token}
    agent = json.loads(installation.command("agents", "apply", MANIFEST, "--json", env=credentials).stdout)["id"]

    def run(supplier, *steps):
        model.script(*(Say(json.dumps(step)) if isinstance(step, dict) else step for step in steps))
        started = ada.post(f"/v1/agents/{agent}/runs", input={"supplier": supplier, "order_eur": "1 200,50"})
        return ada.run_in(started["id"], {"in_review"}, seconds=60)

    signed = run(
        "Menuiserie Lefevre",
        Call("sirene_search", {"query": "Menuiserie Lefevre"}),
        Call("load_skill", {"name": "reading-legal-notices"}),
        Call("bodacc_search", {"siren": SOUND}),
        {"siren": SOUND},
        {"siren": SOUND, "grade": "sign", "_sources": {"siren": ["sirene_search"], "grade": ["scale.md"]}}
        | {"_content": {"title": "Lefèvre", "blocks": ["## Verdict\n\nSafe to sign."]}},
    )
    first, after_search, after_skill, _, retry = (request.text for request in model.requests)
    assert (signed["status"], signed["output"]) == ("succeeded", {"siren": SOUND, "grade": "sign"}), signed["reason"]
    assert "under a year old" in first and "1200.5" in first and "safe to sign with" not in first
    assert SOUND in after_search and "newest first: a later" in after_skill and "newest first: a later" not in first
    assert "'grade' is a required property" in retry and "Menuiserie Lefevre" in retry
    assert all(source["seen"] for named in signed["result"]["sources"].values() for source in named)
    assert [use["tool"] for use in ada.all(f"/v1/runs/{signed['id']}/tool-uses")] == [
        "sirene.search",
        "load_skill",
        "bodacc.search",
    ]
    assert (signed["input_tokens"], signed["untrusted"]) == (500, True) and 0 < signed["cost_eur"] < 0.5
    report = ada.http.get(f"/v1/runs/{signed['id']}/deliverable")
    assert all(part in report.text for part in ("Safe to sign.", "sirene.search", "scale.md"))
    assert 'filename="lefevre.html"' in report.headers["Content-Disposition"]
    assert f"Today is {signed['created_at'][:4]}" in first

    skipped = run("Menuiserie Lefevre", {"siren": SOUND, "grade": "sign"})
    assert (skipped["status"], skipped["output"]) == ("failed", None) and "must call sirene.search" in skipped["reason"]

    sources.script("sirene", *[Reply(b"<h1>Maintenance</h1>", 200, {"Content-Type": "text/html"})] * 5)
    down = run("Atelier Neon", Call("sirene_search", {"query": "Atelier Neon"}), {"siren": YOUNG, "grade": "sign"})
    assert down["status"] == "failed" and "no call succeeded" in down["reason"]
    sources.script("sirene")

    held = run("Atelier Neon", Call("sirene_search", {"query": "Atelier Neon"}), {"siren": YOUNG, "grade": "ask"})
    queue = ada.browser().get(f"/w/{provider}/review").text
    assert (held["status"], held["output"]) == ("in_review", None) and "Not a clear yes" in queue and YOUNG in queue
    assert ada.http.get(f"/v1/runs/{held['id']}/deliverable").is_client_error
    ada.submit(f"/w/{provider}/runs/{held['id']}/review", decision="accept")
    assert ada.succeeds(held["id"])["output"] == {"siren": YOUNG, "grade": "ask"}
