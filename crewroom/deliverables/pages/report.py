from crewroom.deliverables.pages.markup import Markup
from crewroom.deliverables.pages.page import page
from crewroom.deliverables.parts import Outline


def render(outline: Outline) -> bytes:
    return html(outline).encode()


def html(outline: Outline, theme: str = "", kind: str = "report") -> str:
    return page(outline, kind, Markup().parts(outline.parts), theme=theme)
