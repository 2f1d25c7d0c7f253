import pytest

from agents.contract import FieldType, FormField
from agents.form_values import read_input
from workspace.errors import Invalid

FILE = "0f8fad5b-d9cb-469f-a165-70867728950e"
READ = [
    ("string", "  Société\n Générale ", "Société Générale"),
    ("string", 552120222, "552120222"),
    ("string", "005520325", "005520325"),
    ("text", "One\r\ntwo\r\n", "One\ntwo"),
    ("number", 0, 0),
    ("number", "1 234,50 €", 1234.5),
    ("number", "1.234,50", 1234.5),
    ("number", "1,234,567.5", 1234567.5),
    ("number", "-1,234.50", -1234.5),
    ("number", "−3", -3),
    ("number", "0,125", 0.125),
    ("boolean", False, False),
    ("boolean", " Yes ", True),
    ("url", "example.com/a?b=1", "https://example.com/a?b=1"),
    ("email", " ada@example.com ", "ada@example.com"),
    ("date", "2027-01-31", "2027-01-31"),
    ("date", "31/01/2027", "2027-01-31"),
    ("date", "Jan 31, 2027", "2027-01-31"),
    ("enum", "TRES urgent", "très urgent"),
    ("enum", 2, "2"),
    ("file", FILE.upper(), FILE),
]
REFUSED = [
    ("string", ["a"], "Give text"),
    ("string", True, "Give text"),
    ("string", "a" * 2001, "at most 2,000"),
    ("text", "a\0", "NUL"),
    ("number", "twelve", "Give a number"),
    ("number", "nan", "Give a number"),
    ("number", True, "Give a number"),
    ("number", "1,500", "two ways"),
    ("number", "-1,500", "two ways"),
    ("number", "1e999", "too large"),
    ("number", 10**400, "too large"),
    ("boolean", "maybe", "true or false"),
    ("url", "javascript:alert(1)", "web address"),
    ("url", "https://example.com:port", "web address"),
    ("url", "https://example.com/\N{RIGHT-TO-LEFT OVERRIDE}fdp.exe", "web address"),
    ("url", "\x01https://example.com", "web address"),
    ("email", "ada", "e-mail"),
    ("date", "01/02/2027", "two different days"),
    ("date", "2027-02-30", "year-month-day"),
    ("enum", "normla", "Did you mean normal?"),
    ("file", "report.pdf", "/v1/files"),
]


def read(kind, value):
    field = FormField(name="it", type=kind, required=True, options=["normal", "très urgent", 2] * (kind == "enum"))
    return read_input([field], {"it": value})["it"]


@pytest.mark.parametrize(("kind", "given", "value"), READ)
def test_a_value_is_read_as_people_type_it_and_then_stays_the_same(kind, given, value):
    assert (read(kind, given), type(read(kind, given))) == (value, type(value))
    assert read(kind, value) == value


@pytest.mark.parametrize(("kind", "given", "cause"), REFUSED, ids=lambda value: str(value)[:20])
def test_a_wrong_value_is_refused_with_its_cause(kind, given, cause):
    with pytest.raises(Invalid) as refusal:
        read(kind, given)

    assert cause in refusal.value.fields["it"]


def test_all_nine_types_are_tried():
    assert {row[0] for row in READ} == {row[0] for row in REFUSED} == set(FieldType) and len(FieldType) == 9


def test_every_fault_comes_at_once_and_an_empty_optional_field_is_left_out():
    form = [FormField(name="supplier", required=True), FormField(name="order_eur", type="number")]

    with pytest.raises(Invalid) as refusal:
        read_input(form, {"suplier": "Acme", "order_eur": "x"})

    assert refusal.value.fields == {
        "suplier": "There is no such field. Did you mean supplier?",
        "supplier": "This is required.",
        "order_eur": "Give a number, such as 12.50.",
    }
    assert read_input(form, {"order_eur": " ", "supplier": "Acme"}) == {"supplier": "Acme"}
