import re
import runpy
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it.ruler import Ruler

from crewroom.deliverables.outline import markdown as outline
from workspace import markdown
from workspace.inputs import MAX_TEXT
from workspace.markdown import as_plain_text, find_mentions, render
from workspace.markdown_limits import Allowance
from workspace.mentions import Names


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    @property
    def links(self):
        return [value for name, value in self.attributes if name == "href"]


def test_everyday_markdown_is_rendered():
    page = Page(render("# A\n**b** `c` ~~d~~\n\n- e\n\n| f |\n|---|\n| g |\n\n> h\n\n```python\nimport os\n```"))

    assert {"h1", "strong", "code", "s", "li", "td", "blockquote", "pre"} <= page.tags
    assert ("class", "kn") in page.attributes


@pytest.mark.parametrize(
    "place", ["{}", "# {}", "`{}`", "```html\n{}\n```", "```nonesuch\n{}\n```", "[{}](/a)", "![{}](/a)"]
)
@pytest.mark.parametrize("markup", ["<script>alert(1)</script>", '<img src=x onerror="alert(1)">', "<!-- a -->"])
def test_markup_stays_text(markup, place):
    page = Page(render(place.format(markup)))

    assert markup in page.text
    assert not {"script", "img"} & page.tags


@pytest.mark.parametrize("form", ["[a]({})", "![a]({})", "<{}>", "[a][b]\n\n[b]: {}"])
@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "JaVaScRiPt:alert(1)",
        "&#106;avascript:alert(1)",
        "data:image/png;base64,AA",
        "vbscript:a",
    ],
)
def test_a_link_cannot_run_a_script(address, form):
    assert Page(render(form.format(address))).links == []


def test_a_remote_image_becomes_a_link():
    page = Page(render("![chart](https://x.example/a.png?secret=1)"))

    assert (page.tags, page.links, page.text.strip()) == ({"p", "a"}, ["https://x.example/a.png?secret=1"], "chart")


def test_a_url_is_a_link_and_a_file_name_is_not():
    page = Page(render("See README.md and https://x.example/a."))

    assert page.links == ["https://x.example/a"]
    assert ("rel", "noopener noreferrer nofollow") in page.attributes


def test_a_mention_shows_todays_name_as_text():
    html = render("@old and @nobody, not `@old`", {"old": "<b>New</b>"})

    assert html == '<p><span class="mention">@&lt;b&gt;New&lt;/b&gt;</span> and @nobody, not <code>@old</code></p>\n'


PIECES = [*"[]()<>\"'`*_!\\\n ", "javascript:", "http://x.example/", "onerror=", "<img ", "@bot", "```", "&lt;", "a"]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_no_text_renders_anything_active(text):
    page = Page(render(text, {"bot": "Bot"}))

    assert not {"script", "img", "iframe", "style", "form"} & page.tags
    assert {name for name, _ in page.attributes} <= {"href", "title", "rel", "class", "start"}
    assert not any(re.match(r"\s*javascript:", link) for link in page.links)


@pytest.mark.parametrize("text", ["*a* _b_ `c` [d](e) <f> &amp; ~~g~~ \\ @h", "see https://x.example/a_b#c&d"])
def test_text_made_plain_reads_as_it_was(text):
    assert Page(render(as_plain_text(text))).text.strip() == text


SWELLING = {
    "a long address cited often": "[a]: https://x.example/" + "a" * 5_000 + "\n\n" + "[a] " * 2_000,
    "wide tables with empty rows": ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n") * 10,
}


@pytest.mark.parametrize("name", SWELLING)
def test_a_short_text_cannot_make_a_huge_page(name):
    assert len(render(SWELLING[name])) < 10 * MAX_TEXT


def test_deeply_nested_text_is_still_shown():
    assert "the point" in render("> " * 40 + "the point")


def test_a_mention_at_the_end_of_the_longest_text_is_found():
    line = "A line with **some** `markup` and https://x.example/a in it, as in a long report.\n\n"
    text = line * (MAX_TEXT // len(line) - 1) + "@bot"

    assert [mention.typed for mention in find_mentions(text, Names(["bot"]))] == ["bot"]
    assert "<strong>" in render(text)


@pytest.mark.parametrize("module", [markdown, outline])
def test_a_new_process_has_its_rules_listed_before_threads_can_race_for_them(module, monkeypatch):
    unused_parser = runpy.run_path(module.__file__)["_parser"]
    monkeypatch.setattr(Ruler, "__compile__", lambda _: pytest.fail("Another thread could lose a mention meanwhile."))

    blocks = unused_parser.parse("**look**", {"names": Names([]), "allowance": Allowance()})

    assert "strong_open" in [token.type for token in blocks[1].children]
