"""Inputs of just a given size."""

import json
import zlib
from functools import reduce
from io import BytesIO
from random import Random
from zipfile import ZIP_DEFLATED, ZipFile

from crewroom.integrations.skills.uploads import as_zip
from tests.support.batches import workbook
from tests.support.manifests import manifest


def text(length):
    return ("word " * (length // 5 + 1))[: length - 1] + "x"


def each(count, make):
    return [make(f"n{number}") for number in range(count)]


def nested(depth):
    return reduce(lambda inner, _: {"a": inner}, range(depth), 1)


def spread(total, parts):
    return [total // parts + (part < total % parts) for part in range(parts)]


def padded(body, size):
    return json.dumps(body).encode().ljust(size)


def skill_md(name="a", **fields):
    more = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\nname: {name}\ndescription: Reads.\n{more}---\n# A\n".encode()


def front_matter_of(length):
    return skill_md(remark="x" * (length - len("name: a\ndescription: Reads.\nremark: \n")))


def skill_of(size):
    return as_zip("a", {"SKILL.md": skill_md(), "a.bin": bytes(size // 2), "b.bin": bytes(size - size // 2)})


def sheet(rows, columns=1, cell="a"):
    header = ",".join(["Request", *(f"c{number}" for number in range(columns - 1))])
    return (f"{header}\n" + f"{','.join([cell] * columns)}\n" * rows).encode()


def workbook_with(parts, level=1):
    """A sound workbook with more parts, each made from the number and the size of those that it has."""
    with ZipFile(
        packed := BytesIO(workbook({"One": [["Request"], ["a"]]})), "a", ZIP_DEFLATED, compresslevel=level
    ) as book:
        for number, content in enumerate(parts(len(book.infolist()), sum(part.file_size for part in book.infolist()))):
            book.writestr(f"xl/media/{number}", content)
    return packed.getvalue()


def loose(size):
    return ((Random(1).randbytes(1000) + bytes(39_000)) * (size // 40_000 + 1))[:size]


def dense(ratio):
    """Bytes that are so many times as large as they are when packed at level 9."""
    content = Random(1).randbytes(20_000)
    while len(content) < (size := ratio * len(zlib.compress(content, 9, wbits=-15))):
        content = content.ljust(size, b"\0")
    return content


def tracker_csv(size):
    """Blank lines fill what whole rows don't."""
    rows = b"".join(b"Old,OLD-%d,%s\n" % (row + 1, text(100_000).encode()) for row in range(size // 100_020))
    return (b"Summary,Issue key,Description\n" + rows).ljust(size, b"\n")


def github_json(depth):
    issue = {"number": 1, "title": "Old", "state": "open", "url": "https://github.com/a/b/issues/1"}
    return json.dumps([issue | {"more": nested(depth - 2)}]).encode()


def manifest_nested(depth):
    """No field of a sound one goes this deep, so it is enough that the refusal is for another reason."""
    return json.dumps(manifest() | {"spec": nested(depth - 1)}).encode()


def string_schema(length):
    return {"description": "x" * (length - len('{"description": ""}'))}


def case(**fields):
    return {"input": "a", **fields}


def rule(length):
    return {"name": "R", "when": f'"{"x" * (length - 8)}" == ""'}


def skill(name):
    return {"name": name, "content_md": "A"}


def field(name):
    return {"name": name, "label": name, "type": "text"}


def route(c):
    return {"from": c.bot["slug"], "to": c.aide["slug"]}
