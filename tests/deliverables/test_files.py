"""Each file, read back."""

import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import docx
import openpyxl
import pptx
import pypdf
import pytest
from lxml import etree, html

from tests.support.deliverables import (
    FORMULA,
    LONG,
    MARKUP,
    SUPPLIER_CHECK,
    TYPES,
    from_output,
    from_text,
    hostile,
    rich,
    written,
)
from workspace.errors import TooLarge

LAID_OUT = [type for type in TYPES if type not in ("answer", "json")]
NOTES = """# Quarter

Opening words.

## Sales

| Code | Amount | Share |
|---|---|---|
| 007 | €1,250.50 | 12.5% |
| 008 | €980 | 40% |

## Plans

3. Third
4. Fourth
"""


def opened(deliverable):
    return io.BytesIO(deliverable.file())


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def words_of(deliverable):
    file = opened(deliverable)
    if deliverable.type == "pdf":
        return " ".join(page.extract_text() for page in pypdf.PdfReader(file).pages)
    files = {".html": file.read()} if deliverable.format.extension == "html" else members(file)
    pages = [html.fromstring(data).body for name, data in files.items() if name.endswith(".html")]
    parts = [etree.fromstring(data) for name, data in files.items() if name.endswith(".xml")]
    return " ".join(text for tree in pages + parts for text in tree.itertext())


@pytest.mark.parametrize("type", LAID_OUT)
def test_every_type_is_made_from_content_an_output_object_or_markdown(type):
    for deliverable, expected in (
        (rich(type), ["Société Générale", "Ελληνικά", "Северная", "東京精密", "한빛전자", "005520135"]),
        (from_output(type), ["005520135", "ask", "registered under a year ago", "sirene.search"]),
        (from_text(type, NOTES), ["Quarter", "Opening words.", "007", "Fourth"]),
    ):
        words = words_of(deliverable)
        assert not [each for each in expected if each not in words]


@pytest.mark.parametrize("type", LAID_OUT)
def test_hostile_text_stays_text_and_none_of_it_is_lost(type):
    deliverable = hostile(type)
    words = words_of(deliverable)

    assert "<script>" in words and "@SUM(A1)" in words and "CELL-END" in words and "nul bell escape" in words
    assert set(re.findall(r"word\d+", words)) >= set(LONG.split())
    assert re.fullmatch(r"[\w-]+\.\w+", deliverable.file_name)


@pytest.mark.parametrize("type", TYPES)
def test_a_page_holds_no_script_and_fetches_nothing(type):
    deliverable = hostile(type)
    pages = [deliverable.preview(theme=MARKUP)]
    if type in ("report", "dashboard", "site"):
        pages += members(opened(deliverable)).values() if type == "site" else [deliverable.file()]

    for page in map(html.fromstring, pages):
        assert not page.xpath("//script | //img | //link | //iframe | //@src | //@*[starts-with(name(), 'on')]")
        assert all(re.match(r"https://|\?page=\d+$|[\w-]+\.html$", link) for link in page.xpath("//@href"))
        assert re.findall(r'url\("(\w+)', page.xpath("string(//style)")) == ["data"]
        assert page.xpath("string(//meta[@http-equiv]/@content)").startswith("default-src 'none'")


@pytest.mark.parametrize("type", ["spreadsheet", "document", "slides"])
def test_no_text_becomes_a_formula_even_behind_a_chart(type):
    file = opened(hostile(type))
    parts = members(file)
    books = [file] if type == "spreadsheet" else [io.BytesIO(parts[name]) for name in parts if name.endswith(".xlsx")]
    cells = [cell for book in books for sheet in openpyxl.load_workbook(book) for row in sheet for cell in row]
    links = [link for name in parts if name.endswith(".rels") for link in etree.fromstring(parts[name])]

    assert [cell.quotePrefix for cell in cells if cell.value == FORMULA] == [True, True]
    assert not [cell for cell in cells if cell.data_type in "fe"]
    for link in (link for link in links if link.get("TargetMode") == "External"):
        assert link.get("Type").endswith("/hyperlink") and link.get("Target").startswith("https://")


def test_a_sheets_cells_have_their_types():
    sheet = openpyxl.load_workbook(opened(rich("spreadsheet")))["Suppliers"]
    from_markdown = openpyxl.load_workbook(opened(from_text("spreadsheet", NOTES)))

    assert [(cell.value, cell.number_format) for cell in sheet[2][1:5]] == [
        ("005520135", "General"),
        (412300.5, '"€"#,##0.00'),
        (0.885, "#,##0.0%"),
        (datetime(2027, 6, 30), "yyyy-mm-dd"),
    ]
    assert sheet.auto_filter.ref == "A1:F5" and sheet["F4"].hyperlink.target == "https://example.com/notices/12"
    assert from_markdown.sheetnames == ["Sales", "Summary"]
    assert list(from_markdown["Sales"].values)[1:] == [("007", 1250.5, 0.125), ("008", 980, 0.4)]


