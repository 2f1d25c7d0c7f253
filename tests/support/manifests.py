"""Short ways to write and apply manifests."""

from pathlib import Path

import pytest

from agents.manifests.faults import FaultyManifest
from agents.manifests.reading import read_manifest
from agents.models import Agent
from crewroom.actions.manifests import report_on_applying

ROOT = Path(__file__).parents[2]
EXAMPLE = (ROOT / "examples/supplier-check.yaml").read_text()
REFUND_DESK = (ROOT / "examples/refund-desk.yaml").read_text()


def manifest(slug="bot", skills=(), context_files=(), **spec):
    head = {"apiVersion": "crewroom/v1", "kind": "Agent", "metadata": {"slug": slug, "name": "Bot"}}
    return head | {"spec": spec, "skills": list(skills), "context_files": list(context_files)}


def team_manifest(leader="bot", *members, slug="desk", **spec):
    seats = [{"agent": member} if isinstance(member, str) else member for member in members]
    head = {"apiVersion": "crewroom/v1", "kind": "Team", "metadata": {"slug": slug, "name": "Desk"}}
    return head | {"spec": {"leader": leader, "members": seats, **spec}}


def apply(by, source, dry_run=False):
    return report_on_applying(by=by, manifest=read_manifest(source), dry_run=dry_run)


def applied(by, source):
    return Agent.objects.get(pk=apply(by, source).id)


def changed(report):
    return [change.field for change in report.changes]


def faults_in(by, source):
    with pytest.raises(FaultyManifest) as refusal:
        apply(by, source)
    return [str(fault) for fault in refusal.value.faults]
