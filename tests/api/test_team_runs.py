import pytest

from tests.support.cast import configure, fresh, run_of
from tests.support.rest import Api
from tests.support.team_runs import begin, make_desk, play_desk, spend
from tests.support.teams import call, end_turn, start_all


def test_a_program_runs_a_team_and_reads_all_that_it_did(api, ada, computer):
    desk = make_desk(ada, computer)
    started = api.post(f"/v1/teams/{desk.team.pk}/runs", input={"order": "A-17"})
    assert (started.status_code, started.json()["status"], started.json()["cost_eur"]) == (201, "queued", None)
    play_desk(computer)

    path = f"/v1/team-runs/{started.json()['id']}"
    shown, journal = api.get(path).json(), api.all(f"{path}/journal?limit=4")

    assert (shown["status"], shown["outcome"], shown["output"]) == ("succeeded", "done", "Order A-17 is settled.")
    assert shown["input"] == {"order": "A-17"}
    assert shown["shared"] == {
        "orders": {"value": ["A-17"], "version": 1, "round": 2, "writer": str(desk.cashier.pk), "withheld": False}
    }
    runs = api.all("/v1/runs")
    assert {run["id"]: run["team_run"] for run in runs} == {turn["run"]: shown["id"] for turn in shown["turns"]}
    assert shown["cost_eur"] == pytest.approx(sum(run["cost_eur"] for run in runs)) and shown["cost_eur"] > 0
    assert [entry["number"] for entry in journal] == list(range(1, len(journal) + 1))
    assert [(e["outcome"], e["recipient"], e["value"]) for e in journal if e["kind"] == "message"] == [
        ("rejected", None, {"invoice": "A-17"}),
        ("delivered", str(desk.cashier.pk), {"order": "A-17"}),
    ]
    assert api.all(f"{path}/journal?after={len(journal) - 1}") == journal[-1:]
    assert [row["id"] for row in api.all(f"/v1/team-runs?team={desk.team.pk}")] == [shown["id"]]
    assert api.all("/v1/team-runs?issue=ACM-1") == api.all(f"/v1/team-runs?team={desk.intake.pk}") == []


def test_a_total_is_unknown_while_any_part_is(api, ada, computer):
    path = f"/v1/team-runs/{begin(ada, make_desk(ada, computer).team).pk}"
    intake = start_all(computer)["intake"]
    call(intake, "refund_request", order="A-17")
    spend(computer, intake, 1)
    paid = end_turn(computer, intake).cost_eur
    assert api.get(path).json()["cost_eur"] == paid  # the cashier's turn hasn't started

    end_turn(computer, start_all(computer)["cashier"])

    assert [api.get(path).json()[name] for name in ("cost_eur", "known_cost_eur")] == [None, paid]


@pytest.mark.parametrize("on_issue", [True, False])
def test_running_again_asks_the_same_for_the_person_who_asks(on_issue, api, ada, member, computer, issue):
    desk = make_desk(ada, computer)
    path = f"/v1/team-runs/{begin(ada, desk.team, issue if on_issue else None).pk}"
    intake = start_all(computer)["intake"]
    call(intake, "refund_request", order="B-99")
    assert api.post(f"{path}/retry").status_code == 409
    stopped = api.post(f"{path}/cancel").json()
    assert (stopped["status"], stopped["reason"]) == ("cancelled", "Stopped by Ada Lovelace.")

    again = Api.of(member).post(f"{path}/retry").json()

    work = start_all(computer)["intake"]
    assert (str(run_of(work).team_run_id), run_of(work).person) == (again["id"], member.member)
    assert again["id"] != stopped["id"] and again["issue"] == stopped["issue"]
    assert "Refund order A-17" in work.prompt and "B-99" not in work.prompt


def test_running_again_obeys_access(ada, admin, member, computer, api):
    desk = make_desk(ada, computer, private=["intake"])
    path = f"/v1/team-runs/{begin(ada, desk.team).pk}"
    api.post(f"{path}/cancel")

    assert [Api.of(who).post(f"{path}/retry").status_code for who in (member, admin, ada)] == [404, 403, 201]


def everything(api, path):
    return api.get(path).text + api.get(f"{path}/journal").text + api.get("/v1/team-runs").text


def test_a_member_that_was_refused_for_access_looks_absent(ada, member, computer, issue):
    desk = make_desk(ada, computer, private=["cashier"])
    path = f"/v1/team-runs/{begin(member, desk.team, issue).pk}"
    intake = start_all(computer)["intake"]
    call(intake, "refund_request", order="A-17")
    end_turn(computer, intake)
    end_turn(computer, start_all(computer)["intake"])

    theirs, owners = everything(Api.of(member), path), everything(Api.of(ada), path)

    for trace in (str(desk.cashier.pk), "ashier", "Access", '"refused"'):
        assert trace in owners and trace not in theirs
    assert Api.of(member).get(path).json()["reason"] == "A member couldn't be started."


@pytest.mark.parametrize("on_issue", [True, False])
def test_a_hidden_member_shows_only_what_its_runs_would(on_issue, ada, member, computer, issue):
    desk = make_desk(ada, computer, private=["cashier"])
    path = f"/v1/team-runs/{begin(ada, desk.team, issue if on_issue else None).pk}"
    intake = start_all(computer)["intake"]
    call(intake, "refund_request", order="A-17")
    end_turn(computer, intake)
    cashier = start_all(computer)["cashier"]
    call(cashier, "write_shared", key="orders", value="PRIVATE")
    spend(computer, cashier, 3)
    end_turn(computer, cashier, outcome="failed", reason="PRIVATE")
    end_turn(computer, start_all(computer)["intake"])

    api = Api.of(member)
    shown, theirs = api.get(path).json(), everything(api, path)

    assert "PRIVATE" not in theirs and "Does what Cashier" not in theirs and shown["known_cost_eur"] is None
    assert shown["shared"]["orders"]["withheld"]
    assert (str(desk.cashier.pk) in theirs, "Cashier" in theirs) == (on_issue, on_issue)
    assert shown["reason"] == ("Cashier failed." if on_issue else "A member failed.")


def test_a_hidden_leaders_reason_is_not_quoted(ada, member, computer):
    desk = make_desk(ada, computer)
    team_run = begin(member, desk.team)
    end_turn(computer, start_all(computer)["intake"], outcome="failed", reason="PRIVATE")
    configure(ada, desk.intake, access="only_me")

    theirs = everything(Api.of(member), f"/v1/team-runs/{team_run.pk}")

    assert "PRIVATE" in fresh(team_run).reason and "PRIVATE" not in theirs and "Intake" not in theirs
    assert "Its leader couldn't finish." in theirs
