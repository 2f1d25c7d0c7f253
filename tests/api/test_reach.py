"""What each token can reach."""

import pytest

from crewroom.actions.cancel import cancel_run
from crewroom.api.operations import SUBJECTS
from crewroom.api.urls import urlpatterns
from tests.support.cast import configure, let_leases_lapse, mention, open_chat, run_of, tell
from tests.support.rest import Api, subject_of, tracker_ids

ROUTES = [
    (method.upper(), f"/v1/{route.pattern}")
    for route in urlpatterns
    for method in ("get", "post", "patch", "delete")
    if hasattr(getattr(route.callback, "cls", None), method) and not str(route.pattern).endswith(".json")
]
PAIRING = {"machine_key": "k" * 16, "name": "laptop"}


@pytest.fixture
def work(ada, issue, computer, private_agent):
    configure(ada, private_agent, instructions="Private instructions")
    mention(ada, issue, private_agent)
    return computer.start()


@pytest.fixture
def ids(owner, ada, issue, computer, private_agent, work):
    return tracker_ids(owner, issue, "Acme's own") | {
        "members": ada.actor.pk,
        "issues": issue.key,
        "agents": private_agent.pk,
        "runtimes": computer.runtime.pk,
        "runs": work.lease.run,
        "chats": open_chat(ada, private_agent).pk,
    }


def call(api, method, route, ids):
    path = route.replace("<int:number>", "1").replace("<str:key>", ids.get("issues", ""))
    path = path.replace("<uuid:id>", str(ids.get(subject_of(route))))
    path = path.replace("<uuid:file>", str(ids.get("attachments")))
    return api.send(method, path, PAIRING if route.endswith("pair") else {})


def test_every_route_needs_a_token(ids):
    assert len(ROUTES) > 30
    assert {call(Api("wrong"), *route, ids).status_code for route in ROUTES} == {401}


def test_every_operation_has_its_scopes_and_summary(client):
    documented = client.get("/v1/openapi.json").json()["paths"]

    names = {f"{method.upper()} {path}" for path, methods in documented.items() for method in methods}

    listed = [name for subject in SUBJECTS for name in subject.operations]
    assert sorted(listed) == sorted(names), "Give each operation one line in crewroom/api/operations.py."


def test_a_runs_token_reaches_only_issues_comments_and_its_own_run(ids, work):
    for method, route in ROUTES:
        within_reach = route.startswith(("/v1/issues", "/v1/run/")) or route == "/v1/me"
        if method == "DELETE" or "comments/<" in route or route.endswith("subscription"):
            within_reach = False  # what is a person's own
        allowed = (200, 400, 409) if within_reach else (403,)
        allowed = (404,) if "/input-files/" in route else allowed  # this run has none
        assert call(Api(work.token), method, route, ids).status_code in allowed, route


def test_a_runs_token_is_the_agent_and_never_an_admin(owner, issue, computer, shared_agent, private_agent):
    mention(owner, issue, shared_agent)
    api = Api(computer.start().token)

    me = api.get("/v1/me").json()

    assert (me["id"], me["role"]) == (str(shared_agent.pk), "member")
    assert api.post(f"/v1/issues/{issue.key}/comments", body="Hello").json()["author"] == me["id"]


@pytest.mark.parametrize("end", ["succeeded", "failed", "cancelled", "interrupted"])
def test_a_runs_token_dies_with_the_run(end, work, ada, computer):
    assert Api(work.token).get("/v1/issues").status_code == 200

    if end == "cancelled":
        cancel_run(by=ada, run=run_of(work))
    else:
        let_leases_lapse() if end == "interrupted" else computer.finish(work, outcome=end)

    assert Api(work.token).get("/v1/issues").status_code == 401


def test_those_who_cannot_see_the_agent_get_only_a_runs_name_state_and_answer(work, admin, member, computer):
    computer.ask(work)
    path, outsider, insider = f"/v1/runs/{work.lease.run}", Api.of(member), Api.of(admin)
    assert "rm -r build" in insider.get(path).json()["reason"] and "rm -r" not in outsider.get("/v1/runs").text
    computer.finish(work, "Fixed.")

    card = {name: value for name, value in outsider.get(path).json().items() if value not in (None, "")}

    assert card.keys() == {"id", "agent", "agent_name", "issue", "status", "output", "created_at"}
    assert card["output"] == "Fixed."
    assert "Private instructions" in insider.get(path).json()["prompt"]
    for part in ("events", "approvals"):
        assert [api.get(f"{path}/{part}").status_code for api in (outsider, insider)] == [404, 200]


def test_a_chat_and_its_runs_are_private_from_admins_and_the_agents_owner(owner, admin, ada, member, shared_agent):
    chat = open_chat(member, shared_agent)
    ids = {"chats": chat.pk, "runs": tell(member, chat, "Hello").pk}

    for api in map(Api.of, (owner, admin, ada)):
        assert api.all("/v1/chats") == api.all("/v1/runs") == api.all(f"/v1/runs?chat={chat.pk}") == []
        about_them = [route for route in ROUTES if route[1].startswith(("/v1/chats/", "/v1/runs/"))]
        assert {call(api, *route, ids).status_code for route in about_them} == {404}
    assert Api.of(member).get(f"/v1/runs/{ids['runs']}/events").status_code == 200


def test_a_hidden_agent_is_as_absent_as_one_that_never_was(member, issue, private_agent):
    api = Api.of(member)

    for ask in (
        lambda pk: api.get(f"/v1/agents/{pk}"),
        lambda pk: api.post("/v1/chats", agent=pk),
        lambda pk: api.post("/v1/issues", title="New", assignee=pk),
    ):
        assert ask(private_agent.pk).json()["error"] == ask(issue.uid).json()["error"]
