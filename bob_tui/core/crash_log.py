"""Where unexpected errors go, so that users get a sentence and maintainers a traceback."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from bob_tui.core.errors import BobError
from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import Folders, make_private


def report(error: BaseException) -> str:
    """Log the error and return what to tell the user."""
    summary = redact(f"BOB hit an unexpected error ({type(error).__name__}: {error}).")
    try:
        path = make_private(Folders.locate().logs) / "errors.log"
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), file=log)
            log.write(redact("".join(traceback.format_exception(error))))
    except OSError:
        return summary
    return f"{summary} Please report it with the details in {path}."


@contextmanager
def reporting() -> Iterator[None]:
    """An unexpected error is logged, and comes out as a `BobError` that says where."""
    try:
        yield
    except BobError:
        raise
    except Exception as error:
        raise BobError(report(error)) from None
