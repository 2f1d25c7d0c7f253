import json
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agents.config import AgentChanges
from agents.manifests.definition import AT_THE_TOP, IN_METADATA, Spec
from agents.manifests.faults import FaultyManifest
from agents.manifests.reading import read_manifest
from agents.manifests.yaml_writer import to_yaml
from tests.support.manifests import EXAMPLE, manifest
from workspace.errors import TooLarge

HEAD = "apiVersion: crewroom/v1\nkind: Agent\nmetadata: {slug: bot, name: Bot}\nspec:\n"  # so a spec begins at line 5
FRENCH = """\
apiVersion: forge/v1
kind: Agent
metadata: { slug: vérification, name: Vérification d'un fournisseur }
spec:
  instructions: |
    Lis les annonces légales\xa0: « à signer », « à vérifier » ou « refusé ».
    Le cœur du sujet coûte 12,50 €.
  max_cost_eur: 0,5
context_files:
  - name: barème.md
    content: |
      Été
      Noël
"""


def read(source):
    found = read_manifest(source)
    if found.faults:
        raise FaultyManifest(*found.faults)
    return found.agents[0].manifest


def faults(source):
    with pytest.raises(FaultyManifest) as refusal:
        read(source)
    return refusal.value.message


def test_every_setting_of_an_agent_has_a_place():
    assert {*Spec.model_fields, *IN_METADATA, *AT_THE_TOP} == set(AgentChanges.model_fields)


@pytest.mark.parametrize("text", [EXAMPLE, FRENCH], ids=["english", "french"])
def test_a_file_saved_on_windows_reads_the_same(text):
    assert read(text.replace("\n", "\r\n").encode("utf-8-sig")) == read(text.encode()) == read(f"---\n{text}---\n")


def test_french_is_read_as_it_was_written():
    found = read(FRENCH.encode())

    assert (found.metadata.slug, found.spec.max_cost_eur) == ("vérification", 0.5)
    assert found.spec.instructions.endswith("« refusé ».\nLe cœur du sujet coûte 12,50 €.\n")
    assert (found.context_files[0].name, found.context_files[0].content) == ("barème.md", "Été\nNoël\n")
    assert read(FRENCH.replace("spec:", "spec\xa0:")) == found
    assert read(unicodedata.normalize("NFD", FRENCH)).metadata.slug == "vérification"


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1)])
def test_another_encoding_is_named_as_the_cause(encoding, line):
    assert faults(FRENCH.encode(encoding)).startswith(f"Line {line}: The file's encoding is not UTF-8")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("description: no", "no"),
        ("description: 2027-01-31", "2027-01-31"),
        ("description: 12:30", "12:30"),
        ("description:", ""),
        ("model: 4.10", "4.10"),
        ("max_minutes: 010", 10),
        ("max_tokens: 1_000_000", 10**6),
        ("max_cost_eur: 1.125", 1.125),
        ("cli_args: [on, off, 010, true, null, 1e3]", ["on", "off", "010", "true", "null", "1e3"]),
        ("env: {TOKEN: }", ["TOKEN"]),
        (
            "output_schema: {on: [no, 010, 2027-01-31, .inf, 1e999, '1', 1, 1.5, true, null]}",
            {"on": ["no", "010", "2027-01-31", ".inf", "1e999", "1", 1, 1.5, True, None]},
        ),
        ("output_schema: {a: &a {x: 1, y: 2}, b: {y: 3, <<: *a}}", {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}}),
    ],
)
def test_an_unquoted_value_means_what_its_field_expects(written, expected):
    assert getattr(read(f"{HEAD}  {written}").spec, written.partition(":")[0]) == expected


def test_a_forms_options_are_text_and_its_switches_are_not():
    [field] = read(
        HEAD + "  input_form: [{name: on, type: enum, required: yes, options: [yes, no, 01]}]"
    ).spec.input_form

    assert (field.name, field.required, field.options) == ("on", True, ["yes", "no", "01"])


def test_servers_can_be_a_map_or_a_list():
    as_map, as_list = "{shop: {url: 'https://a.example'}}", "[{name: shop, url: 'https://a.example'}]"

    assert read(f"{HEAD}  mcp_servers: {as_map}") == read(f"{HEAD}  mcp_servers: {as_list}")


