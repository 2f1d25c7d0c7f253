import pytest

from agents.config import AgentChanges
from agents.contract import FormField
from agents.examples import Example
from agents.manifests.export import export_yaml
from agents.manifests.faults import FaultyManifest
from agents.manifests.reading import read_manifest
from crewroom.actions.copies import NewClone, clone_agent, restore_version
from crewroom.actions.manifests import apply_manifest
from tests.support.cast import configure, fresh, make_agent
from tests.web.test_agent_form import open_form
from workspace.errors import Invalid
from workspace.inputs import parse

FORM = [
    {"name": "code", "required": True},
    {"name": "weight", "type": "number"},
    {"name": "rush", "type": "boolean"},
    {"name": "size", "type": "enum", "options": ["S", "M"]},
    {"name": "note", "type": "text"},
    {"name": "photo", "type": "file", "required": True},
]
FULL = {"name": "<i>Full", "input": {"code": "010", "weight": 1.234, "rush": True, "size": "m", "note": '"<i>\nno'}}


@pytest.fixture
def agent(ada):
    return make_agent(ada, "Packer", input_form=FORM, examples=[FULL])


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ({"code": 10}, ""),
        ({}, "code: This is required."),
        ({"code": "a", "wieght": 1}, "wieght: There is no such field. Did you mean weight?"),
        ({"code": "a", "photo": "x"}, "photo: An example can't hold a file. Leave it out."),
        ("a", "Give it a value for each field, by name: code, weight, rush, size, note, photo."),
    ],
)
def test_an_example_says_why_it_does_not_fit(given, fault):
    assert Example(name="One", input=given).fault([FormField(**field) for field in FORM]) == fault


@pytest.mark.parametrize(
    ("examples", "why"),
    [
        ([FULL, FULL], "same name"),
        ([{"name": str(number), "input": ""} for number in range(11)], "at most 10"),
        ([{"name": "Long", "input": "a" * 20_000}], "at most 20,000"),
        ([{"name": "Nul", "input": {"a\0": 1}}], "NUL"),
    ],
)
def test_limits(examples, why):
    with pytest.raises(Invalid, match=why):
        parse(AgentChanges, {"examples": examples})


def test_a_new_example_must_fit_and_waits_for_no_acceptance(admin, agent):
    with pytest.raises(Invalid, match=r"examples\.1: “Empty” doesn't fit the form\. code: This is required"):
        configure(admin, agent, examples=[FULL, {"name": "Empty", "input": {}}])
    with pytest.raises(FaultyManifest, match=r"spec\.examples\.0: .* size: Choose one of"):
        apply_manifest(by=admin, manifest=read_manifest(export_yaml(agent).replace("size: m", "size: xl")))

    saved = configure(admin, agent, examples=[FULL, {"name": "Short", "input": {"code": "1"}}])

    assert len(saved.accepted_version.config.examples) == 2 and not saved.awaits_acceptance


def test_one_that_no_longer_fits_is_kept_and_stands_in_nobodys_way(ada, agent, pages):
    browser = pages(ada)
    assert open_form(browser, agent)().status_code == 200 and fresh(agent).latest == agent.latest

    open_form(browser, agent)(**{"field1.name": "reference"})
    stale = fresh(agent)
    assert stale.config.input_form[0].name == "reference"
    assert all(example.fault(stale.config.input_form) for example in stale.config.examples)
    assert "no longer fits" in browser.text(f"/agents/{agent.pk}/settings")
    picked = browser.text(f"/agents/{agent.pk}/run?example=1")
    assert "The form has changed" in picked and 'value="M" selected' in picked
    assert apply_manifest(by=ada, manifest=read_manifest(export_yaml(stale))).agents[0].changed == []
    assert clone_agent(by=ada, agent=stale, new=NewClone()).config.examples == [Example(**FULL)]

    open_form(browser, agent)(example_name="Renamed")
    assert [example.name for example in fresh(agent).config.examples] == ["Renamed"]
    open_form(browser, agent)(example_name=[], example_input=[])
    assert fresh(agent).config.examples == []
    assert restore_version(by=ada, agent=agent, number=2).config.examples == [Example(**FULL)]


def test_picking_one_fills_the_run_form_and_what_is_typed_there_can_be_kept(ada, member, agent, pages):
    browser, path = pages(ada), f"/agents/{agent.pk}/run"
    picked = browser.text(f"{path}?example=1")
    for part in ('value="010"', 'value="1.2340"', 'name="input.rush" checked', "&quot;&lt;i&gt;\nno</textarea>"):
        assert part in picked and part not in browser.text(f"{path}?example=7")
    assert "<i>" not in picked

    typed = {"input.code": "007", "input.weight": "1,5", "input.photo": "not-kept", "keep": "1"}
    for form, number in ((typed, 2), (typed, 2), (typed | {"input.rush": "on"}, 3)):
        assert browser.submit(path, form).headers["HX-Redirect"].endswith(f"?example={number}")

    assert [dict(example) for example in fresh(agent).config.examples[1:]] == [
        {"name": "007", "input": {"code": "007", "weight": 1.5, "rush": False}},
        {"name": "007 (2)", "input": {"code": "007", "weight": 1.5, "rush": True}},
    ]
    assert browser.post(path, keep="1").json()["fields"] == {"input.code": "This is required."}
    configure(ada, agent, access="workspace")
    assert pages(member).post(path, typed).status_code == 403 and not agent.runs.exists()
