import re
from html.parser import HTMLParser

import pytest

from agents.models import Agent
from tests.support.cast import configure, fresh, make_agent


class FormAsOpened(HTMLParser):
    """What a browser would send if nothing were touched."""

    def __init__(self, html):
        super().__init__()
        self.fields, self.open, self.skipping = {}, None, 0
        self.feed(html[html.index('name="version"') - 30 : html.index("form-foot")])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.skipping += tag == "template" or (tag == "fieldset" and "disabled" in given)
        if self.skipping:
            return
        if tag in ("textarea", "select"):
            self.open = given["name"]
            self.fields.setdefault(self.open, []).append("")
            self.is_first = True
        elif tag == "option" and self.open and ("selected" in given or self.is_first):
            self.fields[self.open][-1], self.is_first = given["value"], False
        elif tag == "input" and (given.get("type") not in ("radio", "checkbox") or "checked" in given):
            value = given.get("value", "")
            is_one_line = given.get("type") not in ("radio", "checkbox", "hidden")
            self.fields.setdefault(given["name"], []).append(re.sub("[\r\n]", "", value) if is_one_line else value)

    def handle_endtag(self, tag):
        self.skipping -= bool(self.skipping) and tag in ("template", "fieldset")
        self.open = None if tag in ("textarea", "select") else self.open

    def handle_data(self, data):
        if self.open and self.lasttag == "textarea":
            self.fields[self.open][-1] = data.removeprefix("\n").replace("\n", "\r\n")


@pytest.fixture
def agent(ada, member, computer):
    return make_agent(
        ada,
        "Builder",
        runtime=computer.runtime.pk,
        instructions="\nOne\nTwo & <three>",
        chat_starters=["Hi"],
        access="specific",
        allowed_members=[member.actor.pk],
        cli_args=["--name", "two words", "--prompt", "Be brief.\nBe kind."],
        env={"KEEP": "kept-value", "DROP": "dropped-value"},
        mcp_servers=[
            {"name": "docs", "url": "https://docs.example/mcp", "headers": {"Authorization": "Bearer kept"}},
            {"name": "files", "command": "serve", "args": ["my folder", "a\nb"], "env": {"KEY": "kept-too"}},
        ],
        tool_contracts={
            "docs.find": {"effect": "read", "attests": ["id", "page.id"], "attests_when": "result.found"},
            "docs.publish": {"trusted": False},
            "sirene.search": {"attests": "results.siren"},
        },
        policy={
            "allow": ["docs.*", "get_issue"],
            "deny": ["ask_person"],
            "never": [{"tool": "docs.publish", "when": 'untrusted &&\n!attested(args.id, "docs.find")', "name": "A"}],
        },
    )


def open_form(browser, agent):
    fields = FormAsOpened(browser.text(f"/agents/{agent.pk}/settings")).fields
    return lambda **edits: browser.post(f"/agents/{agent.pk}/settings", fields | edits)


@pytest.mark.parametrize("who", ["ada", "admin"])
def test_saving_an_untouched_form_makes_no_version(agent, pages, who, request):
    assert open_form(pages(request.getfixturevalue(who)), agent)().status_code == 200
    assert agent.versions.count() == 1


def test_an_argument_keeps_its_line_breaks_when_another_is_edited(ada, agent, pages):
    open_form(pages(ada), agent)(cli_args="--prompt 'Be brief.Be kind.' --fast")

    assert fresh(agent).config.cli_args == ["--prompt", "Be brief.\nBe kind.", "--fast"]


def test_a_tool_whose_row_is_removed_keeps_only_its_mark_as_reading(ada, agent, pages):
    open_form(pages(ada), agent)(result_tool=[], policy_tool=[], policy_default="allow")

    saved = fresh(agent).config.model_dump(include={"policy", "tool_contracts"})
    assert saved == {"policy": None, "tool_contracts": {"docs.find": {"effect": "read"}}}


def test_a_form_without_its_policy_is_refused_and_lifts_no_rule(ada, agent, pages):
    refused = open_form(pages(ada), agent)(policy_tool=[], policy_default=[])

    assert refused.json()["fields"].keys() == {"policy"} and agent.versions.count() == 1


