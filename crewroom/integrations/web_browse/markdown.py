"""What a reader sees of an HTML page, as Markdown."""

import re
from urllib.parse import urljoin

import nh3
import webencodings
from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

UNSEEN = {"script", "style", "template", "svg", "iframe", "select", "noembed", "noframes", "noscript"}
BLOCKS = {"main", "nav", "aside", "header", "footer", "address", "figure", "details", "summary", "form", "button"}
KEPT = {"a": {"href"}, "base": {"href"}, "img": {"alt"}, "ol": {"start"}, "td": {"colspan"}, "th": {"colspan"}}


def of_html(content: bytes, charset: str, url: str) -> tuple[str, str]:
    """Its title and its text."""
    declared = charset or EncodingDetector.find_declared_encoding(content, is_html=True) or ""
    html = webencodings.decode(content, webencodings.lookup(declared) or "utf-8")[0]
    # nh3 parses as browsers do, so that unclosed tags end where their author saw them end.
    tags = nh3.ALLOWED_TAGS | BLOCKS | {"title", "base", "section", "tfoot"}
    clean = nh3.clean(
        html, tags, UNSEEN, KEPT | {"*": {"hidden"}}, link_rel=None, url_schemes={"http", "https", "mailto", "tel"}
    )
    page = BeautifulSoup(clean, "html.parser")
    title = page.title.extract().get_text() if page.title else ""
    base = _resolved(url, str(page.base.get("href", ""))) or url if page.base else url
    for element in page.find_all(hidden=True):
        element.extract()
    for link in page.find_all("a", href=True):
        link["href"] = "" if str(link["href"]).startswith("#") else _resolved(base, str(link["href"]))
    for image in page.find_all("img"):
        image.replace_with(str(image.get("alt", "")))
    for menu in page.find_all("nav"):  # its links are of use, but shouldn't fill the first part
        page.append(menu.extract())
    for block in page.find_all(BLOCKS):
        block.name = "div"
    converter = MarkdownConverter(heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False)
    return title, re.sub(r"\n{3,}", "\n\n", converter.convert_soup(page)).strip()


def _resolved(base: str, address: str) -> str:
    try:
        return urljoin(base, address.strip()).replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    except ValueError:
        return ""
