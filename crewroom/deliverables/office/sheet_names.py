import re

from crewroom.deliverables.parts import Outline

MAX_LENGTH = 31  # as UTF-16 counts


def sheet_names(outline: Outline) -> list[str]:
    """Names that Excel takes: short, distinct in any letter case, and without its reserved characters or word."""
    names, taken = [], {"history"}
    for number, section in enumerate(outline.sections, 1):
        wanted = " ".join(re.sub(r"[\\/?*:\[\]]", " ", section.title).split())
        name, tries = _cut(wanted, MAX_LENGTH) or f"Sheet {number}", 0
        while name.casefold() in taken:
            name = f"{_cut(wanted, MAX_LENGTH - 7) or 'Sheet'} {number + tries}"
            tries += 1
        names.append(name)
        taken.add(name.casefold())
    return names


def _cut(name: str, length: int) -> str:
    return name.encode("utf-16-le")[: 2 * length].decode("utf-16-le", errors="ignore").strip(" '")
