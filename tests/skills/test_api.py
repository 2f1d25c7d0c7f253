from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.cast import make_agent
from tests.support.rest import Api


def test_a_skill_is_written_changed_downloaded_and_uploaded_elsewhere_unchanged(ada, member, stranger):
    api = Api.of(ada)
    files = [{"path": "run.sh", "content": "#!/bin/sh\n"}, {"path": "old.md", "content": "Old"}]
    made = api.post("/v1/skills", name="Légal Notices", content_md="# Read them", license="MIT", files=files).json()
    path = f"/v1/skills/{made['id']}"

    assert (made["name"], made["description"]) == ("legal-notices", "Read them")
    assert api.post("/v1/skills", name="legal-notices").json()["error"]["fields"].keys() == {"name"}
    assert Api.of(member).patch(path, content_md="Mine").status_code == 403

    changed = api.patch(path, files=[{"path": "run.sh"}, {"path": "a/b.bin", "content_base64": "AP8="}]).json()
    assert ([file["path"] for file in changed["files"]], changed["license"]) == (["a/b.bin", "run.sh"], "MIT")
    assert api.get(f"{path}/file?path=a/b.bin").getvalue() == b"\0\xff"

    packed, elsewhere, again = api.get(f"{path}/zip").getvalue(), Api.of(stranger), {"Idempotency-Key": "1"}
    first, second = (elsewhere.send("POST", "/v1/skills/uploads", packed, **again).json() for _ in range(2))
    assert first == second and first["skills"][0]["digest"] == changed["digest"]

    assert api.post("/v1/skills/catalogue", name="code-review").status_code == 201
    assert api.send("DELETE", path).status_code == 204
    assert [skill["name"] for skill in api.all("/v1/skills")] == ["code-review"]


def test_context_files_are_versioned_and_as_private_as_their_agent(ada, member, private_agent, pages):
    api, path = Api.of(ada), f"/v1/agents/{private_agent.pk}/context-files"

    versions = [
        api.post(path, name="scale.md", content="sign\n").json()["version"],
        api.send("POST", f"{path}?name=scale.md", "\ufeffsign\r\n".encode()).json()["version"],
        api.send("POST", f"{path}?name=../é.pdf", b"%PDF-\r\n").json()["version"],
    ]

    assert versions == [2, 2, 3] and api.get(f"{path}/é.pdf").getvalue() == b"%PDF-\r\n"
    assert api.send("POST", f"{path}?name=big", bytes(10 * 2**20 + 1)).status_code == 413
    assert Api.of(member).get(f"{path}/scale.md").status_code == 404
    assert pages(member).get(f"/agents/{private_agent.pk}/file?name=scale.md").status_code == 404
    own = make_agent(member, "Thief")
    for given in (api.all(path)[0], {"name": "scale.md"}):
        assert Api.of(member).patch(f"/v1/agents/{own.pk}", context_files=[given]).status_code == 400
    assert api.send("DELETE", f"{path}/scale.md").status_code == 204
    assert [(file["name"], file["size"]) for file in api.all(path)] == [("é.pdf", 7)]


def test_pages_show_no_hidden_user_of_a_skill_and_make_the_same_queries_however_many(ada, member, pages):
    skill, browser = Api.of(member).post("/v1/skills", name="shared").json()["id"], pages(ada)
    agent = make_agent(ada, "Hidden", skills=["shared"])

    def counts():
        for path in ("/skills", "/skills/catalogue", f"/skills/{skill}", f"/agents/{agent.pk}/skills"):
            browser.text(path)
            with CaptureQueriesContext(connection) as captured:
                browser.text(path)
            yield len(captured)

    browser.submit(f"/agents/{agent.pk}/file", name="a.md", content="A")
    with_one = list(counts())
    for name in ("code-review", "fix-a-bug"):
        browser.submit(f"/agents/{agent.pk}/skills/give?name={name}")
        browser.submit(f"/agents/{agent.pk}/file", name=name, content=name)
        make_agent(ada, "Hidden", skills=["shared", name])

    assert list(counts()) == with_one
    assert "3 agents" in browser.text("/skills", region="rows")
    assert 'class="tag"' not in pages(member).text("/skills", region="rows")
    assert "Hidden" not in pages(member).text(f"/skills/{skill}")
