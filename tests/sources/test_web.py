"""Searching the web, and reading its pages."""

import gzip
import os

import psutil
import pytest

from crewroom.integrations.services.calling import Unavailable
from crewroom.integrations.web_browse import extract
from crewroom.integrations.web_browse.client import PART
from crewroom.integrations.web_browse.tools import Browse
from tests.support.pdfs import pdf_of
from tests.support.sources import BRAVE_KEY, Reply
from workspace.errors import Invalid
from workspace.inputs import parse

BRAVE = {"brave_api_key": BRAVE_KEY}
PAGE = """<!doctype html><html><head><title> Mentions
  légales </title><base href="/shop/"><style>p { color: red }</style><script>track("<p>")</script></head>
<body><nav><a href="../">Home</a></nav><svg><title>Logo</title></svg><header>Lefèvre</header><h1>L’œuvre à 5 €</h1>
<p>See <a href="terms (2).pdf">the terms</a>, <a href="javascript:go()">this</a> and <a href="#top">that</a>.
<p hidden>Unseen<p><img src="data:image/png;base64,AAAA" alt="A chair">
<ul><li>Oak<li>Ash</ul><table><tr><th>Year<th>Sales<tr><td>2025<td>1_840</table><footer>SIREN 000 100 016</footer>"""
MARKDOWN = """Lefèvre

# L’œuvre à 5 €

See [the terms](https://example.org/shop/terms%20%282%29.pdf), this and that.

A chair

- Oak
- Ash

| Year | Sales |
| --- | --- |
| 2025 | 1_840 |

SIREN 000 100 016

[Home](https://example.org/)"""


def served(content, media):
    return Reply(content, headers={"Content-Type": media})


@pytest.mark.parametrize("service", ["searxng", "brave"])
def test_either_engine_searches_and_pages(service, mock, call):
    keys = BRAVE if service == "brave" else mock.keys | {"searxng_url": f"{mock.url}/searxng/search/"}

    first, second = (call("web.search", query="lefèvre", within="month", page=page, keys=keys) for page in (1, 2))

    excerpt, url = "Page 1 about Menuiserie Lefèvre.", "https://example.org/000100016/1"
    assert first["results"] == [{"title": "Menuiserie Lefèvre", "excerpt": excerpt, "source_url": url}]
    assert first["next_page"] == 2 and second["results"][0]["source_url"].endswith("/2")
    assert {("time_range", "month"), ("freshness", "pm")} & mock.asked(service)[0].query.items()
    assert call("web.search", query="zzz", keys=keys) == {
        "note": "The search answered, and found no page.",
        "results": [],
    }
    assert mock.asked(service) == mock.requests


def test_searxng_takes_no_command_from_a_query_and_its_failed_engines_are_told(mock, call):
    call("web.search", query="!!g :fr <1 chairs site:example.org")
    assert mock.requests[0].query["q"] == "g fr 1 chairs site:example.org"

    failed, many = {"unresponsive_engines": [["duckduckgo", "CAPTCHA"]]}, [{"url": "https://example.org"}] * 25
    mock.script("searxng", Reply({"results": many, **failed}), Reply({"results": [], **failed}), Reply(status=403))
    note = call("web.search", query="chairs")["note"]
    assert "best 20 of this page's 25" in note and "duckduckgo: CAPTCHA" in note
    for cause in ("engines failed", "add json to search.formats"):
        with pytest.raises(Unavailable, match=cause):
            call("web.search", query="chairs")


def test_brave_is_asked_as_fast_as_the_keys_plan_allows_and_a_wrong_key_is_named(call, clock):
    for _ in range(4):
        call("web.search", query="lefèvre", keys=BRAVE)
    assert clock.now == pytest.approx(1 + 2 / 20)

    with pytest.raises(Unavailable, match="check the Brave Search API key in Settings → Tools"):
        call("web.search", query="lefèvre", keys={"brave_api_key": "wrong"})


def test_a_page_reads_the_same_in_any_encoding():
    for content, charset in [
        (PAGE.encode(), ""),
        (PAGE.replace("\n", "\r\n").encode("utf-8-sig"), "iso-8859-1"),
        (PAGE.encode("utf-16"), ""),
        (PAGE.encode("cp1252"), "ISO-8859-1"),
        (PAGE.replace("<head>", '<head><meta charset="latin1">').encode("cp1252"), ""),
        (PAGE.replace("<head>", '<head><meta charset="latin1">').encode(), "utf-8"),
    ]:
        found = extract.extract(content, "html", charset, "https://example.org/a/b")
        assert found == {"title": "Mentions légales", "text": MARKDOWN, "note": ""}, charset


