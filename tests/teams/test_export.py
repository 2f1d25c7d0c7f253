"""Teams in a workspace's export. That all of it comes back the same is in tests/integrations/test_export.py."""

import json

import pytest

from agents.models import Team
from runs.models import Run, TeamRun
from tests.support.cast import configure, make_agent
from tests.support.importing import counts, imported
from tests.support.rest import Api, body_of
from tests.support.team_runs import begin, make_desk, play_desk
from tests.support.teams import call, end_turn

SCENARIO = {
    "name": "Asked",
    "given": [{"message": "refund_request", "from": "intake"}],
    "model": {"cashier": [], "intake": [{"call": "hand_off", "args": {"member": "cashier"}}]},
}


@pytest.fixture
def file(owner, ada, member, computer, issue):
    """With one team run that has ended, and one that is under way."""
    desk = make_desk(ada, computer, scenarios=[SCENARIO])
    seats = [{"member": who.pk} for who in (desk.intake, desk.cashier, desk.fraud, member.actor)]
    Api.of(ada).patch(f"/v1/teams/{desk.team.pk}", members=seats)
    begin(ada, desk.team, issue)
    play_desk(computer)
    begin(ada, desk.team)
    call(work := computer.start(), "refund_request", order="B-2")
    end_turn(computer, work)
    configure(ada, desk.cashier, slug="till")
    return json.loads(body_of(Api.of(owner).get("/v1/export")))


def test_a_team_moves_to_where_its_slugs_are_taken_and_its_people_are_not(stranger, file, pages):
    make_agent(stranger, "Intake")
    api = Api.of(stranger)

    assert counts(imported(stranger, json.dumps(file)))[3] == 0

    moved_once = body_of(api.get("/v1/export"))
    imported(stranger, json.dumps(file))
    assert body_of(api.get("/v1/export")) == moved_once
    [team] = api.all("/v1/teams")
    assert [seat["slug"] for seat in team["members"]] == ["intake-2", "till", "fraud-check"]
    assert (team["messages"]["refund_request"]["from"], team["owner"]) == (["intake-2"], str(stranger.actor.pk))
    assert team["scenarios"][0]["given"][0]["from"] == "intake-2"
    assert team["scenarios"][0]["model"] == {"till": [], "intake-2": [{"call": "hand_off", "args": {"member": "till"}}]}
    moved = TeamRun.objects.filter(team=team["id"]).order_by("created_at")
    assert [team_run.outcome for team_run in moved] == ["done", "stopped"]
    assert not Run.objects.unfinished().filter(workspace=stranger.workspace_id).exists()
    for team_run, order in zip(moved, ("A-17", "B-2"), strict=True):
        assert order in pages(stranger, "other").text(f"/team-runs/{team_run.pk}")
        assert api.get(f"/v1/team-runs/{team_run.pk}").status_code == 200
    assert "Order A-17 is settled." in pages(stranger, "other").text(f"/issues/{moved[0].issue.key}")


def test_a_damaged_team_or_team_run_is_skipped_and_its_members_runs_still_arrive(stranger, file):
    [team], (ended, under_way) = file["teams"], file["team_runs"]
    unknown_writer = team["rules"] | {"shared": {"k": {"writers": ["nobody"]}}}
    file["teams"] += [
        team | {"id": ended["id"], "rules": unknown_writer},
        team | {"id": under_way["id"], "leader": team["owner"]},
    ]
    ended["turns"][1]["run"] = ended["turns"][0]["run"]
    under_way["turns"][0]["caller"] = 2

    job = imported(stranger, json.dumps(file))

    there = {"workspace": stranger.workspace_id}
    assert counts(job)[3] == 4 + len(file["journals"])
    assert (Team.objects.filter(**there).count(), TeamRun.objects.filter(**there).count()) == (1, 0)
    assert Run.objects.filter(**there).count() == len(file["runs"])
