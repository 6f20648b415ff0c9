"""Where unexpected errors go, so that users get a sentence and maintainers a traceback."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from bob_tui.core.errors import BobError
from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import Folders, make_private

_PLACES_WITHOUT_LOG = 3


def report(error: BaseException) -> str:
    """Log the error and return what to tell the user."""
    summary = redact(f"BOB hit an unexpected error ({type(error).__name__}: {error}).")
    try:
        path = make_private(Folders.locate().logs) / "errors.log"
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), file=log)
            log.write(redact("".join(traceback.format_exception(error))))
    except Exception as failure:  # this is the last resort, and even the folder may be unknown
        places = ", ".join(own_places(error)[-_PLACES_WITHOUT_LOG:])
        return (
            f"{summary} The log cannot be written ({redact(str(failure))}), so please report it "
            f"with this message. It arose at {places or 'an unknown place'}."
        )
    return f"{summary} Please report it with the details in {path}."


def own_places(error: BaseException) -> list[str]:
    """The modules and lines of BOB's that the error has passed through, the innermost last."""
    frames = traceback.walk_tb(error.__traceback__)
    places = (f"{frame.f_globals.get('__name__')}:{line}" for frame, line in frames)
    return [place for place in places if place.startswith("bob_tui.")]


@contextmanager
def reporting() -> Iterator[None]:
    """An unexpected error is logged, and comes out as a `BobError` that says where."""
    try:
        yield
    except BobError:
        raise
    except Exception as error:
        raise BobError(report(error)) from None