@pytest.mark.parametrize(
    ("spec", "begins", "says"),
    [
        ("  instruction: Hi", "Line 5, spec.instruction:", "Did you mean instructions?"),
        ("  maxCostEur: 1", "Line 5, spec.maxCostEur:", "Did you mean max_cost_eur?"),
        ("  skills: []", "Line 5, spec.skills:", "Move it to the top level"),
        ("tools: []", "Line 5, tools:", "Move it under spec"),
        ("  side_effect_policy: confrim", "Line 5, spec.side_effect_policy:", "Did you mean confirm?"),
        ("  input_form:\n  - name: a\n    type: numbr", "Line 7, spec.input_form.0.type:", "Did you mean number?"),
        ("  input_form:\n  - name: a\n  - label: B", "Line 7, spec.input_form.1.name:", "required"),
        ("  mcp_servers:\n    shop:\n      uri: a", "Line 7, spec.mcp_servers.shop.uri:", "Did you mean url?"),
        ("  tool_contracts:\n    a.b: {effect: reads}", "Line 6, spec.tool_contracts.a.b.effect:", "mean read?"),
        ("skills:\n- name: a\n  content_md: A\n  licence: MIT", "Line 8, skills.0.licence:", "Did you mean license?"),
        ("  tools: web.search", "Line 5, spec.tools:", "Give a list"),
        ("  model: a\n  model: b", "Line 6, spec.model:", "already given at line 5"),
        ("\tmodel: a", "Line 5:", "a tab"),
        ("  instructions: |\n    One\n\tTwo", "Line 7:", "a tab"),
        ("\xa0\xa0model: a", "Line 5:", "no-break spaces"),
        ("  model:\xa0a\n  avatar: b", "Line 5:", "no-break space follows the colon"),
        ("  // Note\n  model: a", "Line 5:", "begins with #"),
        ("```", "Line 5:", "code fence"),
        ("  description: Checks: all", "Line 5:", "holds a colon in quotes"),
        ('  description: "Open\n  model: a', "Line 5:", "not valid YAML"),
        ('  description: "C:\\Users"', "Line 5:", "single quotes"),
        ("  review_rules:\n  - name: A\n    when: !output.ok", "Line 7, spec.review_rules.0.when:", "put it in quotes"),
        ("  description: *bold", "Line 5, spec.description:", "put it in quotes"),
        ("  output_schema: &a {a: *a}", "Line 5, spec.output_schema.a:", "no anchor above"),
        ("  description: a\u2028b", "Line 5:", "U+2028"),
        ('  output_schema: {a: "\\0"}', "Line 5, spec.output_schema.a:", "NUL"),
        ("---\n- a", "Line 6:", "not a manifest"),
        ("---\nkind: Service\nspec: {port: 80}", "Line 6, kind:", "only these kinds: Agent, Team"),
        (f"---\n{HEAD}", "Line 8, metadata.slug:", "An earlier document has this slug"),
    ],
)
def test_a_fault_names_its_line_and_field_and_what_to_do(spec, begins, says):
    [fault] = faults(HEAD + spec).splitlines()

    assert fault.startswith(begins) and says in fault


@pytest.mark.parametrize(
    "spec",
    [
        "env: {TOKEN: hunter2}",
        "env: [TOKEN=hunter2]",
        "env: [{TOKEN: hunter2}]",
        "env: TOKEN=hunter2",
        "env: {TOKEN=hunter2}",
        "env: {TOKEN: *hunter2}",
        "env: {TOKEN: !hunter2 }",
        "env: {TOKEN: 'hunter2}",
        "mcp_servers: {a: {url: 'https://a.example', headers: {Authorization: Bearer hunter2}}}",
        "mcp_servers: {a: {url: 'https://me:hunter2@a.example'}}",
        "mcp_servers: {a: {command: a, env: {KEY: hunter2}}}",
    ],
)
def test_a_secret_is_refused_and_not_repeated(spec):
    message = faults(f"{HEAD}  {spec}")

    assert message.startswith("Line 5") and "hunter2" not in message


def test_what_is_too_deep_or_too_large_is_refused_before_it_is_built():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 40))
    wide = f"a: &a {'x' * 10**6}\nb: [*a, *a]"
    deep_by_alias = f"a: &a {'[' * 30}{']' * 30}\nb: {'[' * 30}*a{']' * 30}"

    assert faults(bomb).startswith("Line 6: A manifest can hold at most") and "aliases expanded" in faults(wide)
    for deep in (deep_by_alias, "[" * 10**6, "- " * 51, '{"a":' * 10**5):
        assert "at most 50 levels" in faults(deep)
    assert "not a manifest" in faults("[" * 50 + "]" * 50)
    assert len(faults(HEAD + "".join(f"  field{n}: 1\n" for n in range(500))).splitlines()) == 101
    with pytest.raises(TooLarge):
        read("é" * (2**20 + 1))


TRICKY = st.sampled_from(
    ["no", "010", "1e3", "~", "<<", "\n", "\t", " ", "\r", "\xa0", "\x85", "\ufeff", "😀", ": ", "#", "---"]
)
TEXT = st.lists(TRICKY | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=3), max_size=5).map(
    "".join
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.dictionaries(TEXT, SCALARS | st.lists(SCALARS, max_size=3), max_size=4))
@example({"\ufeff": "a \n\tb\n\n", "<<": " a\nb", "1e3": "😀\u2028"})
def test_any_value_comes_back_from_yaml_and_from_json(value):
    written = manifest(output_schema=value)

    for source in (to_yaml(written), json.dumps(written, indent="\t"), written):
        assert repr(read(source).spec.output_schema) == repr(value)
