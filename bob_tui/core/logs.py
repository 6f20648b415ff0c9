"""The log that --log-level turns on."""

import logging

from bob_tui import __version__
from bob_tui.core.errors import UsageError
from bob_tui.core.limits import MB
from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import Folders, make_private

FILE_BYTES = 2 * MB
OLDER_FILES = 3
TRACE = 5
_LINE_CHARS = 200_000

log = logging.getLogger("bob_tui")
log.addHandler(logging.NullHandler())  # or Python would print warnings over the screen
log.propagate = False


class _WithoutKeys(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # One line a record, and no control codes for the terminal of whoever reads it.
        return repr(redact(super().format(record))[:_LINE_CHARS])[1:-1]


def start_log(level: str) -> None:
    from logging.handlers import RotatingFileHandler

    folder = Folders.locate().logs
    try:
        handler = RotatingFileHandler(
            make_private(folder) / "bob.log", "a", FILE_BYTES, OLDER_FILES, encoding="utf-8"
        )
    except OSError as error:
        raise UsageError(
            f"Cannot write the log in {folder} ({error.strerror}); make it writable, or leave "
            "out --log-level."
        ) from None
    handler.setFormatter(_WithoutKeys("%(asctime)s %(process)d %(levelname)s %(message)s"))
    logging.raiseExceptions = False  # a full disk must not print over the screen
    logging.addLevelName(TRACE, "TRACE")
    log.addHandler(handler)
    log.setLevel(level.upper())
    log.info("bob %s", __version__)
