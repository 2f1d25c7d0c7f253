import json

import jsonschema
import pytest
import yaml
from django.core.management import call_command

from agents.models import Agent
from tests.support.manifests import EXAMPLE, ROOT
from tests.support.rest import Api, body_of


@pytest.fixture
def api(ada):
    return Api.of(ada)


def test_the_example_applies_as_written_in_every_wrapping_and_comes_back_the_same(api):
    as_object = yaml.safe_load(EXAMPLE)
    for path, body in [
        ("apply?dry_run", EXAMPLE.encode()),
        ("apply?dry_run=true", as_object),
        ("apply", {"manifest": EXAMPLE, "dry_run": True}),
        ("apply", {"manifest": as_object, "dry_run": True}),
        ("validate", EXAMPLE.encode()),
    ]:
        tried = api.send("POST", f"/v1/agents/{path}", body).json()
        assert "output_schema" in [change["field"] for change in tried["changes"]] and not tried.get("id"), tried
    assert api.all("/v1/agents?slug=supplier-check") == []

    made = api.send("POST", "/v1/agents/apply", EXAMPLE.encode()).json()

    [agent] = api.all("/v1/agents?slug=supplier-check")
    assert (made["id"], made["version"], made["changes"]) == (agent["id"], 1, tried["changes"])
    assert (agent["output_schema"], agent["max_cost_eur"]) == (as_object["spec"]["output_schema"], 0.5)
    assert [pin["name"] for pin in agent["skills"] + agent["context_files"]] == ["reading-legal-notices", "scale.md"]
    for kind in ("yaml", "json"):
        exported = body_of(api.get(f"/v1/agents/{made['id']}/export?format={kind}"))
        assert yaml.safe_load(exported)["skills"] == as_object["skills"]
        again = api.send("POST", "/v1/agents/apply", exported.encode()).json()
        assert (again["id"], again["version"], again["changes"]) == (made["id"], 1, [])


def test_a_refusal_gives_each_field_its_line_and_a_mistyped_dry_run_applies_nothing(api):
    error = api.post("/v1/agents/validate", manifest=EXAMPLE.replace("type: report", "type: reprot")).json()["error"]

    assert list(error["fields"]) == ["spec.output_type"]
    assert error["fields"]["spec.output_type"].startswith("Line 15: ") and "Did you mean report?" in error["message"]
    assert api.post("/v1/agents/apply", manifest=EXAMPLE, dryrun=True).status_code == 400
    assert api.send("POST", "/v1/agents/apply?dry-run=1", EXAMPLE.encode()).status_code == 400
    assert api.send("POST", "/v1/agents/apply", b"#" * (2 * 2**20 + 1)).status_code == 413
    assert not Agent.objects.filter(is_built_in=False).exists()


def test_validate_takes_a_plain_agent_and_saves_nothing(api):
    assert api.post("/v1/agents/validate", name="Bot", env={"KEY": "value"}).json()["valid"] is True
    assert list(api.post("/v1/agents/validate", name="Bot", slug="scout").json()["error"]["fields"]) == ["slug"]
    assert not Agent.objects.filter(is_built_in=False).exists()


def test_the_published_schema_is_current_and_fits_the_example(client, db, capsys):
    published = (ROOT / "docs/manifest.schema.json").read_text()
    call_command("manifest_schema")

    assert capsys.readouterr().out == published, "Run: python manage.py manifest_schema > docs/manifest.schema.json"
    assert client.get("/v1/agents/manifest.schema.json").json() == json.loads(published)
    validator = jsonschema.Draft202012Validator(json.loads(published))
    validator.validate(yaml.safe_load(EXAMPLE))
    assert not validator.is_valid(yaml.safe_load(EXAMPLE.replace("output_type", "output_typ")))
