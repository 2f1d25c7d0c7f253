"""Whatever passed a run's checks can be rendered."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.deliverables import from_output, from_text, written

quickly = settings(max_examples=20, derandomize=True, deadline=None, database=None)
types = st.sampled_from(["report", "dashboard", "site", "spreadsheet", "document", "slides", "pdf"])
BEGINNINGS = (b"<!doctype html>", b"PK", b"%PDF")
MARKS = [
    "# ",
    "### ",
    "- ",
    "  ",
    "7. ",
    "> ",
    "\n",
    "\n\n",
    "```",
    "|a|b|\n|-|-|\n",
    "|",
    "**",
    "[a](http://a.b)",
    "1,5",
]

words = st.text(st.characters() | st.sampled_from("\0\n\ud800 €%"), max_size=8)
markdown = st.lists(st.sampled_from(MARKS) | words, max_size=30).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | words
outputs = st.recursive(scalars | markdown, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner))
amounts = st.none() | st.floats(-1e18, 1e18)


@st.composite
def charts(draw):
    labels = draw(st.lists(st.text(max_size=30), min_size=1, max_size=9))
    values = st.lists(amounts, min_size=len(labels), max_size=len(labels))
    return {
        "kind": draw(st.sampled_from(["bar", "stacked", "line", "pie"])),
        "unit": draw(st.text(max_size=3)),
        "labels": labels,
        "series": [{"values": each} for each in draw(st.lists(values, min_size=1, max_size=2))],
    }


def check(deliverable):
    assert deliverable.file().startswith(BEGINNINGS)
    assert b"be shown" not in deliverable.preview().encode()


@quickly
@given(types, outputs)
def test_any_output(type, output):
    check(from_output(type, output))


@quickly
@given(types, markdown)
@example("pdf", f"|{'a long heading ' * 2000}|\n|-|\n|cell|")
def test_any_markdown(type, text):
    check(from_text(type, text))


@quickly
@given(st.sampled_from(["report", "document", "pdf"]), charts())
def test_any_chart(type, chart):
    check(written(type, blocks=[chart]))