def test_a_workbook_keeps_within_excels_limits():
    names = openpyxl.load_workbook(opened(hostile("spreadsheet"))).sheetnames
    sheet = openpyxl.load_workbook(opened(from_output("spreadsheet", [{"text": "x" * 40_000}], {}))).active

    assert len({name.lower() for name in names} - {"history"}) == 5 and max(map(len, names)) <= 31
    assert "".join(cell.value for cell in sheet["A"][1:]) == "x" * 40_000


def test_an_output_objects_lists_become_tables_and_a_dashboards_charts():
    orders = [{"month": "May", "total_eur": 5, "buyer": {"id": 7}}, {"month": "June", "total_eur": 8, "late": True}]
    page = html.fromstring(from_output("dashboard", {"orderCount": 2, "orders": orders}, {}).file())

    assert page.xpath("//*[@class='tile']//text()") == ["Order count", "2"]
    assert page.xpath("//figcaption/text()") == ["Total EUR by month", "Orders"]
    assert page.xpath("//figure[@class='grid']//tr//text()") == [
        *("Month", "Total EUR", "Buyer: ID", "Late"),
        *("May", "€5", "7", "June", "€8", "Yes"),
    ]
    assert [bar.get("height") for bar in page.xpath("//rect")] == ["62.50%", "100.00%"]


def test_slides_have_native_charts_and_nothing_leaves_them():
    deck, crowded = (pptx.Presentation(opened(make("slides"))) for make in (rich, hostile))
    charts = [shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart]
    from_markdown = pptx.Presentation(opened(from_text("slides", NOTES)))

    assert [chart.chart_type.name for chart in charts] == ["COLUMN_CLUSTERED", "PIE", "BAR_STACKED", "LINE_MARKERS"]
    assert charts[3].plots[0].series[1].values == (95, 96, None, 94, 93, 97)
    assert len(deck.slides) == 7 and deck.slides[1].notes_slide.notes_text_frame.text == "Pause."
    assert [slide.shapes.title.text for slide in from_markdown.slides] == ["Quarter", "Summary", "Sales", "Plans"]
    for shape in (shape for slide in crowded.slides for shape in slide.shapes):
        assert shape.top + shape.height < crowded.slide_height and shape.left + shape.width < crowded.slide_width


def test_a_wide_table_is_divided_and_each_part_keeps_its_first_column():
    tables = docx.Document(opened(hostile("document"))).tables
    wide = [[cell.text for cell in table.rows[1].cells] for table in tables if table.cell(0, 0).text.endswith(" 0")]

    assert len(wide) > 1 and {row[0] for row in wide} == {"r0c0"}
    assert [cell for row in wide for cell in row[1:]] == [f"r0c{number}" for number in range(1, 24)]


def test_a_pdf_embeds_its_fonts_and_says_when_they_lack_a_character():
    with ThreadPoolExecutor(3) as threads:
        readers = list(threads.map(lambda _: pypdf.PdfReader(opened(rich("pdf"))), range(3)))

    for reader in readers:
        fonts = [font.get_object() for font in reader.pages[1]["/Resources"]["/Font"].values()]
        assert all("/FontFile2" in font["/FontDescriptor"] for font in fonts)
        assert reader.outline[0].title == "What changed"
    assert "fonts lack" in words_of(from_text("pdf", "مرحبا")) and "fonts lack" not in words_of(rich("pdf"))


def test_a_sites_pages_have_safe_names_and_link_to_each_other():
    home = html.fromstring(members(opened(rich("site")))["index.html"])

    assert home.xpath("//main//@href") == ["fournisseurs-agrees.html"]
    assert [name.removesuffix(".html") for name in members(opened(hostile("site")))] == [
        *("index", "etc", "index-3", "index-4", "con-5", "page-6", "page-7")
    ]


def test_an_answer_and_json_are_delivered_as_written():
    assert from_text("answer", NOTES).file().decode().strip() == NOTES.strip()
    assert list(json.loads(from_output("json").file()).items()) == list(SUPPLIER_CHECK.items())


@pytest.mark.parametrize(
    ("deliverable", "limit"),
    [
        (from_text("pdf", "```\n" + "x\n" * 25_001), "25,000 lines"),
        (from_text("slides", "# a\n" * 501), "500 slides"),
        (from_text("site", "# a\n" * 101), "100 pages"),
        (from_text("spreadsheet", "|a|\n|-|\n\n" * 201), "200 sheets"),
    ],
)
def test_too_much_is_refused_with_its_limit(deliverable, limit):
    with pytest.raises(TooLarge, match=limit):
        deliverable.file()


def test_a_preview_says_why_it_cannot_be_shown():
    assert "over 500 slides" in from_text("slides", "# a\n" * 501).preview()
    assert "blocks: This is required" in written("report", title="Imported").preview()
