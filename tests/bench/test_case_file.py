import json

import pytest

from agents.manifests.yaml_writer import to_yaml
from crewroom.cli.case_file import read_cases, with_files_sent
from workspace.errors import Problem

TYPES = {"siren": "string", "release": "string", "order": "number", "rush": "boolean", "quote": "file"}
TYPED = """\
cases:
  - name: 2027
    input: {siren: 012345678, release: 1.5, order: 1.234, rush: true}
    expect: {country: no, price: 1.10, count: 3, closed: null}
    contains:
    conditions: true
"""
MEANT = {
    "name": "2027",
    "input": {"siren": "012345678", "release": "1.5", "order": 1.234, "rush": True},
    "expect": {"country": "no", "price": "1.10", "count": 3, "closed": None},
    "conditions": ["true"],
}


def read(folder, text):
    (folder / "cases").write_bytes(text.encode())
    return read_cases(folder / "cases", TYPES)


def test_a_file_means_the_same_however_it_was_saved(tmp_path):
    saved = [
        TYPED,
        "\ufeff" + TYPED.replace("\n", "\r\n"),
        json.dumps([MEANT], indent="\t"),
        to_yaml({"cases": [MEANT]}),
    ]

    assert [read(tmp_path, text) for text in saved] == [[MEANT]] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("kind: Agent", "should hold `cases:`"),
        ("cases:\n- input: a\nexpect: {a: 1}", "Line 3: There is no expect at the top"),
        ("- input: a\n  expected: {a: 1}", "Line 2: A case has no expected. Did you mean expect?"),
        ("- input: a\n  input: b", "already given at line 1"),
        ("- input:\n\t a: 1", "Line 2: This is indented with a tab"),
        ("[" * 100, "A case file can be nested at most 50"),
        pytest.param("#" * 2**21 + "#", "A case file can be at most 2 MiB", id="huge"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(Problem) as refused:
        read(tmp_path, text)

    assert cause in refused.value.message


def test_only_files_within_its_folder_are_sent(tmp_path):
    (folder := tmp_path / "cases").mkdir()
    for path in (folder / "quote.txt", tmp_path / "private.txt"):
        path.write_text("Text")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")

    def sent(value):
        with_files_sent(cases := [{"input": {"quote": value}}], TYPES, folder, lambda path: f"id of {path.name}")
        return cases[0]["input"]["quote"]

    assert sent("./quote.txt") == "id of quote.txt"
    for outside in ("../private.txt", str(tmp_path / "private.txt"), "link.txt", "absent.txt"):
        with pytest.raises(Problem, match="within the case file's folder"):
            sent(outside)
