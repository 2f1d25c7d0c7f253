import gzip
import re

from django.conf import settings

STATIC = settings.ASSETS / "static"


def test_all_javascript_is_under_100_kb_gzipped():
    sizes = [len(gzip.compress(script.read_bytes())) for script in STATIC.rglob("*.js")]

    assert 10_000 < sum(sizes) < 100_000


def test_every_icon_in_use_is_in_the_sprite():
    templates = " ".join(path.read_text() for path in (settings.ASSETS / "templates").rglob("*.html"))
    used = {*re.findall(r'{% icon "([\w-]+)"', templates), *re.findall(r'glyph="([\w-]+)"', templates)}

    assert len(used) > 30
    assert used <= set(re.findall(r'id="([\w-]+)"', (STATIC / "vendor/lucide/icons.svg").read_text()))
