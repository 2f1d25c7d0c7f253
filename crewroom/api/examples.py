"""An example of each JSON body: written out here, or else made of the fields that it must have."""

from typing import Any

type Json = dict[str, Any]

ID = "6f1c2a9e-4b7d-4c53-9a10-2e8d5b3f7c41"
_AGENT = {"apiVersion": "crewroom/v1", "kind": "Agent", "metadata": {"slug": "reviewer", "name": "Reviewer"}}
_AGENT |= {"spec": {"instructions": "Review the change, and list its risks."}}
_TEAM = {"apiVersion": "crewroom/v1", "kind": "Team", "metadata": {"slug": "desk", "name": "Desk"}}
_TEAM |= {"spec": {"leader": "reviewer"}}
_CASES = [{"input": "Is 2 prime?"}, {"input": "Is 9 prime?"}, {"input": "Is 1 prime?"}]

_WRITTEN: dict[str, Json] = {
    "POST /v1/issues": {"title": "Export times out", "priority": "high", "labels": ["bug"]},
    "PATCH /v1/issues/{key}": {"status": "in_progress", "add_labels": ["backend"]},
    "POST /v1/issues/{key}/place": {"before": "ENG-7"},
    "POST /v1/bulk-edits": {"keys": ["ENG-42"], "changes": {"priority": "high"}},
    "POST /v1/issues/{key}/comments": {"body": "@scout is this known?"},
    "POST /v1/issues/{key}/comments/{id}/reactions": {"emoji": "👍"},
    "PATCH /v1/projects/{id}": {"brief": "Make checkout faster."},
    "PATCH /v1/labels/{id}": {"name": "backend"},
    "POST /v1/views": {"name": "My urgent issues", "query": "assignee=me&priority=urgent"},
    "PATCH /v1/inbox/{id}": {"read": True},
    "POST /v1/agents": {"name": "Reviewer", "instructions": "Review the change, and list its risks."},
    "PATCH /v1/agents/{id}": {"access": "workspace"},
    "POST /v1/agents/{id}/runs": {"input": "Sum up this week's bugs."},
    "POST /v1/teams/{id}/runs": {"input": "Sum up this week's bugs."},
    "PATCH /v1/teams/{id}": {"description": "Handles refunds."},
    "POST /v1/teams/from-catalogue": {"team": "code-team"},
    "POST /v1/agents/apply": {"manifest": _AGENT},
    "POST /v1/agents/validate": {"manifest": _AGENT},
    "POST /v1/teams/apply": {"manifest": [_AGENT, _TEAM]},
    "POST /v1/skills": {"name": "house-style", "description": "How we write.", "content_md": "Be brief."},
    "PATCH /v1/skills/{id}": {"content_md": "Be brief, and give sources."},
    "POST /v1/skills/catalogue": {"name": "research-with-sources"},
    "POST /v1/agents/{id}/skills": {"name": "research-with-sources"},
    "POST /v1/skills/imports": {"url": "https://git.example.com/acme/skills.git"},
    "POST /v1/agents/{id}/context-files": {"name": "glossary.md", "content": "ARR: annual recurring revenue."},
    "POST /v1/agents/builds": {"description": "Compares the prices of three suppliers.", "runtime": ID},
    "POST /v1/agents/from-sop": {"text": "Each Monday, note the cheapest plan of each supplier.", "runtime": ID},
    "POST /v1/agents/{id}/test": {"inputs": [case["input"] for case in _CASES]},
    "POST /v1/agents/{id}/test-sets": {"name": "Primes", "cases": _CASES},
    "PATCH /v1/test-sets/{id}": {"name": "Small primes"},
    "POST /v1/automations": {"name": "Weekly report", "agent": ID, "prompt": "Sum up the week.", "cron": "0 9 * * 1"},
    "PATCH /v1/automations/{id}": {"prompt": "Sum up the week, in five lines."},
    "PATCH /v1/batches/{id}": {"cap_eur": 20},
    "PATCH /v1/batches/{id}/plan": {"separator": "comma", "header_row": 1},
    "POST /v1/batches/{id}/start": {"cap_eur": 20},
    "POST /v1/agents/{id}/clone": {"name": "Second reviewer"},
    "PATCH /v1/tool-settings": {"brave_api_key": "BSA…"},
    "POST /v1/campaigns": {"name": "Price watch", "batch": ID, "cron": "0 9 * * *"},
    "PATCH /v1/campaigns/{id}": {"cron": "0 9 * * 1"},
    "POST /v1/campaigns/{id}/targets": {"input": {"input": "Check acme.example"}},
    "PATCH /v1/targets/{id}": {"input": {"input": "Check acme.example"}},
    "POST /v1/repositories": {"project": ID, "address": "https://git.example.com/acme/shop.git"},
    "PATCH /v1/repositories/{id}": {"default_branch": "main"},
    "POST /v1/revisions/{id}/review": {"body": "Add a test for the empty cart."},
    "PUT /v1/repositories/{id}/github": {"token": "github_pat_…"},
    "POST /v1/agents/{id}/slack": {"bot_token": "xoxb-…", "signing_secret": "…"},
    "PATCH /v1/runtimes/{id}": {"shared": True},
    "POST /v1/daemons/pair": {"name": "laptop", "machine_key": "a-long-random-key-of-this-computer"},
    "POST /v1/providers": {"kind": "openai", "api_key": "sk-…"},
    "PATCH /v1/providers/{id}": {"name": "Company account"},
    "POST /v1/webhooks": {"url": "https://example.com/hooks/crewroom", "events": ["run.waiting", "run.ended"]},
    "PATCH /v1/webhooks/{id}": {"events": ["issue.created"]},
    "PATCH /v1/members/{id}": {"role": "admin"},
    "POST /v1/invitations": {"role": "member", "label": "Grace"},
    "PATCH /v1/budget": {"monthly_budget_eur": 300},
    "PATCH /v1/retention": {"transcript_days": 90, "dry_run": True},
    "POST /v1/imports": {"name": "jira.csv", "size": 48211},
    "PATCH /v1/imports/{id}": {"timezone": "Europe/Paris"},
    "POST /hooks/{id}": {"event": "deploy_failed"},
}
_TEXTS = {"body": "Use the second option.", "question": "Which currency?", "name": "Payments"}


def example_for(operation: str, schema: Json, schemas: Json) -> Any:
    return _WRITTEN[operation] if operation in _WRITTEN else _least("", schema, schemas)


def _least(name: str, schema: Json, schemas: Json) -> Any:
    if "$ref" in schema:
        return _least(name, schemas[schema["$ref"].rpartition("/")[2]], schemas)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _least(name, choices[0], schemas)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    match schema.get("type"):
        case "string":
            by_format = {"uuid": ID, "date": "2027-01-31", "uri": "https://example.com"}.get(schema.get("format", ""))
            takes_hex = "{32}" in schema.get("pattern", "")
            return (
                by_format
                or (ID.replace("-", "") if takes_hex else None)
                or _TEXTS.get(name, "text").ljust(schema.get("minLength", 0), "x")
            )
        case "integer" | "number":
            return max(1, schema.get("minimum", 1))
        case "boolean":
            return True
        case "array":
            return [_least(name, schema.get("items", {}), schemas)] * schema.get("minItems", 0)
    return {field: _least(field, schema["properties"][field], schemas) for field in schema.get("required", [])}
