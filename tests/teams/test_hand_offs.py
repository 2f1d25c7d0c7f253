from tests.support.cast import edit
from tests.support.teams import call, end_turn, journal_of, make_team, start_all, state_of


def test_a_leader_routes_hears_back_and_sums_up(ada, computer, hire, issue):
    lead, coder, writer = hire("Lead", "Coder", "Writer", max_concurrent_runs=1, description="For people only")
    team = make_team(ada, lead, coder, writer)
    [outcome] = edit(ada, issue, assignee=team.pk).outcomes

    [leading] = start_all(computer).values()
    assert "- coder (Coder, agent): Does what Coder does" in leading.prompt
    assert "For people only" not in leading.prompt
    call(leading, "hand_off", member="coder", task="Fix the export")
    assert end_turn(computer, leading, "Handed on.").status == "waiting"
    coding = start_all(computer)["coder"]
    assert "> Fix the export" in coding.prompt and "Export times out" in coding.prompt
    assert end_turn(computer, coding, "It streams now.").untrusted
    leading = start_all(computer)["lead"]
    assert "> It streams now." in leading.prompt
    end_turn(computer, leading, "@coder made it stream.")

    team_run = state_of(outcome.run.team_run)
    assert (team_run.status, team_run.outcome, team_run.runs.count()) == ("succeeded", "done", 2)
    assert list(issue.comments.values_list("author__slug", "body")) == [("lead", "@coder made it stream.")]
    assert not start_all(computer)
    assert journal_of(team_run, "delegation", "result", "end") == [
        (1, "delegation", "lead", "coder", "hand_off", "", "Fix the export"),
        (1, "result", "coder", "lead", "hand_off", "succeeded", "It streams now."),
        (1, "end", None, None, "", "done", None),
    ]
