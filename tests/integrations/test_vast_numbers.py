"""A number that Python won't read is refused. The JSON library would end the process."""

import ijson
import pytest

from crewroom.integrations.gels_avoirs.register import Register
from tests.support.importing import checked

DIGITS = b"9" * 5000
ISSUE = b'[{"number": 1, "title": "Old", "state": "open", "url": "https://github.com/a/b/issues/1", "more": %s}]'


@pytest.mark.parametrize(
    ("value", "state"),
    [
        (DIGITS, "refused"),
        (b" " * (2**20 - 2500) + DIGITS, "refused"),
        (b"1e" + b"9" * 20, "refused"),
        (b'"%s"' % DIGITS, "ready"),
        (b"9" * 30, "ready"),
    ],
    ids=["integer", "across two reads", "exponent", "in a string", "merely large"],
)
def test_in_a_file_to_import(owner, value, state, caplog):
    assert checked(owner, ISSUE % value).state == state
    assert not [record for record in caplog.records if record.exc_info]


def test_in_the_register_of_freezes():
    with pytest.raises(ijson.JSONError):
        Register(b'{"a": %s}' % DIGITS)
