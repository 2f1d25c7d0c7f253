"""Imported on first use."""

from io import BytesIO

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError

from workspace.errors import Invalid

MAX_PAGES_AT_ONCE = 20
MAX_DRAWING_BYTES = 4 * 2**20  # of one page's instructions, which are slow to read


def text_from(content: bytes, name: str, first: int, enough: int) -> tuple[str, int, int]:
    """Whole pages from the first, until there are enough characters. Also the last that was read, and their number."""
    text, last = "", first
    try:
        pages = PdfReader(BytesIO(content)).pages
        for last in range(first, min(first + MAX_PAGES_AT_ONCE, len(pages) + 1)):
            drawing = pages[last - 1].get_contents()
            if drawing is not None and len(drawing.get_data()) > MAX_DRAWING_BYTES:
                found = "(This page is too large to read.)"
            else:
                found = pages[last - 1].extract_text().strip() or "(This page has no text. It may be a scan.)"
            cut = "\n[Cut here.]" if len(found) > 5 * enough else ""
            text += f"[Page {last}]\n{found[: 5 * enough]}{cut}\n\n"
            if len(text) >= enough:
                break
        return text.replace("\0", "").encode(errors="replace").decode(), last, len(pages)
    except FileNotDecryptedError:
        raise Invalid(f"{name} is locked with a password, so it can't be read.") from None
    except Exception:  # pypdf raises all kinds on a damaged file
        raise Invalid(f"{name} is a damaged PDF, so it can't be read.") from None
