import json
from base64 import b64encode, encodebytes, urlsafe_b64encode
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewroom.daemon.clipping import Excerpt
from crewroom.masking import MASK, MaskedStream, Masker

SECRET = 'ghp_Zq8/"wK+3>>>???xT5vLm9RbN2cY7dF4hJ6sA1eU0iO'


@pytest.mark.parametrize("form", [SECRET, json.dumps(SECRET)[1:-1], quote(SECRET, safe="")])
def test_a_secret_is_masked(form):
    assert Masker([SECRET]).mask(f"a\n{form} b {form}\n") == f"a\n{MASK} b {MASK}\n"


@pytest.mark.parametrize("encode", [b64encode, urlsafe_b64encode, encodebytes])
@pytest.mark.parametrize("before", range(30, 33))
def test_base64_is_masked_at_every_alignment_and_across_lines(encode, before):
    encoded = encode(b"." * before + SECRET.encode()).decode()

    masked = Masker([SECRET]).mask(encoded)
    assert MASK in masked
    assert len(masked.replace(MASK, "").rstrip("=\n")) <= before * 4 // 3 + 2


def test_each_line_of_a_long_secret_is_masked():
    key = "MIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB"

    assert Masker([key]).mask("1 " + key.replace("\n", "\n2 ")) == f"1 {MASK}\n2 {MASK}"


def test_overlapping_secrets_leave_nothing():
    assert Masker(["abcdefgh", "efghijkl"]).mask("-abcdefghijkl-") == f"-{MASK}-"


def test_trivial_values_mangle_nothing():
    text = "1 test is true in production"

    assert Masker(["1", "true", "", "production"]).mask(text) == text


@given(st.text("ab \n"), st.text("ab \n"), st.lists(st.integers(0, 90)))
def test_however_a_stream_is_cut_at_most_three_characters_show(before, after, cuts):
    text, stream = before + SECRET + after, MaskedStream(Masker([SECRET]))
    pieces = [text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]

    output = "".join(map(stream.feed, pieces)) + stream.feed("", final=True)
    assert output in {before + SECRET[:shown] + MASK + after for shown in range(4)}


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_secret_is_found_however_a_text_is_cut_or_wrapped(size):
    def is_found(text):
        return Masker([SECRET]).occurs_in(text[start : start + size] for start in range(0, len(text), size))

    before = "a" * 300
    assert is_found(before + SECRET[:9] + "\r\n" * 300 + SECRET[9:] + "b")
    assert not is_found(before + SECRET[:9] + " " + SECRET[9:])


def test_ordinary_text_is_not_held_back():
    stream = MaskedStream(Masker([SECRET]))

    assert stream.feed("still building") == "still building"
    assert stream.feed(" ghp_") == " "
    assert stream.feed("other") == "ghp_other"


def test_clipping_never_exposes_part_of_a_secret():
    excerpt = Excerpt(Masker([SECRET]), 100)
    for _ in range(500):
        excerpt.add(SECRET[:20])
        excerpt.add(SECRET[20:])

    assert "clipped" in excerpt.whole()
    assert not set(excerpt.whole()) & set("ZqwKxT")
