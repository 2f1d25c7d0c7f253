"""One page that needs no other file, and can fetch none."""

from base64 import b64encode
from functools import cache
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from crewroom.deliverables.deliverable import PAGE_POLICY
from crewroom.deliverables.parts import Outline


def page(outline: Outline, kind: str, body: str, **more: Any) -> str:
    context = {"outline": outline, "kind": kind, "body": mark_safe(body), "heading": outline.title}
    return render_to_string("deliverables/page.html", context | more | {"styles": _styles(), "policy": PAGE_POLICY})


@cache
def _styles() -> str:
    static = settings.ASSETS / "static"
    font = b64encode((static / "vendor/inter/inter-latin-wght-normal.woff2").read_bytes()).decode()
    face = f'@font-face {{ font-family: Inter; font-weight: 100 900; src: url("data:font/woff2;base64,{font}"); }}'
    return mark_safe("\n".join([*((static / f"css/deliverable/{name}.css").read_text() for name in _SHEETS), face]))


_SHEETS = ("page", "charts", "slides")
