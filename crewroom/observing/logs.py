"""Log lines, as JSON or as text. Either way a record can't pass for two, and credentials are taken out."""

import json
import logging
import re
import sys
import threading
from datetime import UTC, datetime
from typing import Any

from crewroom.observing.context import now_doing
from workspace.errors import Problem

ACCESS = "crewroom.access"
FORMATS = ("json", "text")
LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")
LONGEST_MESSAGE, LONGEST_TRACEBACK = 4000, 30_000

# Crewroom's own messages hold none of these. A library's or an exception's may.
_PRIVATE = [
    (re.compile(pattern), instead)
    for pattern, instead in (
        (r"(?:cr[prdl]_|whsec_|xoxb-|\bsk-)[\w+/=-]{16,}", "[secret]"),
        (r"(/(?:join|sign-in|first-run|link-slack)/)(?!<secret>)[^\s\"']+", r"\1[secret]"),
        (r"(?i)\b(bearer|basic) [\w.~+/=-]{12,}", r"\1 [secret]"),
        (r"://[^\s/]{1,500}@", "://[secret]@"),
        (r"\?\S+", "?[query]"),
        (r"input_value=.*", "input_value=[value]"),  # pydantic quotes what it refuses
        # and PostgreSQL the row, up to the next exception of the chain
        (r"(?ms)^(DETAIL|CONTEXT):  .*?(?=\n\n(?:The above exception|During handling)|\Z)", r"\1: [values]"),
    )
]
_UNPRINTABLE = re.compile("[\\x00-\\x09\\x0b-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069]")


def scrubbed(text: str) -> str:
    for pattern, instead in _PRIVATE:
        text = pattern.sub(instead, text)
    return text


class JsonLines(logging.Formatter):
    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        now = now_doing()
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "role": self._role,
            "pid": record.process,
            "logger": record.name,
            "message": _message_of(record),
            "request_id": now.request_id,
            "route": now.route,
            "task": now.task,
            "workspace": now.workspace,
            "actor": now.actor,
            "run": now.run,
            **getattr(record, "access", {}),
            "exception": _traceback_of(record, self),
        }
        return json.dumps({name: value for name, value in line.items() if value not in (None, "")}, default=str)


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        request_id = now_doing().request_id
        said = f"{_message_of(record)}{f' (request {request_id})' if request_id else ''}"
        said = "\n".join(filter(None, [said, _traceback_of(record, self)]))
        said = _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", said).replace("\n", "\n  | ")
        return f"{self.formatTime(record)} {record.levelname} {record.name}: {said}"


def _message_of(record: logging.LogRecord) -> str:
    message = record.getMessage()
    if record.name == ACCESS:
        return message
    if path := getattr(getattr(record, "request", None), "path", ""):  # Django ends its message with the path
        before, found, _ = message.rpartition(path.encode("unicode_escape").decode())
        message = before + (now_doing().route or "[path]") if found else message
    return scrubbed(message[:LONGEST_MESSAGE])


def _traceback_of(record: logging.LogRecord, formatter: logging.Formatter) -> str:
    if not (record.exc_info and record.exc_info[0]):
        return ""
    text = scrubbed(formatter.formatException(record.exc_info))
    half = LONGEST_TRACEBACK // 2
    return text if len(text) <= LONGEST_TRACEBACK else f"{text[:half]}\n…\n{text[-half:]}"


def configuration(*, role: str, form: str, level: str) -> dict[str, Any]:
    """For Django's LOGGING. Libraries never log below INFO, where they would quote bodies and headers."""
    form, level = form.strip().lower() or ("json" if role else "text"), level.strip().upper()
    if form not in FORMATS:
        raise Problem("CREWROOM_LOG_FORMAT should be json or text.")
    if level and level not in LEVELS:
        raise Problem(f"CREWROOM_LOG_LEVEL should be one of {', '.join(LEVELS)}.")
    formatter = {"()": JsonLines, "role": role or "up"} if form == "json" else {"()": TextLines}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": formatter},
        "handlers": {"terminal": {"class": "logging.StreamHandler", "formatter": "lines"}},
        "root": {"handlers": ["terminal"], "level": "INFO" if level == "DEBUG" else level or "WARNING"},
        "loggers": {
            "crewroom": {"level": level or ("INFO" if role or form == "json" else "WARNING")},
            "httpx2": {"level": "WARNING"},  # it would log whole addresses, and a webhook's may hold a key
            "django.request": {"level": "ERROR"},
            # Refusals like any other, which anyone could otherwise fill the log with.
            "django.security.RequestDataTooBig": {"level": "CRITICAL"},
            "django.security.TooManyFieldsSent": {"level": "CRITICAL"},
        },
    }


def log_what_python_would_print() -> None:
    """Warnings, and exceptions that end a thread or the process."""
    log = logging.getLogger("crewroom")
    logging.captureWarnings(True)
    sys.excepthook = lambda *fault: log.critical("The process failed", exc_info=fault)
    threading.excepthook = lambda fault: log.error("A thread failed", exc_info=fault.exc_value)
