"""The files, opened by the programs that people use."""

import re
import shutil
import subprocess

import pytest
from lxml import html
from PIL import Image

from tests.support.deliverables import LONG, hostile, rich

pytestmark = pytest.mark.readers
NEEDED = "libreoffice-writer libreoffice-calc libreoffice-impress poppler-utils fonts-liberation"


def run(*command):
    return subprocess.run(command, capture_output=True, check=True, timeout=200)


def test_each_file_opens_and_no_word_leaves_its_page(tmp_path):
    assert shutil.which("soffice") and shutil.which("pdftoppm"), f"Debian: apt-get install {NEEDED}"
    files = {
        tmp_path / f"{make.__name__}-{type}.{make(type).format.extension}": make(type)
        for make in (rich, hostile)
        for type in ("spreadsheet", "document", "slides", "pdf")
    }
    for path, deliverable in files.items():
        path.write_bytes(deliverable.file())
    office = [path for path in files if path.suffix != ".pdf"]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"

    run("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, *office)

    for path, deliverable in files.items():
        pdf, picture = path.with_suffix(".pdf"), path.with_suffix("")
        assert not run("pdftoppm", "-r", "30", "-gray", "-singlefile", pdf, picture).stderr, path.name
        assert len(Image.open(f"{picture}.pgm").getcolors()) > 10, path.name
        read = html.fromstring(run("pdftotext", "-bbox", pdf, "-").stdout.decode())
        words = " ".join(word.text for word in read.iter("word"))
        if path.name.startswith("rich"):
            expected = ["005520135", "€412,300.50", "88.5%", "Ελληνικά", "Северная"]
            expected += ["€24,100", "Damaged"] * (deliverable.type != "spreadsheet")  # which only the charts say
            assert not [each for each in expected if each not in words], path.name
        elif deliverable.type == "spreadsheet":
            assert '=HYPERLINK("https' in words and "+1+1" in words and "_x000D_" in words
        else:
            assert set(re.findall(r"word\d+", words)) >= set(LONG.split()), path.name
            for page in read.iter("page"):
                right, bottom = float(page.get("width")) - 50, float(page.get("height")) - 48
                beyond = [word.text for word in page if float(word.get("xmax")) > right]
                # Only the footer, which is one line, lies below the text.
                below = {round(float(word.get("ymax")) / 10) for word in page if float(word.get("ymax")) > bottom}
                assert not beyond and len(below) <= 2, (path.name, beyond, below)
