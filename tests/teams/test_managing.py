"""Making and changing teams, on pages and through the API."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Team
from tests.support.cast import add, configure, fresh, make_agent, mention
from tests.support.rest import Api
from tests.support.teams import make_team

RULES = {
    "messages": {"note": {"from": ["lead", "mole"], "to": "aide"}, "whisper": {"from": "aide", "to": "mole"}},
    "delegations": {"dig": {"from": "mole", "to": "lead"}},
    "shared": {"board": {"writers": ["mole", "lead"]}, "burrow": {"writers": "mole"}},
    "scenarios": [
        {"name": "it digs", "given": [{"message": "whisper", "from": "aide"}], "expect": {}},
        {"name": "it answers", "model": {"mole": []}, "expect": {}},
        {"name": "it is spoken of", "model": {"lead": [{"answer": "Ask:\nMole"}]}},
        {"name": "all is quiet", "expect": {}},
    ],
}
SECRETS = re.compile("mole|whisper|burrow|it digs|it answers", re.IGNORECASE)


@pytest.fixture
def team(ada, member, hire):
    """Milo's. Since he made it, Ada has taken Mole out of his sight."""
    lead, mole, aide = hire("Lead", "Mole", "Aide")
    made = make_team(member, lead, mole, aide, **RULES)
    configure(ada, mole, access="only_me")
    return made


def whole(team):
    team = fresh(team)
    return team.stored_rules, team.scenarios, list(team.seats.values_list("actor__slug", "role"))


def form_of(html, **changes):
    """What a browser would send from the settings page."""
    html = re.sub(r"(?s)<template>.*</template>", "", html.partition('name="opened"')[2])
    form = dict(re.findall(r'<input class="input"[^>]* name="([^"]+)"[^>]* value="([^"]*)"', html))
    form |= dict(re.findall(r'(?s)<select class="input" name="([^"]+)".*?value="([^"]+)"[^>]* selected', html))
    form["seat"] = re.findall(r'name="seat" value="(\w+)"', html)
    form["leader"] = re.findall(r'name="leader" value="(\w+)" checked', html)
    return form | {"opened": re.match(r' value="(\w+)"', html)[1]} | changes


def test_who_may_see_run_and_change_a_team(owner, admin, ada, member, stranger, computer, issue, pages):
    allowed, seated = add("Alan Allowed", "member"), add("Sid Seated", "member")
    lead = make_agent(ada, "Lead", runtime=computer.runtime.pk, access="specific", allowed_members=[allowed.actor.pk])
    team = make_team(ada, lead, seated.actor)
    expected = {  # see, run, edit, archive, restore
        ada: (200, 201, 200, 200, 200),
        admin: (200, 403, 200, 200, 200),
        allowed: (200, 201, 403, 403, 403),
        seated: (200, 403, 403, 403, 403),
        member: (404, 404, 404, 404, 404),
        stranger: (404, 404, 404, 404, 404),
    }
    for person, (see, run, *change) in expected.items():
        api, browser, path = Api.of(person), pages(person), f"/teams/{team.pk}"
        replies = [api.get(f"/v1{path}"), api.post(f"/v1{path}/runs"), api.patch(f"/v1{path}", description="Ours")]
        replies += [api.post(f"/v1{path}/{verb}") for verb in ("archive", "restore")]
        assert [reply.status_code for reply in replies] == [see, run, *change], person.actor.name
        replies = [browser.get(path), browser.post(f"{path}/run"), browser.get(f"{path}/settings")]
        replies += [browser.post(f"{path}/{verb}") for verb in ("archive", "restore")]
        assert [reply.status_code for reply in replies] == [see, 200 if run == 201 else run, *change], person.actor.name
        assert len(api.all("/v1/teams")) == (see == 200)
        if person != stranger:
            said = api.post(f"/v1/issues/{issue.key}/comments", body="@desk").json()
            refused = {201: [], 403: ["no_access"], 404: ["unknown_name"]}[run]
            assert [refusal["code"] for refusal in said["refused"]] == refused
            for listing in ("/teams", "/mentionable", "/pick/assignee", "/search?find=des", "/filters"):
                assert ("Desk" in browser.text(listing)) == (see == 200), (person.actor.name, listing)


def test_a_hidden_member_is_absent_from_members_rules_and_scenarios(admin, member, team, pages):
    api, path, mole = Api.of(member), f"/teams/{team.pk}", team.seats.get(actor__slug="mole").actor_id
    shown = [api.get(f"/v1{path}").text, *map(pages(member).text, ("/teams", path, f"{path}/settings"))]

    assert not [text for text in shown if SECRETS.search(text) or str(mole) in text]
    seen = api.get(f"/v1{path}").json()
    assert (seen["messages"]["note"]["from"], seen["delegations"]) == (["lead"], {})
    assert (seen["shared"]["board"]["writers"], len(seen["scenarios"])) == (["lead"], 1)
    assert api.all(f"/v1/teams?member={mole}") == [] != Api.of(admin).all(f"/v1/teams?member={mole}")
    assert "whisper" in pages(admin).text(path) and "Desk" in pages(admin).text(f"/agents/{mole}")


def test_an_edit_by_someone_who_cannot_see_a_member_loses_nothing(member, team, pages):
    api, browser, path, before = Api.of(member), pages(member), f"/teams/{team.pk}", whole(team)
    seen = api.get(f"/v1{path}").json()
    given = {name: seen[name] for name in ("leader", "limits", *RULES)}
    given["members"] = [{"member": seat["member"], "role": seat["role"]} for seat in seen["members"]]

    assert api.patch(f"/v1{path}", **given).status_code == 200
    browser.submit(f"{path}/settings", form_of(browser.text(f"{path}/settings"), name="Front desk"))
    assert whole(team) == before and fresh(team).name == "Front desk"

    api.patch(f"/v1{path}", messages={"note": {"from": "aide", "to": "lead"}}, delegations={}, shared={}, scenarios=[])
    rules, scenarios, _ = whole(team)
    assert [[*rules[kind]] for kind in ("messages", "delegations", "shared")] == [
        ["note", "whisper"],
        ["dig"],
        ["burrow"],
    ]
    assert (len(rules["messages"]["note"]["from"]), len(scenarios)) == (2, 3)


