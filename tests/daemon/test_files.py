"""An issue's attachments, and an agent's skills and context files, from the server into a real run's folder."""

from crewroom import protocol
from tests.support.installation import Installation


def test_a_run_gets_its_files_as_they_are_now_and_no_link_is_followed(tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("untouched")
    script = f"cd attachments; ls; cat *; echo own > own.txt; ln -sf {outside} 'log é.txt'"
    given = f"echo $(find . -type f | sort); cat scale.md; agent-materials/skills/*/run; ln -sf {outside} scale.md"
    skills = [{"name": "notices", "content_md": "Read", "files": [{"path": "run", "content": "#!/bin/sh\necho RAN"}]}]
    files = [{"name": name, "content": "sign "} for name in ("scale.md", "old.csv", "json.py")]
    with Installation(tmp_path) as installation:
        ada = installation.start().person("Ada")
        installation.start_daemon(ada, "--no-detect", *installation.command_tools(reader=script, user=given))
        agent, key = (
            ada.post("/v1/agents", name="Reader", runtime=ada.runtimes("reader")["reader"]["id"]),
            ada.new_issue(),
        )
        route = f"/v1/issues/{key}/attachments"
        _, gone = (
            ada.http.post(route, params={"name": name}, content=text).json()
            for name, text in (("log é.txt", b"A"), ("old.txt", b"B"))
        )

        first = ada.succeeds(ada.mention(key, agent))["output"]
        ada.call("DELETE", f"{route}/{gone['id']}")
        second = ada.succeeds(ada.mention(key, agent))["output"]

        runtime = ada.runtimes("user")["user"]["id"]
        agent = ada.post("/v1/agents", name="User", runtime=runtime, skills=skills, context_files=files)
        key = ada.new_issue()
        before = ada.succeeds(ada.mention(key, agent))["output"]
        ada.patch(f"/v1/agents/{agent['id']}", skills=[skills[0] | {"name": "other"}], context_files=files[:1])
        after = ada.succeeds(ada.mention(key, agent))["output"]

    assert before.replace("./agent-materials", "M") == (
        "M/context/json.py M/skills/notices/SKILL.md M/skills/notices/run ./old.csv ./scale.md\nsign RAN"
    )
    assert after.replace("./agent-materials", "M") == "M/skills/other/SKILL.md M/skills/other/run ./scale.md\nsign RAN"
    assert (first, second) == ("log é.txt\nold.txt\nAB", "log é.txt\nown.txt\nAown")
    assert outside.read_text() == "untouched"


def test_an_attachment_is_waited_for_through_an_outage_and_one_that_is_gone_is_told(server):
    server.downloads = {"/v1/log": [(502, ""), (429, ""), (200, "the log")], "/v1/old": [(404, "")]}
    server.start(reader="ls attachments; cat attachments/*")

    run = server.assign("reader", files=[protocol.File(name=name, route=f"/v1/{name}") for name in ("log", "old")])

    assert run.result() == protocol.Finished(outcome="succeeded", answer="log\nthe log")
    assert run.text("notice") == "The attachment old is no longer there."


def test_an_attachment_that_is_refused_fails_the_run_by_its_name(server):
    server.downloads = {"/v1/log": [(403, "")]}
    server.start(reader="true")

    run = server.assign("reader", files=[protocol.File(name="log.txt", route="/v1/log")])

    assert "attachment log.txt" in run.result().reason and "403" in run.result().reason
