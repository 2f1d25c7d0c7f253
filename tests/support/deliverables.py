"""Content of every type, from ordinary to hostile."""

import json

from crewroom.deliverables.deliverable import FORMATS, Deliverable

TYPES = tuple(FORMATS)
BYLINE = "Analyst · 4 March 2027"

FIGURES = [
    {"label": "Spend", "value": 1284500, "unit": "€", "note": "Up 8% on the year"},
    {"label": "On time", "value": 94.2, "unit": "%", "note": "The target is 95%"},
    {"label": "Suppliers", "value": 48},
    {"label": "Highest risk", "value": "Packaging"},
]
SUPPLIERS = {
    "columns": [
        "Supplier",
        "SIREN",
        {"name": "Spend", "unit": "€"},
        {"name": "On time", "unit": "%"},
        "Renews",
        "Note",
    ],
    "rows": [
        [
            "Société Générale d’Emballage",
            "005520135",
            412300.5,
            88.5,
            "2027-06-30",
            "Late twice since its depot moved.",
        ],
        ["Ελληνικά Χαρτιά", "552100554", 298000, 97, "2027-09-01", None],
        ["Северная Сталь", "000012345", -1750, 99.1, "2028-01-15", "https://example.com/notices/12"],
        ["東京精密 · 한빛전자", "775670417", 96400, None, None, "✅ Audited"],
    ],
}
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]
BARS = {"title": "Spend by month", "unit": "€", "labels": MONTHS}
BARS |= {"series": [{"name": "Spend", "values": [18200, 19500, 24100, 20800, 22600, 23250]}]}
LINES = {"kind": "line", "title": "Deliveries on time", "unit": "%", "labels": MONTHS}
LINES |= {
    "series": [
        {"name": "2026", "values": [91, 92, 90, 93, 92, 94]},
        {"name": "2027", "values": [95, 96, None, 94, 93, 97]},
    ]
}
PIE = {"kind": "pie", "title": "Orders by country", "labels": ["France", "Greece", "Japan", "Others"]}
PIE |= {"series": [{"values": [520, 210, 140, 60]}]}
STACKS = {
    "kind": "stacked",
    "title": "Incidents",
    "labels": ["Packaging and pallets", "Steel", "Office supplies", "Freight"],
}
STACKS |= {"series": [{"name": "Late", "values": [14, 6, 3, 9]}, {"name": "Damaged", "values": [5, 1, 2, 7]}]}
PROSE = """## What changed

Spend rose with **volume**, not with *prices*. See [the index](https://example.com/index?a=1&b=2) and `orders.csv`.

1. Renegotiate packaging before June
   - Ask for two other quotes
   - Keep the ~~yearly~~ quarterly review
2. Audit the new depot

> We expect to be back on schedule by April.

### Method

```sql
select supplier, sum(amount)
  from orders group by 1
```
"""
VERDICT = {"tone": "warning", "title": "One supplier needs attention", "text": "Packaging is a **third** of spend."}
BLOCKS = [VERDICT, {"figures": FIGURES}, PROSE, BARS, {"title": "Largest suppliers", **SUPPLIERS}, LINES, PIE, STACKS]

FORMULA = '=HYPERLINK("https://example.com/?"&A1,"x")'
MARKUP = '<script>document.title="ran"</script><img src="https://example.com/a.png"></style>"\'&{{7*7}}'
BROKEN = "nul\x00 bell\x07 escape\x1b tab\t \ufffe\u202e _x000D_ مرحبا"
LONG = " ".join(f"word{number}" for number in range(900))
TRAPS = [FORMULA, "+1+1", "@SUM(A1)", "#N/A", MARKUP, BROKEN]
HOSTILE_TEXT = f"""# {MARKUP}

![a chart](https://example.com/b.png) [run](javascript:alert(1)) [file](file:///tmp/a) <https://example.com/%01%00> &#1;

{BROKEN} {"W" * 300} {"漢字" * 80}

{LONG} TEXT-END

{"".join(f"{'  ' * depth}- depth {depth}\n" for depth in range(9))}"""
WIDE = {
    "columns": [f"Heading of column {n}" for n in range(24)],
    "rows": [[f"r{r}c{n}" for n in range(24)] for r in range(3)],
}
TRAPPED = {"columns": [FORMULA, {"name": "", "unit": '";\\<'}], "rows": [[trap, 1] for trap in TRAPS]}
TRAPPED["rows"] += [[f"{LONG} CELL-END", 10**30]]
ODD_CHART = {"title": MARKUP, "unit": '"<&', "labels": [trap[:80] for trap in TRAPS]}
ODD_CHART |= {"series": [{"name": FORMULA, "values": [-5, 0, None, 3, 2, 1]}, {"name": MARKUP[:80], "values": [1] * 6}]}
ODD_FIGURES = [{"label": "W" * 80, "value": FORMULA, "note": MARKUP}, {"label": BROKEN, "value": 1e300}]
HOSTILE_BLOCKS = [HOSTILE_TEXT, TRAPPED, ODD_CHART, WIDE, {"figures": ODD_FIGURES}, {"tone": "bad", "text": MARKUP}]

