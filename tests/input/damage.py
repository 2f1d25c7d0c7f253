"""Ways to spoil a good input. Random bytes alone would rarely get past a parser's first check."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from hypothesis import strategies as st

PIECES = [
    *(mark.encode() for mark in " \t\n\r\0\"'`\\/|*_-+#!&<>[]{}():;,.=?@%~^$0a9"),
    *(text.encode() for text in ("é", "²", "٣", "İ", "ß", "🙂", "\ufeff", "\u2028", "\x85", "\u0301", "字")),
    *(b"\xff", b"\xc3", b"\xed\xa0\x80", b"\r\n", b"\n\n", b"\n  ", b"- ", b"> ", b": ", b"---\n", b"```\n", b"../"),
    *(b"-1", b"1e999", b"NaN", b"null", b"9" * 20, b"9" * 5000, b"0000", b"9999", b"\\u0000", b"\\ud800", b"%00"),
    *(b"&a ", b"*a ", b"<<: ", b"!!binary ", b"!!set ", b"? ", b"\\U00110000", b"+99:99", b"&#0;", b"http://"),
]
ODD_VALUES = [None, True, -1, 2**63, 1e308, "", "\0", "x" * 600, [], [None], [[]], {}, {"": {}}, "2027-02-30"]
ODD_VALUES += ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "\ud800"]

_place = st.integers(0, 2**20).map(lambda number: number * 2654435761 % 2**32)  # evenly, not mostly at the start
_edit = st.tuples(_place, st.sampled_from([0, 0, 0, 1, 1, 2, 4, 12, 60, 10**6]), st.sampled_from([b"", None, *PIECES]))


def damaged(seeds):
    edits = st.lists(_edit, min_size=1, max_size=4)
    return st.builds(_spoil, st.sampled_from(seeds), edits, st.sampled_from(ODD_VALUES), st.integers(0, 3))


def _spoil(seed, edits, value, way):
    if way and seed.startswith(b"PK"):
        return _in_a_member(seed, edits[0][0] // 7, lambda content: _edited(content, edits))
    if way > 1 and seed.startswith((b"{", b"[")):
        try:
            return _with_value(json.loads(seed), edits[0][0], value)
        except ValueError:
            pass
    return _edited(seed, edits)


def _edited(data, edits):
    """Each edit puts a piece in place of some bytes; None doubles them."""
    for place, length, piece in edits:
        start = place % (len(data) + 1)
        data = data[:start] + (data[start : start + length] * 2 if piece is None else piece) + data[start + length :]
    return data


def _with_value(document, place, value):
    def slots(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else ():
            yield holder, key
            yield from slots(holder[key])

    found = list(slots(document))
    holder, key = found[place % len(found)]
    holder[key] = value
    return json.dumps(document).encode()


def _in_a_member(archive, place, change):
    with ZipFile(BytesIO(archive)) as old, ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as new:
        names = [name for name in old.namelist() if "theme" not in name]
        for name in names:
            new.writestr(name, change(old.read(name)) if name == names[place % len(names)] else old.read(name))
    return packed.getvalue()


def swellings(seeds):
    """Functions from a size to an input of about that size, in which some short run of bytes repeats."""

    def swelling(seed, place, length, pieces, ends):
        def swell(data, size):
            start = place % (len(data) + 1)
            run = data[start : start + length] + b"".join(pieces) or b" "
            return data[:start] + run * (size // len(run)) + (data[start:] if ends else b"\1")

        if seed.startswith(b"PK"):
            return lambda size: _in_a_member(seed, place // 7, lambda content: swell(content, size))
        return lambda size: swell(seed, size)

    pieces = st.lists(st.sampled_from([piece for piece in PIECES if len(piece) < 30]), max_size=2)
    lengths = st.sampled_from([0, 0, 1, 2, 3, 5, 9, 20])
    return st.builds(swelling, st.sampled_from(seeds), _place, lengths, pieces, st.booleans())
