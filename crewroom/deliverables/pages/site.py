"""A site: a page for each section, with one menu, in a zip."""

import io
import zipfile
from collections.abc import Sequence

from django.utils.text import slugify

from crewroom.deliverables.pages.markup import Markup
from crewroom.deliverables.pages.page import page
from crewroom.deliverables.parts import Outline
from workspace.errors import TooLarge

MAX_PAGES = 100
_RESERVED = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}  # on Windows


def render(outline: Outline) -> bytes:
    names, packed = _file_names(outline), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, name in enumerate(names):
            archive.writestr(name, html(outline, number, names))
    return packed.getvalue()


def html(outline: Outline, number: int, addresses: Sequence[str], theme: str = "") -> str:
    if len(outline.sections) > MAX_PAGES:
        raise TooLarge(f"This would take over {MAX_PAGES} pages. Give the agent another output type, such as report.")
    titles = [section.title or f"Page {at}" for at, section in enumerate(outline.sections, 1)]
    menu = list(zip(titles, addresses, strict=True))
    by_slug = {slugify(title, allow_unicode=kept): address for title, address in menu[::-1] for kept in (False, True)}
    body = Markup({"index": addresses[0], "home": addresses[0]} | by_slug).parts(outline.sections[number].parts)
    heading = titles[number] if number else outline.title
    return page(outline, "site", body, menu=menu, current=number, heading=heading, theme=theme)


def _file_names(outline: Outline) -> list[str]:
    names = ["index"]
    for section in outline.sections[1:]:
        name = slugify(section.title)[:60]
        while not name or name in names or name in _RESERVED:
            name = f"{name or 'page'}-{len(names) + 1}"
        names.append(name)
    return [f"{name}.html" for name in names]