def test_no_refusal_names_a_hidden_member_or_tells_it_from_one_that_never_was(member, team, issue):
    api, before = Api.of(member), whole(team)
    lead, mole, _ = team.seats.values_list("actor", flat=True)

    def refusal(**changes):
        reply = api.patch(f"/v1/teams/{team.pk}", **changes)
        assert reply.status_code == 400, changes
        return reply.json()["error"]["message"]

    assert refusal(leader=mole) == refusal(leader=issue.uid)
    assert refusal(members=[{"member": mole}] * 2) == refusal(members=[{"member": issue.uid}] * 2)
    assert refusal(shared={"k": {"writers": "mole"}}) == refusal(shared={"k": {"writers": "vole"}}).replace(
        "vole", "mole"
    )
    assert not SECRETS.search(refusal(shared={"k": {"writers": str(mole)}}))
    assert not SECRETS.search(refusal(members=[{"member": lead}], messages={}))  # a hidden message needs Aide
    assert "can't be used" in refusal(messages={"whisper": {"from": "lead", "to": "aide"}})
    assert "can't be used" in refusal(scenarios=[{"name": "It digs"}])
    assert whole(team) == before


def test_an_owner_who_has_lost_sight_of_the_leader_can_still_edit(ada, member, team, pages):
    configure(ada, team.leader, access="only_me")
    browser, path, before = pages(member), f"/teams/{team.pk}/settings", whole(team)

    browser.submit(path, form_of(browser.text(path), description="Ours"))

    assert whole(team) == before and (fresh(team).leader, fresh(team).description) == (team.leader, "Ours")


def test_the_form_refuses_at_the_field_and_never_overwrites_a_colleague(admin, member, team, pages):
    browser, path = pages(member), f"/teams/{team.pk}/settings"
    form = form_of(browser.text(path))

    for changes, field, words in (
        ({"leader": ""}, "leader", "Mark one of the agents"),
        ({"seat1.member": member.actor.pk}, "leader", "Mark one of the agents"),
        ({"seat": ["seat1"]}, "members", "The message note names Aide"),
        ({"seat2.member": ""}, "members", "A role has no one"),
        ({"max_rounds": "0"}, "max_rounds", "greater than or equal to 1"),
        ({"slug": "aide"}, "slug", "is taken"),
    ):
        assert words in browser.post(path, form | changes).json()["fields"][field]
    Api.of(admin).patch(f"/v1/teams/{team.pk}", name="Theirs")
    assert browser.post(path, form).status_code == 409 and fresh(team).name == "Theirs"


def test_it_says_whose_access_is_narrower_and_who_has_no_runtime(ada, admin, member, hire, pages):
    [lead] = hire("Lead", access="specific", allowed_members=[admin.actor.pk])
    members = [lead, *hire("Wide"), *hire("Narrow", access="only_me"), *hire("Idle", runtime=None), member.actor]
    form = {f"row{n}.member": who.pk for n, who in enumerate(members)}
    form |= {"seat": [f"row{n}" for n in range(5)], "leader": "row0", "name": "Desk"}

    foreseen = pages(ada).submit("/teams/warnings", form).text
    pages(ada).submit("/teams/new", form)

    warnings = [" ".join(seat["warnings"]) for seat in Api.of(ada).all("/v1/teams")[0]["members"]]
    assert warnings[:2] == ["", ""] and foreseen.count("<p") == 3
    for warning, words in zip(
        warnings[2:], ("only Ada Lovelace may", "Idle has no runtime", "include Milo"), strict=True
    ):
        assert words in warning and words in foreseen and words in pages(ada).text(f"/teams/{Team.objects.get().pk}")


def test_it_is_run_with_its_leaders_form(ada, hire, pages):
    team = make_team(ada, *hire("Lead", input_form=[{"name": "order", "type": "string", "required": True}]))
    browser, path = pages(ada), f"/teams/{team.pk}"

    assert 'name="input.order"' in browser.text(f"{path}/run")
    assert [*browser.post(f"{path}/run").json()["fields"]] == ["input.order"]
    address = browser.submit(f"{path}/run", {"input.order": "A-17"}).headers["HX-Redirect"]

    assert address == f"/w/acme/team-runs/{team.runs.get().pk}"
    assert address in browser.text(path) and "A-17" in browser.text(path)


def test_more_teams_members_and_runs_take_no_more_queries(ada, member, issue, hire, pages):
    lead, *others = hire("Lead", "Aide", "Third")
    first, api, browser = make_team(ada, lead), Api.of(ada), pages(ada)

    def queries():
        for path in ("/teams", f"/teams/{first.pk}", "/mentionable", "/v1/teams"):
            get = api.get if path.startswith("/v1") else browser.get
            get(path)
            with CaptureQueriesContext(connection) as captured:
                assert get(path).status_code == 200
            yield len(captured)

    mention(ada, issue, first)
    few = list(queries())
    for name in ("Second", "Another"):
        mention(ada, issue, make_team(ada, lead, *others, member.actor, name=name))
        api.post(f"/v1/teams/{first.pk}/runs", input=name)
    api.patch(f"/v1/teams/{first.pk}", members=[{"member": who.pk} for who in (*others, member.actor)])

    assert list(queries()) == few
