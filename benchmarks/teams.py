"""What a round of a team costs besides its models' time, as the team grows; and how long `teams verify` takes."""

import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks.scripted_server import scripted_server
from tests.support.installation import CREWROOM, Installation, Person, wait_for
from tests.support.providers import add_provider
from tests.support.scripted_model import Request
from tests.support.scripted_model.provider import ScriptedProvider
from tests.support.scripted_model.steps import Call, Depending, Forever, Reply, Say

SIZES, PAIRS, PASSES, REPEATS, GOAL_MS = (10, 25, 50, 100), 15, 3, 5, 250
VERIFY_GOAL_SECONDS = 3
EXAMPLE = Path(__file__).parent.parent / "examples/refund-desk.yaml"
FACT = {"type": "object", "required": ["order"], "properties": {"order": {"type": "string"}}}


def make_team(ada: Person, lead: dict, members: list[dict]) -> dict:
    return ada.post(
        "/v1/teams",
        name=f"Team of {len(members)}",
        leader=lead["id"],
        members=[{"member": member["id"]} for member in members],
        messages={
            f"to_{n}": {"from": "lead", "to": member["slug"], "payload": FACT} for n, member in enumerate(members)
        },
        limits={"max_runs": len(members) + 2},
    )


def one_round(ada: Person, model: ScriptedProvider, team: dict, size: int) -> tuple[float, float]:
    """From the leader's last word in round 1 until its first request in round 3, with a model that answers at once.

    Also the part of that before the first member's request and after the last one's reply.
    """

    def answer(request: Request) -> object:
        if request is model.requests[0]:
            return Reply(*(Call(f"to_{n}", {"order": "A-17"}) for n in range(size)))
        return Say("Done.")

    model.script(Forever(Depending(answer)))
    team_run = ada.post(f"/v1/teams/{team['id']}/runs")["id"]
    wait_for("the leader's summary", lambda: len(model.answered) == size + 3, 120)  # without asking the server
    outcome = wait_for("the team's end", lambda: ada.get(f"/v1/team-runs/{team_run}")["outcome"])
    assert outcome == "done" and "This is round 3" in model.requests[-1].text
    _, handing_on, *members, summing_up = model.requests
    whole = summing_up.arrived - handing_on.ended
    return 1000 * whole, 1000 * (whole - (max(member.ended for member in members) - members[0].arrived))


def without_a_team(ada: Person, model: ScriptedProvider, members: list[dict]) -> float:
    """One comment mentions them all. From the first one's request to the last one's reply."""
    key = ada.new_issue()
    model.script(Forever(Say("Done.")))
    runs = ada.comment(key, " ".join(f"@{member['slug']}" for member in members))["runs"]
    wait_for("every answer", lambda: len(model.answered) == len(members), 120)
    for run in runs:
        ada.succeeds(run)
    return 1000 * (max(request.ended for request in model.requests) - model.requests[0].arrived)


def rounds(installation: Installation, model: ScriptedProvider) -> list[str]:
    ada = installation.start().person("Ada", "owner")
    runtime = add_provider(ada, model)["id"]
    lead = ada.post("/v1/agents", name="Lead", runtime=runtime)
    members = [ada.post("/v1/agents", name=f"Member {n}", runtime=runtime) for n in range(max(SIZES))]
    teams = {size: make_team(ada, lead, members[:size]) for size in SIZES}
    one_round(ada, model, teams[10], 10)  # warms up
    pairs = [(one_round(ada, model, teams[10], 10)[0], without_a_team(ada, model, members[:10])) for _ in range(PAIRS)]
    whole, alone = map(median, zip(*pairs, strict=True))
    lines = [
        f"A round of 10 agents adds {median(team - solo for team, solo in pairs):.0f} ms; the goal is {GOAL_MS} ms",
        f"  The whole round takes {whole:.0f} ms, and the same agents' runs with no team {alone:.0f} ms",
        "Whole rounds, with the sizes taking turns; the goal is linear growth",
    ]
    passes = [[one_round(ada, model, teams[size], size) for size in SIZES] for _ in range(PASSES)]
    for size, times in zip(SIZES, zip(*passes, strict=True), strict=True):
        whole, between = map(median, zip(*times, strict=True))
        lines.append(f"  {size:>3} agents: {whole:5.0f} ms, {whole / size:.1f} each; between turns {between:.0f} ms")
    return lines


def verifying() -> str:
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        subprocess.run([CREWROOM, "teams", "verify", EXAMPLE], check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return f"teams verify on the refund desk: median {median(times):.2f} s; the goal is {VERIFY_GOAL_SECONDS} s"


def main() -> None:
    with scripted_server() as (installation, model):
        lines = rounds(installation, model)
    print("\n".join(lines))
    print(verifying())


if __name__ == "__main__":
    main()
