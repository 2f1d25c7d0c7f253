import json

GRADER = """prompt=$(cat); grade=sign
case "$prompt" in *WARY*Neon*) grade=ask;; *Slow*) sleep 60;; esac
printf '{"grade": "%s", "quote": "%s"}' $grade "$(cat attachments/* 2>/dev/null)"
"""
CASES = """\
cases:
  - {input: {supplier: Lefevre, quote: quote.txt}, expect: {grade: Sign, quote: 1200}}
  - {input: {supplier: Neon}, expect: {grade: sign}}
  - {input: {supplier: Dumas}, conditions: output.grade != "ask"}
"""


def test_the_command_exits_by_what_it_finds_and_never_waits_for_ever(running):
    ada = running.person("Ada", "owner", workspace="bench")
    daemon = running.start_daemon(ada, "--no-detect", *running.command_tools(grader=GRADER), state="bench")
    contract = {"input_form": [{"name": "supplier"}, {"name": "quote", "type": "file"}], "output_schema": {}}
    agent = ada.post("/v1/agents", name="Grader", runtime=ada.runtimes("grader")["grader"]["id"], **contract)["id"]
    ada.patch(f"/v1/agents/{agent}", instructions="WARY")
    ada.post(f"/v1/agents/{agent}/test-sets", name="Slow", cases=[{"input": {"supplier": "Slow"}}] * 3)
    (running.folder / "cases.yaml").write_text(CASES)
    (running.folder / "quote.txt").write_text("1200")

    def test(*arguments):
        credentials = {"CREWROOM_URL": running.url, "CREWROOM_TOKEN": ada.token}
        return running.command("agents", "test", "grader", *arguments, env=credentials)

    passed = test("-f", "cases.yaml", "--version", 1, "--json")
    assert (passed.returncode, json.loads(passed.stdout)["totals"]["passed"]) == (0, 3), passed
    regressed = test("-f", "cases.yaml", "--against", 1)
    assert regressed.returncode == 1 and "Neon, version 2: grade should be “sign”, and is “ask”." in regressed.stdout
    assert "unknown" in regressed.stdout and "€0" not in regressed.stdout
    slow = test("--timeout", 1)
    assert slow.returncode == 2 and "hadn't finished after 1 s" in slow.stdout
    running.stop(daemon)
    offline = test("--set", "slow", "--patience", 0)
    assert offline.returncode == 2 and "is offline" in offline.stdout
    assert {run["status"] for run in ada.all("/v1/runs")} == {"succeeded", "cancelled"}
