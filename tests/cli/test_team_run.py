import json
import signal

from tests.support.installation import wait_for
from tests.support.team_runs import CALLS_TOOLS, RULES

INTAKE = rf"""{CALLS_TOOLS}
case "$(cat)" in
  *BREAK*) echo "disk is full" >&2; exit 3;;
  *"is round 1 "*) tool refund_request '{{"invoice": 1}}'
    tool refund_request '{{"order": "A-17\u009b2J"}}'; echo Asked;;
  *) printf 'Settled \033[2J\033]0;title\007\nDone (forged)';;
esac"""
CASHIER = f"""{CALLS_TOOLS}; tool write_shared '{{"key": "orders", "value": ["A-17"]}}'; echo Refunded"""


def test_the_command_follows_a_team_and_prints_what_it_did(running):
    ada = running.person("Ada", "owner", workspace="teams")
    daemon = running.start_daemon(
        ada, "--no-detect", *running.command_tools(intake=INTAKE, cashier=CASHIER), state="teams"
    )
    runtimes, credentials = (
        ada.runtimes("intake", "cashier"),
        {"CREWROOM_URL": running.url, "CREWROOM_TOKEN": ada.token},
    )
    intake, cashier, fraud = (ada.post("/v1/agents", name=name)["id"] for name in ("Intake", "Cashier", "Fraud check"))
    ada.post("/v1/teams", name="Desk", leader=intake, members=[{"member": cashier}, {"member": fraud}], **RULES)

    def run(*arguments):
        return running.command("teams", "run", *arguments, env=credentials)

    waiting = running.spawn("teams", "run", "desk", env=credentials)
    wait_for("the reason", lambda: "Round 1: Intake waits. Intake has no runtime." in running.output())
    waiting.send_signal(signal.SIGINT)
    [first] = ada.all("/v1/team-runs")
    assert waiting.wait(10) == 130 and f"stop it, at {running.url}/w/teams/team-runs/{first['id']}" in running.output()
    assert ada.post(f"/v1/team-runs/{first['id']}/cancel")["status"] == "cancelled"
    for agent, tool in ((intake, "intake"), (cashier, "cashier")):
        ada.patch(f"/v1/agents/{agent}", runtime=runtimes[tool]["id"])

    assert "Did you mean desk?" in run("dsk").stderr and "looks like a file" in run("examples/desk.yaml").stderr
    done = run("desk", "--input", "Refund it")
    assert done.returncode == 0, done
    for line in (
        "Trace of Cashier\n  Round 2: succeeded, untrusted\n    write_shared ",
        'Round 1: Intake, message refund_request {"invoice": 1}: REJECTED. Refused: ',
        'Round 1: Intake -> Cashier, message refund_request {"order": "A-17 2J"}\n',
        'Shared state\n  orders = ["A-17"] (version 1, by Cashier in round 2)\n',
        "  | Done (forged)\n\nDone (3 rounds, 3 runs, cost unknown).\n",
    ):
        assert line in done.stdout, done.stdout
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()

    failed = run("desk", "--input", '{"order": "BREAK"}', "--json")
    told = json.loads(failed.stdout)
    assert (failed.returncode, told["input"], told["journal"][-1]["kind"]) == (1, {"order": "BREAK"}, "end")
    assert "disk is full" in told["reason"]
    running.stop(daemon)
    assert json.loads(run("desk", "--no-wait", "--json").stdout)["status"] == "queued"