def test_what_is_left_unread_is_said(monkeypatch):
    monkeypatch.setattr(extract, "MOST_PDF_PAGES", 2)

    def read(content, kind):
        return extract.extract(content, kind, "", "")

    notes = read(pdf_of("One", "", "Three", password=""), "pdf")["note"]
    assert "first 2 of the PDF's 3 pages" in notes and "1 of its pages hold no text" in notes
    assert "may need scripts" in read(b"<div id=app></div><script>go()</script>", "html")["note"]
    assert "Only the first 1,000,000" in read(b"a" * 1_000_001, "text")["note"]
    for pdf, cause in [(pdf_of(""), "probably a scan"), (pdf_of("One", password="x"), "needs a password")]:
        with pytest.raises(extract.Unreadable, match=cause):
            read(pdf, "pdf")


def test_only_a_web_address_is_browsed():
    for typed, url in [(" example.org/a#b ", "https://example.org/a"), ("HTTP://é.fr:81?q", "http://é.fr:81?q")]:
        assert parse(Browse, {"url": typed}).url == url
    for typed in [
        "",
        "ftp://example.org",
        "mailto:a@example.org",
        "http://a:b@example.org",
        "http://a:99999",
        "two words",
    ]:
        with pytest.raises(Invalid):
            parse(Browse, {"url": typed})


def test_a_page_and_a_pdf_are_fetched_and_cited_by_where_they_really_are(mock, call):
    mock.pages["/old"] = Reply(status=301, headers={"Location": "page"})
    mock.pages["/page"] = served(PAGE.encode("cp1252"), "text/html; charset=windows-1252")
    mock.pages["/file"] = served(pdf_of("Statuts à jour", "Page deux"), "application/octet-stream")

    assert call("web.browse", url=f"{mock.url}/site/old") == {
        "source_url": f"{mock.url}/site/page",
        "title": "Mentions légales",
        "pages": 1,
        "content": MARKDOWN.replace("https://example.org", mock.url),
    }
    read = call("web.browse", url=f"{mock.url}/site/file")["content"]
    assert read == "[PDF page 1]\nStatuts à jour\n\n[PDF page 2]\nPage deux"


def test_a_long_text_comes_in_parts_that_fit_together_from_one_fetch(mock, call):
    text, url = "\n\n".join(f"Paragraph {number} é" for number in range(1000)) + "x" * PART * 2, f"{mock.url}/site/long"
    mock.pages["/long"] = served(f"{text}\0".replace("\n", "\r\n").encode(), "text/plain")

    parts = [call("web.browse", url=url)]
    while "next_page" in parts[-1]:
        parts.append(call("web.browse", url=url, page=parts[-1]["next_page"]))

    assert "".join(part["content"] for part in parts) == text and len(mock.requests) == 1
    assert max(len(part["content"]) for part in parts) == PART and parts[0]["content"].endswith("é\n")
    assert parts[0]["note"] == f"This is only page 1 of {len(parts)}."
    with pytest.raises(Invalid, match=f"The last page of this text is {len(parts)}"):
        call("web.browse", url=url, page=99)


def test_what_cannot_be_read_is_an_error_that_says_why(mock, call):
    for reply, cause in [
        (None, "answered 404 Not Found"),
        (served(b"\x89PNG", "image/png"), "sent image/png"),
        (
            Reply(gzip.compress(b"<p>Hi"), headers={"Content-Type": "text/html", "Content-Encoding": "gzip"}),
            "compressed",
        ),
        (Reply(status=302, headers={"Location": "it"}), "redirects more than 5 times"),
        (Reply(status=302, headers={"Location": f"ftp://{mock.host}/it"}), "not a web address"),
        (served(pdf_of("One")[:200], "application/pdf"), "damaged"),
        (served(b"<div>" * 3000, "text/html"), "too deeply nested"),
    ]:
        mock.pages["/it"] = reply
        with pytest.raises(Unavailable, match=cause):
            call("web.browse", url=f"{mock.url}/site/it")


def test_a_page_that_would_keep_the_parser_busy_is_stopped(mock, call, monkeypatch):
    monkeypatch.setattr(extract, "SECONDS", 0.3)
    mock.pages["/it"] = served(b"<div>" * 2_000_000, "text/html")

    with pytest.raises(Unavailable, match=r"took over 0\.3 s"):
        call("web.browse", url=f"{mock.url}/site/it")

    assert not [
        found
        for found in psutil.process_iter(["ppid", "cmdline"])
        if found.info["ppid"] == os.getpid() and extract.__name__ in " ".join(found.info["cmdline"] or ())
    ]
