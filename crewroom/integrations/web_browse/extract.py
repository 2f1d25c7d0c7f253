"""A program: the bytes of a page or PDF on stdin, its text as JSON on stdout.

A parser can be kept busy or made to swell by its input, and only a process can be stopped. It imports no Django.
"""

import io
import json
import logging
import re
import resource
import sys
from contextlib import suppress
from importlib import import_module

import webencodings

MOST_CHARACTERS, MOST_PDF_PAGES = 1_000_000, 300
SECONDS, MEMORY = 20, 2**30


class Unreadable(Exception):
    pass


def extract(content: bytes, kind: str, charset: str, url: str) -> dict[str, str]:
    title = note = ""
    if kind == "pdf":
        title, text, note = _of_pdf(content)
    elif kind == "html":
        title, text = import_module("crewroom.integrations.web_browse.markdown").of_html(content, charset, url)
        note = "" if text else "The page shows no text. It may need scripts, which are not run."
    else:
        text = webencodings.decode(content, webencodings.lookup(charset) or "utf-8")[0]
        note = "" if text.strip() else "The file is empty."
    if len(text) > MOST_CHARACTERS:
        note = f"{note} Only the first {MOST_CHARACTERS:,} characters can be read.".strip()
    return {"title": _storable(" ".join(title.split())[:300]), "text": _storable(text[:MOST_CHARACTERS]), "note": note}


def _of_pdf(content: bytes) -> tuple[str, str, str]:
    pypdf = import_module("pypdf")
    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        count, texts = len(reader.pages), [page.extract_text().strip() for page in reader.pages[:MOST_PDF_PAGES]]
    except pypdf.errors.FileNotDecryptedError:
        raise Unreadable("the PDF needs a password") from None
    if not any(texts):
        raise Unreadable("the PDF holds no text, and is probably a scan")
    notes = [f"Only the first {MOST_PDF_PAGES} of the PDF's {count:,} pages were read."] * (count > MOST_PDF_PAGES)
    notes += [f"{texts.count('')} of its pages hold no text, and may be scans."] * ("" in texts)
    text = "\n\n".join(f"[PDF page {number}]\n{text}" for number, text in enumerate(texts, 1))
    return str((reader.metadata and reader.metadata.title) or ""), text, " ".join(notes)


def _storable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff]", "", text.replace("\r\n", "\n").replace("\r", "\n"))


def main() -> None:
    for limit, most in ((resource.RLIMIT_CPU, SECONDS + 5), (resource.RLIMIT_AS, MEMORY), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError, OSError):  # macOS takes no limit on memory
            resource.setrlimit(limit, (most, most))
    logging.disable()
    sys.setrecursionlimit(4000)
    about = json.loads(sys.stdin.buffer.readline())
    try:
        result = extract(sys.stdin.buffer.read(), **about)
    except Unreadable as fault:
        result = {"fault": str(fault)}
    except (MemoryError, RecursionError):
        result = {"fault": "it is too large or too deeply nested"}
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
