"""A sheet as people save it gives the same inputs as a clean one, or a message that names the cause."""

import zipfile
from datetime import date, datetime
from io import BytesIO

import pytest

from agents.contract import FormField
from crewroom.integrations.reading import Broken
from crewroom.integrations.sheets import cells, table
from crewroom.integrations.sheets.headers import guess_columns
from crewroom.integrations.sheets.inputs import Sheet
from runs.batch_forms import SheetPlan
from tests.support.batches import workbook

FORM = [
    FormField(name="supplier", label="Name or SIREN", required=True),
    FormField(name="order_eur", label="Order value", type="number"),
    FormField(name="due", type="date"),
    FormField(name="urgency", type="enum", options=["normal", "rush"]),
]
INPUTS = [
    {"supplier": "005520135", "order_eur": 1200.5, "due": "2027-02-03", "urgency": "rush"},
    {"supplier": "Lefèvre, Fils", "order_eur": 1234, "due": "2027-02-13"},
]
HEADER = ["supplier", "order_eur", "due", "urgency"]
CLEAN = 'supplier,order_eur,due,urgency\n005520135,1200.50,2027-02-03,rush\n"Lefèvre, Fils",1234,2027-02-13,\n'
TYPED = [HEADER, [5520135, 1200.5, datetime(2027, 2, 3), "Rush"], ["Lefèvre, Fils", 1234, date(2027, 2, 13)]]
SHEET = "xl/worksheets/sheet1.xml"


def repacked(content, old, new, part=SHEET):
    file = BytesIO()
    with zipfile.ZipFile(BytesIO(content)) as before, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as after:
        assert old in before.read(part)
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new, 1) if name == part else before.read(name))
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **plan):
        (tmp_path / "sheet").write_bytes(content.encode() if isinstance(content, str) else content)
        return Sheet(tmp_path / "sheet", FORM, SheetPlan(**plan))

    return read


def inputs(sheet):
    found = sheet.check()
    assert (found.problem, found.unmapped, found.faults) == ("", {}, [])
    return [row.input for row in sheet.rows()]


def with_formula(value):
    book = workbook({"A": [HEADER, ["005520135", "=2401/2", "2027-02-03", "rush"], TYPED[2]]})
    return repacked(book, b"</f><v></v>", b"</f><v>%s</v>" % value) if value else book


SAVED = {
    "clean": CLEAN,
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "French, with a title and empty rows": "Fournisseurs, février;;;\n;;;\nName or SIREN;Order value (€);Due;Urgency\n"
    "005520135;1\u202f200,50 €;03/02/2027;RUSH\n;;;\n\nLefèvre, Fils;1.234;13/02/2027;\n",
    "American, with tabs": "Urgency\tDUE\tOrder Value\tSIREN\tNote\nrush\t2/3/27\t1,200.50\t005520135\tx\n"
    "\t2/13/27\t1,234\tLefèvre, Fils\n",
    "sep=, and zeros guarded": 'sep=|\nsupplier|order_eur|due|urgency\n="005520135"|1200.5|3 Feb 2027|rush'
    "\nLefèvre, Fils|1234|February 13th, 2027|",
    "two files joined": CLEAN.replace('"Lef', 'supplier,order_eur,due,urgency\n"Lef'),
    "cells with types": workbook({"A": TYPED}, {"A2": "000000000"}),
    "several sheets": workbook(
        {"Notes": [["Read me"]], "Empty": [], "List": [["Suppliers"], [], *TYPED]}, {"A4": r"000\ 000\ 000"}
    ),
    "a formula's saved value": with_formula(b"1200.5"),
    "too small a stated size": repacked(workbook({"A": TYPED}, {"A2": "000000000"}), b"A1:D3", b"A1:A1"),
}


@pytest.mark.parametrize("name", SAVED)
def test_it_gives_the_same_inputs_however_it_was_saved(read, name):
    assert inputs(read(SAVED[name])) == INPUTS


def test_one_column_is_not_split_at_its_commas(read):
    assert inputs(read("Supplier\nLefèvre, Fils\n0012\n")) == [{"supplier": "Lefèvre, Fils"}, {"supplier": "0012"}]


@pytest.mark.parametrize(
    ("column", "cells", "option", "meanings"),
    [
        ("due", ["03/02/2027"], "dates", {"day_first": "2027-02-03", "month_first": "2027-03-02"}),
        ("order_eur", ["1,234", "12"], "decimal", {"comma": 1.234, "point": 1234}),
        ("order_eur", ["1.234", "1,5", "1.5"], "decimal", {"comma": 1234, "point": 1.234}),
    ],
)
def test_what_the_column_leaves_open_is_asked_and_never_guessed(read, column, cells, option, meanings):
    sheet = "\n".join([f"supplier;{column}", *(f"Acme;{cell}" for cell in cells)])

    found = read(sheet).check()

    assert found.asks == [option] and [(fault.row, fault.column) for fault in found.faults] == [(2, "B")]
    assert {choice: inputs(read(sheet, **{option: choice}))[0][column] for choice in meanings} == meanings


