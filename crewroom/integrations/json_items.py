"""The items of a JSON file, one at a time, so that memory doesn't grow with the file."""

import codecs
import sys
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import IO, Any

import ijson

from crewroom.integrations.reading import Broken, Reading

MAX_DEPTH = 100
_OPENS, _CLOSES = ("start_map", "start_array"), ("end_map", "end_array")
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)
_MANY_DIGITS = b"0" * sys.int_info.str_digits_check_threshold


def items_in(reading: Reading) -> Iterator[tuple[str, Any]]:
    """Each item of the top list, under "". Of a top object: each item of a list, or else the value, under its key."""
    depth, section, builder, item_depth = 0, "", None, 0
    with reading.path.open("rb") as raw:
        if raw.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:  # ijson reads raw bytes, past any decoder
            raw.seek(0)
        try:
            _refuse_vast_numbers(raw)
            for event, value in ijson.basic_parse(raw, multiple_values=True, buf_size=2**16):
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
        except InvalidOperation:
            raise Broken("The file holds a number that is too large to read. Export it again.") from None


def _refuse_vast_numbers(raw: IO[bytes]) -> None:
    """ijson ends the process at an integer that is too long for Python, unless it reads floats. Then it raises."""
    start, seen = raw.tell(), b""
    while _MANY_DIGITS not in seen and (chunk := raw.read(2**20)):
        seen = seen[-len(_MANY_DIGITS) :] + chunk.translate(_DIGITS_ALIKE)
    if _MANY_DIGITS in seen:  # they may be in a string
        raw.seek(start)
        for _ in ijson.basic_parse(raw, multiple_values=True, use_float=True, buf_size=2**16):
            pass
    raw.seek(start)


def _storable(value: Any) -> Any:
    if type(value) is str:
        return value.replace("\0", "\ufffd")
    return float(value) if type(value) is Decimal else value
