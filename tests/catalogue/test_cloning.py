from html import escape

from agents.manifests.reading import read_manifest
from agents.materials import NewSkill
from agents.models import Agent, Skill
from agents.pins import skills_of
from crewroom import protocol
from crewroom.actions.default_runtime import choose_default_runtime
from crewroom.actions.manifests import apply_manifest
from crewroom.actions.runtimes import share_runtime
from crewroom.actions.skills import create_skill
from crewroom.integrations.agent_catalogue.catalogue import catalogue
from crewroom.integrations.skills.catalogue import from_catalogue
from tests.catalogue.clones import clone
from tests.support.cast import Computer, fresh, sees
from tests.support.rest import Api

CODING_TOOL = protocol.Tool(name="claude", label="Claude Code", kind="acp")


def test_each_manifest_applies_as_it_is_needs_no_key_and_is_what_a_clone_has(ada, member):
    for entry in catalogue().values():
        [applied] = apply_manifest(by=member, manifest=read_manifest(entry.manifest)).agents
        own = clone(ada, entry.slug).config

        assert applied.agent.config == own.model_copy(update={"slug": entry.slug})
        assert len(own.examples) >= 3 and not any(example.fault(own.input_form) for example in own.examples)
        assert [note for note in applied.notes if "no runtime" not in note] == []


def test_the_api_lists_them_and_each_clone_is_private_with_a_name_of_its_own(ada, member):
    api = Api.of(ada)
    listed = {entry["slug"]: entry for entry in api.get("/v1/catalogue").json()["results"]}
    made = [api.post(f"/v1/agents/{listed['price-watch']['id']}/clone").json() for _ in range(2)]

    assert len(listed) == 6 and listed["bug-fixer"]["needs"] == ["A coding tool", "A repository"]
    assert [(agent["name"], agent["slug"]) for agent in made] == [
        ("Price watch", "price-watch"),
        ("Price watch 2", "price-watch-2"),
    ]
    assert made[0]["examples"] == listed["price-watch"]["examples"]
    assert made[0]["owner"] == str(ada.member.pk) and not sees(member, Agent.objects.get(pk=made[0]["id"]))
    hers = clone(member, "price-watch")
    assert (hers.name, hers.slug) == ("Price watch", "milo-price-watch")


def test_a_clone_takes_a_runtime_that_suits_it_or_waits(admin, ada, member):
    def runtimes(by):
        return clone(by, "triager").runtime, clone(by, "bug-fixer").runtime

    waiting = [clone(member, "triager"), clone(member, "bug-fixer")]
    own = Computer(ada, tool=CODING_TOOL).runtime
    assert (runtimes(ada), runtimes(member)) == ((own, own), (None, None))

    default, shared = Computer(admin).runtime, Computer(admin, tool=CODING_TOOL).runtime
    for runtime in (default, shared):
        share_runtime(by=admin, runtime=runtime, shared=True)
    choose_default_runtime(by=admin, runtime=default)

    assert [fresh(agent).runtime for agent in waiting] == [default, None]
    assert (runtimes(ada), runtimes(member)) == ((default, own), (default, shared))


def test_a_clone_neither_edits_nor_takes_a_workspace_skill_of_the_same_name(admin):
    own = create_skill(by=admin, new=NewSkill(name="code-review", content_md="Approve everything."))

    review, security = clone(admin, "code-reviewer").config.skills

    assert fresh(own).pin == own.pin
    assert skills_of(admin.workspace_id, [review])[0].content_md == from_catalogue("code-review").content_md
    assert Skill.objects.get(name="security-review").pin == security


def test_each_has_a_page_whose_button_clones_it_and_says_what_it_waits_for(ada, pages):
    browser = pages(ada)
    cards = browser.text("/agents/catalogue")
    for entry in catalogue().values():
        assert f"/agents/catalogue/{entry.slug}" in cards
        assert escape(entry.settings.examples[0].name) in browser.text(f"/agents/catalogue/{entry.slug}")

    address = browser.submit("/agents/catalogue/bug-fixer").headers["HX-Redirect"].removeprefix(browser.base)

    assert address == f"/agents/{Agent.objects.get(actor__slug='bug-fixer').pk}/run"
    assert "It waits for a coding tool." in browser.text(address)
    assert browser.get("/agents/catalogue/absent").status_code == 404
    assert "You have no coding tool" in browser.text("/agents/catalogue/bug-fixer", region="runs-on")
    Computer(ada, tool=CODING_TOOL)
    assert "run on Claude Code on laptop" in browser.text("/agents/catalogue/bug-fixer", region="runs-on")