def test_a_separator_or_a_sheet_that_could_be_either_is_asked(read):
    either, twins = "a,b;c\n1,2;3\n", workbook({"May": [["supplier"], ["A"]], "June": [["supplier"], ["B"]]})

    assert "a comma or a semicolon" in read(either).check().problem and "May, June" in read(twins).check().problem
    assert inputs(read(either, separator="semicolon", columns={"supplier": "a,b"})) == [{"supplier": "1,2"}]
    assert inputs(read(twins, sheet="June")) == [{"supplier": "B"}]


def test_faults_are_told_by_the_sheets_own_row_and_column(read):
    rows = ["Title", "", "urgency;supplier;order_eur;due", '"ru\nsh";A', ";5,5E+13", "", ";;ten;31/02/2027"]
    found = read("\n".join([*rows, ";B;1;2027-01-01;stray", ";Sound", ";Total;11"])).check()

    told = [
        (4, "A", "Choose one of: normal, rush."),
        (5, "B", "shortened a long number to 5,5E+13"),
        (7, "B", "required"),
        (7, "C", "Give a number"),
        (7, "D", "not a date"),
        (8, "", "more cells than the header"),
        (10, "", "total"),
    ]
    assert [(fault.row, fault.column) for fault in found.faults] == [each[:2] for each in told]
    assert all(words in fault.message for fault, (*_, words) in zip(found.faults, told, strict=True))
    assert (found.rows, found.faulty_rows, [row.row for row in found.preview]) == (6, 5, [9])


def test_a_workbooks_long_number_is_whole_or_refused_and_a_formula_needs_its_value(read):
    sheet = read(workbook({"A": [["supplier"], [55201355200012], [1234567890123450000], ["#N/A"], ["=A2"]]}))
    whole, *faults = sheet.rows()

    assert whole.input == {"supplier": "55201355200012"}
    for row, words in zip(faults, ("1.23457E+18", "#N/A", "no saved value"), strict=True):
        assert words in row.faults[0].message


def test_a_mapping_is_checked_and_a_fixed_value_fills_what_is_empty(read):
    wrong = read("Firm,b\nA,1", columns={"due": "Frim", "urgncy": "b"}, fixed={"order_eur": "lots"}).check()

    assert wrong.unmapped.keys() == {"supplier", "due", "urgncy", "order_eur"} and "Firm?" in wrong.unmapped["due"]
    mapped = {
        "columns": {"supplier": "Column A", "urgency": "Column B"},
        "fixed": {"urgency": "normal", "order_eur": 5},
    }
    assert inputs(read("A,rush\nB,", header_row=0, **mapped)) == [
        {"supplier": "A", "order_eur": 5, "urgency": "rush"},
        {"supplier": "B", "order_eur": 5, "urgency": "normal"},
    ]


def test_a_field_with_two_equally_likely_columns_gets_neither():
    assert guess_columns(["Name", "SIREN", "Due", "due", "order-eur", "Order value"], FORM) == {"order_eur": 4}


PLAIN = workbook({"A": TYPED})
REFUSED = {
    "empty": (b" \n\n", "is empty"),
    "Windows-1252": (CLEAN.encode("cp1252"), "not UTF-8"),
    "UTF-16": (CLEAN.encode("utf-16-le"), "not UTF-8"),
    "an open quote": (CLEAN + '"Acme,1', "Row 4"),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(100), "xls"),
    "half a workbook": (PLAIN[:2000], "damaged"),
    "wide": ("supplier" + ",a" * 200, "200 columns"),
    "long": ("supplier\n" + "A\n" * 50_001, "50,000 rows"),
    "a zip bomb": (repacked(PLAIN, b"<sheetData>", b"<sheetData>" + b" " * 3_000_000), "unpack"),
    "entities": (repacked(PLAIN, b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet'), "entities"),
    "deep": (repacked(PLAIN, b"<sheetData>", b"<a>" * 60 + b"</a>" * 60 + b"<sheetData>"), "nested"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(Broken, match=cause):
        read(content)


def test_the_most_rows_are_taken_and_reading_stops_soon_after_them(read):
    assert len(read("supplier\n" + "A\n" * table.MAX_ROWS).table.lines) == 50_000
    with pytest.raises(Broken, match="50,000 rows"):
        cells.within_limits((number, ["A"]) for number in range(10**12))
