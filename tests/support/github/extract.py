"""Makes `description.json`: the parts of GitHub's OpenAPI description that Crewroom uses, without their prose.

    npm pack @octokit/openapi@24.0.0 @octokit/openapi-webhooks@12.1.0
    python tests/support/github/extract.py octokit-openapi-24.0.0.tgz octokit-openapi-webhooks-12.1.0.tgz

Both packages republish github/rest-api-description, which is GitHub's, under the MIT licence in `LICENSE`.
"""

import json
import sys
import tarfile
from pathlib import Path

OPERATIONS = (
    *("users/get-authenticated", "repos/get", "repos/get-combined-status-for-ref"),
    *("pulls/list", "pulls/create", "pulls/get", "pulls/list-reviews", "pulls/list-review-comments"),
    *("checks/list-for-ref", "checks/list-annotations", "actions/download-job-logs-for-workflow-run"),
)
EVENTS = (
    *("ping", "status", "check-run-completed", "pull-request-opened", "pull-request-closed"),
    *("pull-request-review-submitted", "pull-request-review-comment-created"),
)
PROSE = {"description", "summary", "title", "example", "examples", "externalDocs", "tags", "discriminator"}
HOLD_NAMES = {"properties", "schemas", "headers"}


def description_in(package):
    with tarfile.open(package) as files:
        return json.load(files.extractfile("package/generated/api.github.com.json"))


def without_prose(node, key=""):
    if isinstance(node, list):
        return [without_prose(item) for item in node]
    if not isinstance(node, dict):
        return node
    is_named = key in HOLD_NAMES
    kept = {name: part for name, part in node.items() if is_named or not (name in PROSE or name.startswith("x-"))}
    return {name: without_prose(part, "" if is_named else name) for name, part in kept.items()}


def with_components(part, whole):
    components, waiting = {}, [part := without_prose(part)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict) and isinstance(node.get("$ref"), str):
            kind, name = node["$ref"].split("/")[2:]
            if name not in components.setdefault(kind, {}):
                components[kind][name] = without_prose(whole["components"][kind][name])
                waiting.append(components[kind][name])
        if isinstance(node, dict | list):
            waiting += node.values() if isinstance(node, dict) else node
    source = {
        "openapi": whole["openapi"],
        "info": {name: whole["info"][name] for name in ("title", "version", "license")},
    }
    return source | part | {"components": components}


def main(rest_package, webhooks_package):
    rest, hooks, paths = description_in(rest_package), description_in(webhooks_package), {}
    for path, methods in rest["paths"].items():
        for method, operation in methods.items():
            if operation["operationId"] in OPERATIONS:
                paths.setdefault(path, {})[method] = operation
    events = {name: hooks["webhooks"][name]["post"]["requestBody"]["content"]["application/json"] for name in EVENTS}
    extract = {"rest": with_components({"paths": paths}, rest), "webhooks": with_components({"events": events}, hooks)}
    Path(__file__).with_name("description.json").write_text(json.dumps(extract, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
