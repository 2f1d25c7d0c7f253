import json
import logging
import sys
from itertools import count

import httpx2
import pytest
from asgiref.sync import async_to_sync

from crewroom.observing.logs import JsonLines, TextLines, configuration
from crewroom.routing import build_application
from crewroom.web import accounts
from runs.signatures import new_secret
from workspace.errors import Problem
from workspace.tokens import TokenKind, new_token

FORGED = 'x\n{"level": "info"}\r2027-01-01 00:00:00 INFO a: b\u2028\x1b[2J\x85'


def failure(text):
    try:
        raise ValueError(text)
    except ValueError:
        return logging.LogRecord("library", logging.ERROR, "", 0, "Failed: %s", (text,), sys.exc_info())


@pytest.mark.parametrize(
    "text",
    [
        *(f"with {new_token(kind)}PRIVATE" for kind in TokenKind),
        f"{new_secret()}PRIVATE",
        "GET /join/crl%5FPRIVATE",
        "<WebRequest method=GET uri=/w/acme/issues?q=PRIVATE clientproto=HTTP/1.1>",
        "Can't reach redis://:PRI@VATE-PRIVATE@redis:6379/0",
        "Authorization: Bearer PRIVATE-0123456789",
        "Too long [type=string_too_long, input_value='PRIVATE', input_type=str]",
        "violates a constraint\nDETAIL:  Failing row contains (1, PRIVATE\n\nand PRIVATE).",
    ],
    ids=count(),  # some are random, and every worker must collect the same
)
def test_what_a_library_quotes_is_taken_out(text):
    for formatter in (JsonLines("web"), TextLines()):
        assert "PRIVATE" not in formatter.format(failure(text))


def test_text_cannot_forge_a_line():
    as_json, as_text = JsonLines("web").format(failure(FORGED)), TextLines().format(failure(FORGED))

    assert as_json.isascii() and as_json.isprintable()
    assert (json.loads(as_json)["level"], json.loads(as_json)["message"]) == ("error", f"Failed: {FORGED}")
    assert all(line.startswith("  | ") and line.isprintable() for line in as_text.splitlines()[1:])


@pytest.mark.parametrize(
    ("role", "form", "formatter"),
    [("", "", TextLines), ("web", "", JsonLines), ("", "JSON ", JsonLines), ("web", "text", TextLines)],
)
def test_the_role_chooses_the_format_unless_a_variable_does(role, form, formatter):
    chosen = configuration(role=role, form=form, level="debug")

    assert (chosen["formatters"]["lines"]["()"], chosen["root"]["level"]) == (formatter, "INFO")


def test_an_unknown_format_is_refused():
    with pytest.raises(Problem, match="json or text"):
        configuration(role="", form="xml", level="")


def test_a_failure_shows_the_id_under_which_it_is_logged(db, caplog, monkeypatch):
    monkeypatch.setattr(accounts, "invitation_behind", lambda secret: 1 / 0)
    monkeypatch.setattr(caplog.handler, "formatter", JsonLines("web"))
    caplog.set_level("INFO", "crewroom.access")

    async def ask():
        transport = httpx2.ASGITransport(build_application())
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.get("/join/PRIVATE?q=PRIVATE", headers={"X-Request-ID": "PRIVATE"})

    response = async_to_sync(ask)()

    fault, access = map(json.loads, caplog.text.splitlines())
    assert response.headers["X-Request-ID"] == fault["request_id"] == access["request_id"]
    assert fault["request_id"] in response.text and "ZeroDivisionError" in fault["exception"]
    assert (fault["message"], access["route"], access["status"]) == (
        "Internal Server Error: /join/<secret>",
        "/join/<secret>",
        500,
    )
    assert "PRIVATE" not in caplog.text