SUPPLIER_CHECK = {
    "siren": "005520135",
    "grade": "ask",
    "findings": ["Active, and registered under a year ago.", "One notice: a change of address, in **January**."],
}
SOURCES = {
    "findings": [{"name": "bodacc.search", "seen": True}, {"name": "https://example.com/news", "seen": False}],
    "siren": [{"name": "sirene.search", "seen": True}],
}


def written(type, **content):
    return Deliverable(type, "Analyst's run", BYLINE, content_json=json.dumps(content))


def rich(type):
    head = {"title": "Supplier review", "subtitle": "First half of 2027, for purchasing"}
    slides = [
        {
            "title": "Spend is up, and one supplier is late",
            "blocks": [{"figures": FIGURES}, VERDICT],
            "notes": "Pause.",
        },
        {"title": "March was the peak", "bullets": ["Volume rose by **8%**", "Prices held"], "blocks": [BARS]},
        {"title": "Largest suppliers", "blocks": [SUPPLIERS]},
        {"title": "Orders and incidents", "blocks": [PIE, STACKS]},
        {"title": "Deliveries", "blocks": [LINES]},
        {"title": "Next steps", "blocks": [PROSE]},
    ]
    pages = [
        {"title": "Home", "blocks": [*BLOCKS[:2], "See [every supplier](fournisseurs-agréés.html).", BARS]},
        {"title": "Fournisseurs agréés", "blocks": BLOCKS[2:]},
    ]
    sheets = [{"name": "Suppliers", **SUPPLIERS}, {"name": "Figures", "rows": FIGURES}]
    dashboard = {"figures": FIGURES, "charts": [BARS, LINES, PIE, STACKS], "tables": [BLOCKS[4]]}
    return _of_type(type, head, PROSE, BLOCKS, sheets, slides, dashboard, pages)


def hostile(type):
    head = {"title": f"{FORMULA} ../{MARKUP}", "subtitle": f"{BROKEN} {LONG[:400]}"}
    slides = [{"title": "W" * 200, "bullets": TRAPS, "blocks": HOSTILE_BLOCKS, "notes": BROKEN}, {}]
    pages = [{"title": title, "blocks": [MARKUP]} for title in ("../../etc", "index", "Index", "CON", "", "日本")]
    sheets = [{"name": name, **WIDE} for name in ("'a/b:c[d]*?" * 9, "'A/B:C[D]*?" * 9, "History", "")]
    dashboard = {"figures": ODD_FIGURES, "charts": [ODD_CHART], "tables": [TRAPPED, WIDE]}
    first_sheet, first_page = {"name": BROKEN, **TRAPPED}, {"title": MARKUP, "blocks": HOSTILE_BLOCKS}
    return _of_type(
        type, head, HOSTILE_TEXT, HOSTILE_BLOCKS, [first_sheet, *sheets], slides, dashboard, [first_page, *pages]
    )


def from_output(type, output=SUPPLIER_CHECK, sources=SOURCES):
    return Deliverable(type, "Supplier check: Emballage SA", BYLINE, output_json=json.dumps(output), sources=sources)


def from_text(type, text):
    return Deliverable(type, "Analyst's run", BYLINE, text=text)


def _of_type(type, head, text, blocks, sheets, slides, dashboard, pages):
    if type in ("answer", "json"):
        return Deliverable(type, head["title"], BYLINE, text=text, output_json=json.dumps(dashboard))
    content = {"spreadsheet": {"sheets": sheets}, "slides": {"slides": slides}, "site": {"pages": pages}}
    return written(type, **head, **(content | {"dashboard": dashboard}).get(type, {"blocks": blocks}))
