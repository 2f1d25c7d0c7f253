"""Making and changing agents and teams, which no run can do."""

from typing import Any

from pydantic import Field, JsonValue

from agents.manifests.reading import read_manifest
from crewroom.actions.manifests import report_on_applying
from crewroom.tools.tool import Tool
from workspace.inputs import Input
from workspace.principal import Principal
from workspace.scopes import Scope


class ManifestToApply(Input):
    manifest: str | dict[str, Any] | list[dict[str, Any]] = Field(
        description="As YAML or JSON text, as an object, or as a list of objects."
    )
    dry_run: bool = Field(False, description="Only list the changes.")


def apply_agent_manifest(by: Principal, given: ManifestToApply) -> JsonValue:
    """Make or update agents from a manifest: `apiVersion: crewroom/v1`, `kind: Agent`, `metadata` (slug and name),
    `spec` (instructions and other settings), and any `skills` and `context_files`. The agent is found by its slug, and
    a setting that is left out goes back to its default, so try a dry run first. It can hold no secret values.
    A document of `kind: Team` makes or updates a team; its `spec` has `leader` (an agent's slug), `members` (each
    `agent` or `person`, and `role`), and any `messages`, `delegations`, `shared`, `limits`, `runtimes` and `scenarios`.
    """
    report = report_on_applying(by=by, manifest=read_manifest(given.manifest), dry_run=given.dry_run)
    return report.model_dump(mode="json")


TOOLS: list[Tool[Any]] = [Tool(apply_agent_manifest, ManifestToApply, scope=Scope.MANAGE, overwrites=True)]
