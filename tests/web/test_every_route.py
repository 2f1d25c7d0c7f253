"""Rules that hold for all pages, checked by walking the routes, so that a new page can't be forgotten."""

import json
import re
from html import escape
from html.parser import HTMLParser
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from django.test import Client

from agents.config import Access
from crewroom.web.urls import in_workspace
from tests.support.cast import (
    attach,
    configure,
    make_agent,
    run_with,
)
from tests.support.marks import repeat
from tests.support.rest import subject_of
from tests.support.world import SECRET, furnish
from workspace.filters import View
from workspace.forms import IssueChanges

MARKUP = "<i>\"'`{{7*7}}"


class Injections(HTMLParser):
    """The markup, where it has become an element or broken out of an attribute."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found += [name for name in (tag, *dict(attributes)) if name == "i" or "`" in name]


@pytest.fixture
def world(owner, admin, member):
    """One of everything, owned by the workspace's owner, with markup wherever text can go."""
    made = furnish(owner, admin, member, MARKUP)
    ids, agent, issue, run = made.ids, made.agent, made.issue, made.run

    def address(route):
        route = route.replace("<uuid:file>", str(ids["attachments"]))
        route = route.replace("<uuid:id>", str(ids.get(subject_of(route)))).replace("<key>", issue.key)
        return "/" + route.replace("<int:number>", "2")

    paths = {str(route.pattern): address(str(route.pattern)) for route in in_workspace}
    picking = paths.pop("pick/<field>")
    fields = ("status", "priority", "assignee", "project", "labels", "due", "parent", "blockers")
    paths |= {f"pick/{field}": picking.replace("<field>", field) for field in fields}
    return SimpleNamespace(paths=paths, agent=agent, issue=issue, run=run)


def shown_to(browser, world):
    """Every page that opens, and every live region of each."""
    for path in world.paths.values():
        response = browser.get(f"{path}?key={world.issue.key}&title=i")
        assert response.status_code < 500, path
        if response.status_code == 200 and not response.streaming:
            html = response.content.decode()
            yield path, html
            for tag in re.findall(r"<[^>]* data-live=[^>]*>", html):
                if "data-src" not in tag:
                    yield path, browser.text(path, region=re.search(r' id="([^"]+)"', tag)[1])


def test_markup_stays_text_and_no_secret_shows(owner, world, pages):
    browser = pages(owner)
    shown = list(shown_to(browser, world))
    here = f"/issues/{world.issue.key}"
    shown.append((here, browser.submit(f"{here}/comments/preview", body="@hidden @nobody").content.decode()))
    shown.append((here, browser.submit("/edit", key=world.issue.key, assignee="").content.decode()))
    filtered = urlencode(dict.fromkeys(("q", "label", "project", "parent"), MARKUP))
    for query in (filtered, *(f"layout=board&group={group}" for group in ("assignee", "label", "project"))):
        shown.append(("/issues", browser.text(f"/issues?{query}")))
    shown += [(path, browser.text(path)) for path in ("/search?find=i", "/issues/OLD-1")]

    assert len({path for path, html in shown if escape(MARKUP) in html}) > 20
    for path, html in shown:
        assert not Injections(html).found, path
        assert SECRET not in html, path


def test_markup_in_a_contract_and_its_result_stays_text(ada, computer, pages):
    field = {"label": MARKUP, "help": MARKUP}
    form = [field | {"name": "pick", "type": "enum", "options": [MARKUP]}, field | {"name": "file", "type": "file"}]
    contract = {"output_schema": {"required": [MARKUP]}, "review_rules": [{"name": MARKUP, "when": "output.a"}]}
    agent = make_agent(ada, "Checker", runtime=computer.runtime.pk, input_form=form, output_type="report", **contract)
    run = run_with(ada, agent, {"pick": MARKUP, "file": str(attach(ada, None, MARKUP).uid)})
    sources = {MARKUP: [MARKUP, f"https://{MARKUP}", "javascript:alert(1)"]}
    for output in ({}, {MARKUP: [MARKUP], "items": MARKUP, "_sources": sources}):
        computer.finish(computer.start(), json.dumps(output))
    browser, own = pages(ada), f"/agents/{agent.pk}"

    for path in (f"/runs/{run.pk}", f"/runs/{run.pk}/review", "/review", "/runs", own, f"{own}/run", f"{own}/settings"):
        html = browser.text(path)
        assert escape(MARKUP) in html and not Injections(html).found and 'href="javascript' not in html, path


def test_a_member_outside_access_is_shown_only_the_agents_name_and_its_runs_states(member, world, pages):
    shown = list(shown_to(pages(member), world))

    assert not [path for path, _ in shown if str(world.agent.pk) in path]
    for path, html in shown:
        assert "TRANSCRIPT" not in html, path
        assert "@hidden" not in html or "/issues/" in path, path
        assert f"agents/{world.agent.pk}" not in html, path
    timeline = pages(member).text(f"/issues/{world.issue.key}")
    assert re.findall(r'data-run="(\w+)"', timeline) == ["failed", "waiting", "queued"]
    assert "property-note" not in timeline  # where the assignee's availability would be


def test_widening_access_shows_the_transcript(owner, member, world, pages):
    configure(owner, world.agent, access=Access.WORKSPACE)

    assert "TRANSCRIPT" in pages(member).text(f"/runs/{world.run.pk}/steps")


def test_no_page_opens_without_signing_in(world):
    for path in world.paths.values():
        responses = [Client().get(f"/w/acme{path}"), Client().post(f"/w/acme{path}")]
        assert all(r.status_code == 405 or r.url.startswith("/sign-in?") for r in responses), path


@pytest.mark.parametrize("junk", ["\0", "9" * 30, *map(repeat, ["", "-1", "²", "'\"", "x" * 3000])])
def test_junk_in_any_field_is_never_a_crash(owner, world, pages, junk):
    names = """q tab show from before mention runtime title description status priority assignee revision body parent
        start name role label version access max_concurrent_runs cli_args server .name .address env.secret_name
        env.secret_value offered_agent decision shared password old_password allowed_members find key layout
        group sort project parent labels add_labels due_date blocked_by after task done basis emoji on color query
        lead brief read archived size offset timezone dates member show-todo here address path line side
        only file days agent default_branch setup_command monthly_budget_eur eur_per_usd max_cost_eur max_minutes
        seat leader opened max_rounds"""
    form = dict.fromkeys(names.split(), junk)
    browser = pages(owner)

    for path in world.paths.values():
        assert browser.client.get(browser.base + path, form).status_code < 500, path
        assert browser.post(path, form).status_code < 500, path


@pytest.mark.parametrize("junk", ["\0", "-1", "9" * 30, "²", "'\"*", "x" * 3000])
def test_junk_in_one_field_among_good_ones_is_never_a_crash(owner, issue, pages, junk):
    browser = pages(owner)
    for name in (*View.model_fields, "show", "show-todo"):
        assert browser.client.get(f"{browser.base}/issues", {name: junk}).status_code < 500, name
    for name in (*IssueChanges.model_fields, "before"):
        assert browser.post("/edit", {"key": issue.key, name: junk}).status_code < 500, name
    for path in ("search", "filters", "pick/due", "pick/labels", "pick/blockers", "issues/new/similar"):
        assert browser.client.get(f"{browser.base}/{path}", {"find": junk, "title": junk}).status_code == 200, path
