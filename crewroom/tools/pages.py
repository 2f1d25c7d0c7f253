"""A file's text, a page at a time."""

from importlib import import_module

from pydantic import JsonValue

from workspace.errors import Invalid

PAGE_CHARACTERS = 20_000


def page_of(content: bytes, name: str, page: int) -> dict[str, JsonValue]:
    if content.startswith(b"%PDF-"):
        text, last, pages = import_module("crewroom.tools.pdf_text").text_from(content, name, page, PAGE_CHARACTERS)
    else:
        try:
            whole = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            whole = None
        if whole is None or "\0" in whole:
            raise Invalid(f"{name} is neither UTF-8 text nor PDF, so it can't be read here. Say so in your answer.")
        text, last = whole[(page - 1) * PAGE_CHARACTERS : page * PAGE_CHARACTERS], page
        pages = max(1, -(-len(whole) // PAGE_CHARACTERS))
    if page > pages:
        raise Invalid.at("page", f"The last page of {name} is {pages}.")
    return {"text": text, "pages": pages, "next_page": last + 1 if last < pages else None}
