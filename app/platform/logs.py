"""A server's log: a JSON object a line, or plain text on a terminal. No patient data reaches it."""

import json
import logging
import sys
import threading
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)
_TRUSTED_LOGGERS = ("lesionwise", "ml", "uvicorn")


def describe_without_data(error: BaseException) -> str:
    """Types and stack frames only: an exception's text may quote what a user entered."""
    cause = f"{describe_without_data(error.__cause__)}\ncaused\n" if error.__cause__ else ""
    return f"{cause}{''.join(traceback.format_tb(error.__traceback__))}{type(error).__qualname__}"


class LogFormat(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        # A library may quote a file name, a header or a row, so only the place of its message is logged.
        trusted = record.name.partition(".")[0] in _TRUSTED_LOGGERS
        error = record.exc_info[1] if record.exc_info else None
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage()
            if trusted
            else f"text withheld ({record.pathname}:{record.lineno})",
            "request_id": REQUEST_ID.get(),
            "error": describe_without_data(error) if error else None,
        }
        entry = {name: value for name, value in entry.items() if value is not None}
        if self._as_json:
            return json.dumps(entry | getattr(record, "fields", {}))
        return " ".join(map(str, entry.values()))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormat(as_json=not sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("lesionwise").setLevel(logging.INFO)
    logging.raiseExceptions = False  # or a failed write, as on a full disk, prints the record's arguments
    logging.captureWarnings(True)
    # Python itself would print these exceptions' texts.
    log = logging.getLogger("lesionwise.errors")
    threading.excepthook = lambda raised: log.error("A thread failed.", exc_info=raised.exc_value)
    sys.unraisablehook = lambda raised: log.error("A clean-up failed.", exc_info=raised.exc_value)
