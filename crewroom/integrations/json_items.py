"""The items of a JSON file, one at a time, so that memory doesn't grow with the file."""

import codecs
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import ijson

from crewroom.integrations.reading import Broken, Reading

MAX_DEPTH = 100
_OPENS, _CLOSES = ("start_map", "start_array"), ("end_map", "end_array")


def items_in(reading: Reading) -> Iterator[tuple[str, Any]]:
    """Each item of the top list, under "". Of a top object: each item of a list, or else the value, under its key."""
    depth, section, builder, item_depth = 0, "", None, 0
    with reading.path.open("rb") as raw:
        if raw.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:  # ijson reads raw bytes, past any decoder
            raw.seek(0)
        events = ijson.basic_parse(raw, multiple_values=True, buf_size=2**16)
        try:
            for event, value in events:
                if builder is None:
                    if event == "map_key":
                        section = value
                    elif event not in _CLOSES and depth > 0 and not (event == "start_array" and depth == 1 and section):
                        builder, item_depth = ijson.ObjectBuilder(), depth
                depth += (event in _OPENS) - (event in _CLOSES)
                if depth > MAX_DEPTH:
                    raise Broken(f"The file is nested more than {MAX_DEPTH} deep.")
                if builder is not None:
                    builder.event(event, _storable(value))
                    if depth == item_depth:
                        reading.on_progress(raw.tell())
                        yield section, builder.value
                        builder = None
        except ijson.JSONError as error:
            cause = " ".join(str(error).replace("(right here) ------^", "").split())[:200]
            raise Broken(f"The file is not whole, valid JSON ({cause}). Export it again.") from None


def _storable(value: Any) -> Any:
    if type(value) is str:
        return value.replace("\0", "\ufffd")
    return float(value) if type(value) is Decimal else value
