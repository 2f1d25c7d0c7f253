from base64 import b64decode
from collections import Counter
from collections.abc import Iterator

from crewroom.integrations.json_items import items_in
from crewroom.integrations.reading import Broken, Reading, Row
from crewroom.integrations.records import KINDS, AttachmentRecord, Record
from crewroom.integrations.workspace_file import SOURCE, VERSION
from workspace.errors import Invalid
from workspace.inputs import parse
from workspace.models.attachments import MAX_ATTACHMENT
from workspace.text import shorten

_KINDS = {kind.section: kind for kind in KINDS}


def read(reading: Reading) -> Iterator[Row]:
    reading.source = SOURCE
    # Found first, wherever it stands, so that a newer file isn't called damaged.
    version = next((value for section, value in items_in(reading) if section == "crewroom"), None)
    if version is None:
        raise Broken("This JSON is neither a Crewroom export nor GitHub's list of issues, which begins with [.")
    if version != VERSION:
        raise Broken("This export is from a newer Crewroom. Upgrade this one first.")
    numbers = Counter[str]()
    for section, item in items_in(reading):
        numbers[section] += 1
        if section in _KINDS:
            record = _record(section, numbers[section], item)
            yield Row(numbers[section], getattr(record, "key", section), [record])
        elif section not in ("crewroom", "workspace"):
            raise Broken(f"A Crewroom export has no part called “{shorten(section, 60)}”. Export it again.")


def _record(section: str, number: int, item: object) -> Record:
    try:
        record = parse(_KINDS[section], item)
        pieces = record.content if isinstance(record, AttachmentRecord) else ()
        if sum(len(b64decode(piece, validate=True)) for piece in pieces) > MAX_ATTACHMENT:
            raise Invalid(f"An attachment can be at most {MAX_ATTACHMENT // 2**20} MiB.")
    except (Invalid, ValueError) as error:
        raise Broken(f"Item {number} of “{section}” is damaged. {error}") from None
    return record
