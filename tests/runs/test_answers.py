import pytest

from runs.answers import json_in, sources_by_field


@pytest.mark.parametrize(
    "answer",
    [
        '{"grade": "ask"}',
        'Here it is:\n\n```json\n{"grade": "ask"}\n```\n\nAnything {else}?',
        'I read:\n```\n{"grade": 1}\n```\nand so:\r\n```JSON\r\n{"grade": "ask"}\r\n```',
        'My verdict: {"grade": "ask"}. Done.',
    ],
)
def test_json_is_found_as_models_wrap_it(answer):
    assert json_in(answer) == {"grade": "ask"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("", "no JSON"),
        ("I would sign.", "no JSON"),
        ('{"grade": "ask",}', "trailing comma"),
        ('{"price": NaN}', "not valid JSON"),
        ('{"price": 1e999}', "not valid JSON"),
        ('{"name": "\\ud800"}', "not valid JSON"),
        ("[" * 41 + "1" + "]" * 41, "nested"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_json_is_refused_with_its_cause(answer, cause):
    with pytest.raises(ValueError, match=cause):
        json_in(answer)


def test_a_nul_character_never_reaches_the_database():
    assert json_in('{"name": "a\\u0000b"}') == {"name": "a\ufffdb"}


def test_sources_are_gathered_under_the_fields_that_exist():
    claimed = {"grade": "scale.md", "findings[0]": ["a", 3], "findings.1": ["a", "b"], "ghost": ["c"], "siren": []}

    sources = sources_by_field(claimed, {"grade": "ask", "findings": [], "siren": ""})

    assert sources == {"grade": ["scale.md"], "findings": ["a", "b"]}