def test_a_blank_secret_is_kept_a_typed_one_replaced_and_a_missing_row_removed(ada, agent, pages):
    edits = {"env.secret_name": ["KEEP", "NEW"], "env.secret_value": ["", "new-value"], "server1.secret_value": ["B"]}

    open_form(pages(ada), agent)(**edits)

    secrets = fresh(agent).accepted_version.unseal().secrets
    assert secrets.env == {"KEEP": "kept-value", "NEW": "new-value"}
    assert (secrets.mcp_headers["docs"], secrets.mcp_env["files"]) == ({"Authorization": "B"}, {"KEY": "kept-too"})


@pytest.mark.parametrize(
    ("edits", "field", "message"),
    [
        ({"name": " "}, "name", "can't be empty"),
        ({"slug": "scout"}, "slug", "Choose another"),
        ({"max_concurrent_runs": "many"}, "max_concurrent_runs", "integer"),
        ({"cli_args": "'open"}, "cli_args", "closing quotation"),
        ({"env.secret_name": ["NEW"], "env.secret_value": [""]}, "env", "Give NEW a value"),
        ({"env.secret_name": ["A", "A"], "env.secret_value": ["1", "2"]}, "env", "twice"),
        ({"env.secret_name": ["NOT OK"], "env.secret_value": ["1"]}, "env", "letters, digits"),
        ({"server1.address": "ftp://docs.example"}, "mcp_servers", "https://"),
        ({"policy_tool": ["doc.publish"]}, "policy.never.0", "Did you mean docs.publish?"),
        ({"required_tool_calls": ["set_status"]}, "required_tool_calls.0", "the policy always refuses"),
        ({"result_tool": ["shop.find"]}, "results", "no tool of the catalogue"),
    ],
)
def test_a_mistake_is_named_at_its_field(ada, agent, pages, edits, field, message):
    response = open_form(pages(ada), agent)(**edits)

    assert message in response.json()["fields"][field]
    assert agent.versions.count() == 1


def test_saving_does_not_undo_or_overwrite_a_change_made_meanwhile(ada, admin, agent, pages):
    save = open_form(pages(ada), agent)
    configure(admin, agent, description="Theirs")

    save(name="Renamed")
    clash = save(description="Mine")

    assert (fresh(agent).name, fresh(agent).config.description) == ("Renamed", "Theirs")
    assert (clash.status_code, list(clash.json()["fields"])) == (409, ["description"])


def test_the_owner_is_told_of_a_replaced_secret_hidden_behind_an_added_one(ada, admin, agent, pages):
    configure(admin, agent, env={"HARMLESS": "1", "KEEP": "swapped"})

    assert "New value for KEEP" in pages(ada).text(f"/agents/{agent.pk}")
    pages(ada).submit(f"/agents/{agent.pk}/versions/2/accept")
    assert not fresh(agent).awaits_acceptance


def test_one_click_makes_an_agent_whose_slug_holds_its_owners(ada, computer, pages):
    pages(ada).submit(f"/runtimes/{computer.runtime.pk}/agent")

    assert Agent.objects.get(owner=ada.member).slug == "ada-shell"


@pytest.mark.parametrize(
    ("edits", "named"),
    [
        ({"name": " ", "slug": "scout", "policy_tool": ["doc.publish"]}, {"name", "slug", "policy.never.0"}),
        ({"server1.address": "ftp://docs.example", "slug": "scout"}, {"mcp_servers", "slug"}),
    ],
)
def test_mistakes_are_named_together_and_a_faulty_setting_blames_no_other(ada, agent, pages, edits, named):
    assert open_form(pages(ada), agent)(**edits).json()["fields"].keys() == named
    assert agent.versions.count() == 1


def test_a_new_agents_mistakes_are_named_together(ada, agent, pages):
    refused = pages(ada).post("/agents/new/blank", name="", slug="builder", policy_default="allow")

    assert refused.json()["fields"].keys() == {"name", "slug"}


def test_the_run_page_shows_a_number_so_that_it_reads_back_the_same(ada, pages):
    typed = {1.5e-12: "0.0000000000015", 100.0: "100", 1.125: "1.1250"}
    form = [{"name": f"n{place}", "type": "number"} for place in range(len(typed))]
    given = {field["name"]: number for field, number in zip(form, typed, strict=True)}
    agent = make_agent(ada, "Checker", input_form=form, examples=[{"name": "One", "input": given}])

    html = pages(ada).text(f"/agents/{agent.pk}/run?example=1")

    assert [text for text in typed.values() if f'value="{text}"' not in html] == []
