"""An issue's attachments, from a real server into a real run's folder."""

from tests.support.installation import Installation


def test_a_run_gets_the_attachments_as_they_are_now_and_no_link_is_followed(tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("untouched")
    script = f"cd attachments; ls; cat *; echo own > own.txt; ln -sf {outside} 'log é.txt'"
    with Installation(tmp_path) as installation:
        ada = installation.start().person("Ada")
        installation.start_daemon(ada, "--no-detect", *installation.command_tools(reader=script))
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

    assert (first, second) == ("log é.txt\nold.txt\nAB", "log é.txt\nown.txt\nAown")
    assert outside.read_text() == "untouched"
